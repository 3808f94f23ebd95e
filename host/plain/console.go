package plain

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/session"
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

// Run takes requests until the input ends, or Ctrl+C is pressed between turns.
// During a turn Ctrl+C stops only that.
func (c *Console) Run(ctx context.Context, s *session.Session, request string) error {
	for ; ctx.Err() == nil; request = "" {
		interruptible, stop := signal.NotifyContext(ctx, os.Interrupt)
		var err error
		if request == "" {
			request, err = c.read(interruptible, "> ")
		}
		if err == nil && request != "" && request != "/quit" {
			s.Turn(interruptible, agent.Input{Text: request})
		}
		stop()
		if errors.Is(err, io.EOF) || request == "/quit" {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

var choiceKeys = map[event.Choice]struct{ key, label string }{
	event.Once:       {"y", "yes, once"},
	event.Always:     {"a", "always"},
	event.ForProject: {"p", "for this project"},
	event.Outside:    {"o", "outside the sandbox, once"},
}

// Ask is an event.Asker.
func (c *Console) Ask(ctx context.Context, q event.Question) (event.Answer, error) {
	var text strings.Builder
	if q.Worker != "" {
		fmt.Fprintf(&text, "[%s] ", q.Worker)
	}
	if len(q.Choices) == 0 {
		fmt.Fprintln(&text, q.Text)
		for i, option := range q.Options {
			fmt.Fprintf(&text, "  %d. %s\n", i+1, option)
		}
		line, err := c.read(ctx, text.String()+"? ")
		if n, _ := strconv.Atoi(line); n >= 1 && n <= len(q.Options) {
			line = q.Options[n-1]
		}
		return event.Answer{Text: line}, err
	}
	if q.Call != nil && q.Call.Plugin != "" {
		fmt.Fprintf(&text, "Plugin %s asks. ", q.Call.Plugin)
	}
	fmt.Fprintf(&text, "Allow %s?\n%s\n", strings.TrimSuffix(q.Text, ","), strings.TrimRight(q.Command+q.Diff, "\n"))
	for _, choice := range q.Choices {
		fmt.Fprintf(&text, "[%s] %s  ", choiceKeys[choice].key, choiceKeys[choice].label)
	}
	line, err := c.read(ctx, text.String()+"[n] no, or type a reason: ")
	for _, choice := range q.Choices {
		if strings.EqualFold(line, choiceKeys[choice].key) || strings.EqualFold(line, string(choice)) || choice == event.Once && strings.EqualFold(line, "yes") {
			return event.Answer{Choice: choice}, nil
		}
	}
	if errors.Is(err, io.EOF) || strings.EqualFold(line, "n") || strings.EqualFold(line, "no") {
		return event.Answer{Choice: event.No}, nil
	}
	return event.Answer{Choice: event.No, Text: line}, err
}
