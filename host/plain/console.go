package plain

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/style"
	"example.com/bulkhead/host/terminal"
)

// Console is the line mode: a request a line, with questions answered in between.
type Console struct {
	Printer
	lines chan string
}

// NewConsole starts reading lines from in.
func NewConsole(in io.Reader, out, progress io.Writer) *Console {
	c := &Console{Printer: Printer{Out: out, Progress: progress, Live: true}, lines: make(chan string)}
	go func() {
		defer close(c.lines)
		for reader := bufio.NewReader(in); ; {
			line, err := reader.ReadString('\n')
			if line != "" {
				c.lines <- strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
			}
			if err != nil {
				return
			}
		}
	}()
	return c
}

func (c *Console) read(ctx context.Context, prompt string) (string, error) {
	c.mu.Lock()
	c.flush()
	fmt.Fprint(c.Progress, terminal.Safe(prompt))
	c.mu.Unlock()
	select {
	case line, ok := <-c.lines:
		if !ok {
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Run takes lines until the input ends, or Ctrl+C is pressed between turns. During a
// turn Ctrl+C stops only that. request may be empty.
func (c *Console) Run(ctx context.Context, options chat.Options, request string) error {
	c.Language = options.Language
	opening, stop := signal.NotifyContext(ctx, os.Interrupt)
	conversation, answered, err := chat.Open(opening, options, c)
	if stop(); err != nil {
		return err
	}
	given := slices.DeleteFunc([]string{request, answered}, func(line string) bool { return line == "" })
	for err == nil {
		var line string
		if len(given) > 0 {
			line, given = given[0], given[1:]
		}
		err = cmp.Or(c.do(ctx, conversation, line), ctx.Err())
	}
	if errors.Is(err, io.EOF) || errors.Is(err, chat.ErrQuit) {
		err = nil
	}
	return errors.Join(err, conversation.Close())
}

// do carries out a line, which it reads if it is empty.
func (c *Console) do(ctx context.Context, conversation *chat.Chat, line string) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if line == "" {
		if line, err = c.read(ctx, "> "); err != nil {
			return err
		}
	}
	return conversation.Do(ctx, line)
}

// Ask implements chat.Screen.
func (c *Console) Ask(ctx context.Context, q event.Question) (event.Answer, error) {
	who, what := chat.Asking(c.Language, q)
	text := strings.TrimSpace(who+" "+what) + "\n"
	if detail := strings.TrimRight(q.Command+q.Diff, "\n"); detail != "" {
		text += detail + "\n"
	}
	for _, option := range chat.Offered(c.Language, q) {
		text += fmt.Sprintf("  [%s] %s\n", option.Key, option.Label)
	}
	line, err := c.read(ctx, text+"? ")
	if errors.Is(err, io.EOF) && len(q.Choices) > 0 {
		err = nil
	}
	return chat.Understand(q, line), err
}

// Show implements chat.Screen. What was asked for goes to Out, and remarks to Progress.
func (c *Console) Show(page chat.Page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out, text := c.Out, page.Text
	switch page.Kind {
	case chat.Refresh:
		return
	case chat.Note:
		out = c.Progress
	case chat.Problem:
		out, text = c.Progress, "bulkhead: "+text
	case chat.Said:
		text = "> " + text
	case chat.Step:
		text = "→ " + text
	case chat.Table:
		text = strings.TrimPrefix(text+"\n"+strings.Join(style.Table(page.Rows, lineWidth), "\n"), "\n")
	default:
	}
	c.flush()
	fmt.Fprintln(out, terminal.Safe(strings.TrimRight(text, "\n")))
}
