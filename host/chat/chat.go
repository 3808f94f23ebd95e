// Package chat is a conversation with a person, apart from how it is drawn: the
// start, requests, !commands and slash commands. The full terminal and the line
// mode both hand it lines, and show what it gives them.
package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/session"
)

// Screen is a front end. Its methods are called from any goroutine.
type Screen interface {
	// Print is an event.Sink.
	Print(event.Event)
	// Ask is an event.Asker, but may get a second question while it holds one.
	Ask(context.Context, event.Question) (event.Answer, error)
	Show(Page)
}

// Page is something to show. Its text may hold control characters.
type Page struct {
	Kind Kind
	Text string
	Rows [][]string
}

// Kind says what a page holds.
type Kind int

// The kinds of page.
const (
	// Refresh has no content: Status has changed.
	Refresh Kind = iota
	Note
	Problem
	// Table has Rows, under an optional title in Text.
	Table
	// Output is a program's, or anything else whose lines must stay as they are.
	Output
	Diff
	// Said, Reply and Step replay a request, the model's Markdown and a call.
	Said
	Reply
	Step
)

// Options say how to start.
type Options struct {
	// Session lacks Emit and Ask.
	Session  session.Options
	Language phrase.Language
	Version  string
	// Watched is set when a person is at a terminal. Only then is there a header,
	// a search for servers, and warming of the server's cache.
	Watched bool
	// Keys is set where keys do more than type.
	Keys bool
	// Untrusted, if set, describes what the project would load, and Grant trusts that.
	Untrusted string
	Grant     func() error
}

// Chat is a session with a person. One line is done at a time, except those for
// which Immediate is true.
type Chat struct {
	*session.Session
	phrase.Language
	options Options
	screen  Screen

	gauge atomic.Pointer[event.Context]
	// folder is the one in which an @path is being typed.
	folder  atomic.Pointer[folder]
	library atomic.Pointer[func() []command]
	// stopWarming ends the work in the background, and waits for it.
	stopWarming func()
}

// ErrQuit is what Do returns when the person wants to leave.
var ErrQuit = errors.New("quit")

// Open asks about trust, opens the session and greets the person. If they answered
// with a request instead, that is returned.
func Open(ctx context.Context, options Options, screen Screen) (c *Chat, request string, err error) {
	c = &Chat{Language: options.Language, options: options, screen: screen, stopWarming: func() {}}
	if request, err = c.askTrust(ctx); err != nil {
		return nil, "", err
	}
	// What opening has to say belongs under the header.
	greeted := make(chan struct{})
	var early []event.Event
	options.Session.Ask, options.Session.Emit = screen.Ask, func(e event.Event) {
		select {
		case <-greeted:
			c.print(e)
		default:
			early = append(early, e)
		}
	}
	if c.Session, err = session.Open(options.Session); err != nil {
		return nil, "", err
	}
	close(greeted)
	c.forgetLibrary()
	if options.Watched {
		_ = c.report(ctx, c.greet(ctx)) // Greeting never quits.
	}
	for _, e := range early {
		c.print(e)
	}
	c.warm(ctx, true)
	return c, request, nil
}

// Close ends the session.
func (c *Chat) Close() error {
	c.stopWarming()
	return c.Session.Close()
}

func (c *Chat) print(e event.Event) {
	if e.Context != nil && e.Worker == "" {
		c.gauge.Store(e.Context)
	}
	if e.Type == event.Notice {
		e.Text = c.Host(e.Text)
	}
	c.screen.Print(e)
}

// Do carries out what the person entered, and shows what went wrong. Cancelling
// ctx interrupts it. Its only error is ErrQuit.
func (c *Chat) Do(ctx context.Context, line string) error {
	defer c.forgetLibrary()
	defer c.folder.Store(nil)
	line = strings.TrimSpace(line)
	cmd, argument, isCommand := c.parse(line)
	if line == "" {
		return nil
	} else if !cmd.immediate {
		c.stopWarming()
	}
	var err error
	switch {
	case isCommand:
		err = cmd.run(ctx, argument)
	case strings.HasPrefix(line, "!"):
		err = c.shell(ctx, strings.TrimSpace(line[1:]))
	default:
		return c.report(ctx, c.request(ctx, line))
	}
	if !cmd.immediate && !cmd.turn {
		c.warm(ctx, false)
	}
	return c.report(ctx, err)
}

func (c *Chat) report(ctx context.Context, err error) error {
	switch {
	case err == nil || errors.Is(err, ErrQuit):
		return err
	case ctx.Err() != nil || errors.Is(err, ErrDismissed):
		c.note(c.T("Stopped."))
	default:
		c.screen.Show(Page{Kind: Problem, Text: c.Host(c.Secrets.Mask(err.Error()))})
	}
	return nil
}

func (c *Chat) request(ctx context.Context, words string) error {
	input, attached, err := c.Attach(ctx, words)
	if err != nil {
		return err
	}
	if len(attached) > 0 {
		c.note(c.T("Attached %s.", c.List(attached)))
	}
	return c.work(ctx, input)
}

// work runs a turn, and further ones for as long as the person lifts the step limit.
func (c *Chat) work(ctx context.Context, input agent.Input) error {
	for AtStepLimit(c.Turn(ctx, input)) {
		goOn, other, err := c.confirm(ctx, c.T("The step limit is reached. Go on?"), c.T("Go on"), c.T("Stop here"), true)
		if other != "" {
			return c.Do(ctx, other)
		} else if !goOn {
			return err
		}
		input = agent.Input{Text: "Go on."}
	}
	return nil
}

// AtStepLimit reports whether a turn only ran out of steps. The person is then asked whether to go on.
func AtStepLimit(o event.Outcome) bool {
	return o.Reason == event.Limit && strings.HasPrefix(o.Problem, fmt.Sprintf("stopped at the limit of %d steps", o.Steps))
}

func (c *Chat) shell(ctx context.Context, command string) error {
	if command == "" {
		return errors.New(c.T("give a command after the !, as in: !git status"))
	}
	output, err := c.Shell(ctx, command)
	if output != "" {
		c.screen.Show(Page{Kind: Output, Text: output})
	} else if err == nil {
		c.note(c.T("(no output)"))
	}
	return err
}

// warm reaches the model in the background, measures the window and has a local
// server read the prompt. It outlives ctx. Only at the start does it tell of failure.
func (c *Chat) warm(ctx context.Context, tell bool) {
	c.stopWarming()
	if !c.options.Watched || c.Server().URL == "" {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var working sync.WaitGroup
	c.stopWarming = func() {
		cancel()
		working.Wait()
	}
	working.Go(func() {
		if _, err := c.measure(ctx); err == nil {
			c.screen.Show(Page{Kind: Refresh})
			c.Logger.Debug("warmed the server's cache", "error", c.Warm(ctx))
		} else if tell && ctx.Err() == nil {
			_ = c.report(ctx, fmt.Errorf("%w\n%s", err, c.T("/scan looks for servers, and /model chooses a model.")))
		}
	})
}

// measure estimates what fills the window, and sets the gauge to that.
func (c *Chat) measure(ctx context.Context) ([]agent.Share, error) {
	shares, err := c.Shares(ctx)
	if err == nil {
		status, _ := c.Model()
		gauge := &event.Context{Window: status.Window}
		for _, share := range shares {
			gauge.Used += share.Tokens
		}
		c.gauge.Store(gauge)
	}
	return shares, err
}

// Gauge says how full the window is. It is nil until that is known.
func (c *Chat) Gauge() *event.Context { return c.gauge.Load() }

func (c *Chat) note(text string) { c.screen.Show(Page{Kind: Note, Text: text}) }

// table shows rows or, if there are none, says so in the words given.
func (c *Chat) table(rows [][]string, none string) {
	if len(rows) == 0 {
		c.note(none)
	} else {
		c.screen.Show(Page{Kind: Table, Rows: rows})
	}
}
