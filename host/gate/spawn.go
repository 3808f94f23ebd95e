package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/protocol"
)

const (
	// maxUnread is how far a program may fall behind with its input.
	maxUnread = 64 << 20
	lastWords = 800
)

// program is a long-lived process that a plugin talks to.
type program struct {
	*process.Process
	drained chan struct{}
	// show turns its last words into text.
	show func(process.Piece) string

	mu sync.Mutex
	// queue is the input that waits to be written, and queued its size in bytes.
	queue  [][]byte
	queued int
}

func (c *call) spawn(ctx, life context.Context, a *action, request *protocol.Spawn) (*protocol.Reply, error) {
	p := &pipe{life: life}
	var err error
	if request.GetService() != "" {
		err = c.openService(ctx, a, p, request.GetService())
	} else {
		err = c.openProgram(ctx, a, p, request.GetArgv())
	}
	return &protocol.Reply{Kind: &protocol.Reply_Pipe{Pipe: &protocol.Pipe{Id: p.id}}}, err
}

// openProgram starts a program of the plugin's choosing, which can only read.
func (c *call) openProgram(ctx context.Context, a *action, p *pipe, argv []string) error {
	if len(argv) == 0 {
		return errors.New("no program was named")
	}
	// Nobody is asked about a program that is not there.
	if _, err := exec.LookPath(argv[0]); errors.Is(err, exec.ErrNotFound) {
		return err
	}
	policy := sandbox.Policy{Workspace: c.Root.Dir(), ReadOnly: true, Read: c.Config.AllowRead, Hide: c.HiddenPaths()}
	if _, err := c.clear(ctx, a, quote(argv), &policy); err != nil {
		return err
	}
	if err := c.launch(a, p, process.Spec{Argv: argv, Policy: &policy}); err != nil {
		return err
	}
	return c.pipes.add(p, p.program)
}

func quote(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		// Only a NUL cannot be quoted, and no program can be started with one.
		words[i], _ = syntax.Quote(word, syntax.LangBash)
	}
	return strings.Join(words, " ")
}

// launch puts a program behind a pipe.
func (c *call) launch(a *action, p *pipe, spec process.Spec) error {
	spec.Dir, spec.Pipes = c.Root.Dir(), true
	running, err := c.Processes.Start(spec)
	if err != nil {
		return err
	}
	a.outcome = "started"
	p.program = &program{Process: running, drained: make(chan struct{}), show: c.Legible}
	go func() {
		defer close(p.program.drained)
		defer running.Stderr.Close()
		_, _ = io.Copy(running.Output(), running.Stderr)
	}()
	p.stop = func() {
		running.Stdin.Close()
		_ = running.Stop(context.Background()) // The table names a survivor when it closes.
		running.Stdout.Close()
	}
	return nil
}

// Read gives the program's output, and then why it ended.
func (p *program) Read(buffer []byte) (int, error) {
	n, err := p.Stdout.Read(buffer)
	if errors.Is(err, io.EOF) {
		<-p.Done()
		<-p.drained
		said := strings.TrimSpace(p.Output().Render(lastWords, p.show))
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("it exited with status %d: %s", p.ExitCode(), said), ": "))
	}
	return n, err
}

// feed queues input and does not wait. So a program that has stopped reading holds
// up no call, and a call that ends leaves no half of a message behind.
func (p *program) feed(data []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queued+len(data) > maxUnread {
		return fmt.Errorf("it has left %d MiB of its input unread", maxUnread>>20)
	}
	p.queue, p.queued = append(p.queue, data), p.queued+len(data)
	if len(p.queue) == 1 {
		go p.flush(data)
	}
	return nil
}

func (p *program) flush(data []byte) {
	for more := true; more; {
		_, _ = p.Stdin.Write(data) // Reading says why the program has gone.
		p.mu.Lock()
		p.queue[0] = nil
		p.queue, p.queued = p.queue[1:], p.queued-len(data)
		if more = len(p.queue) > 0; more {
			data = p.queue[0]
		}
		p.mu.Unlock()
	}
}

func (c *call) send(ctx, life context.Context, a *action, request *protocol.Send, data []byte) error {
	p, err := c.pipes.find(life, request.GetPipe())
	if err != nil {
		return err
	}
	if p.service != nil {
		if err := c.use(ctx, a, p, len(data) == 0); err != nil || len(data) == 0 {
			return err
		}
	}
	if p.program == nil {
		return errors.New("only a program takes input")
	}
	return p.program.feed(data)
}
