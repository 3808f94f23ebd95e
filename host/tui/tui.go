// Package tui is the full terminal. Finished output goes once into the terminal's
// own scrollback, and only the box at the bottom is drawn again, so the length of a
// conversation costs nothing. It renders events, and leaves all logic to package chat.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/terminal"
)

// Run holds a conversation on the terminal until the person leaves. request may be empty.
func Run(ctx context.Context, options chat.Options, request string) error {
	ctx, cancel := signal.NotifyContext(ctx, os.Interrupt)
	defer cancel()
	options.Keys = true
	m := newModel(ctx, options.Language)
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		m.resize(width, height)
	}
	m.out.profile = colorProfile()

	var opened *chat.Chat
	var failure error
	m.start(func(context.Context) error {
		var answered string
		if opened, answered, failure = chat.Open(ctx, options, m.mail); failure != nil {
			return chat.ErrQuit
		}
		m.mail.post(openedMsg{opened, []string{request, answered}})
		return nil
	})
	// On the top row, tmux would take each redrawing for a clearing, and save the old box.
	fmt.Println()
	program := tea.NewProgram(m, tea.WithInput(m.keyboard), tea.WithColorProfile(m.out.profile), tea.WithFilter(m.filter), tea.WithoutSignalHandler())
	context.AfterFunc(ctx, program.Quit)
	go m.mail.deliver(ctx, program)
	_, err := program.Run()
	err = errors.Join(err, ctx.Err())

	cancel()
	m.working.Wait()
	if opened == nil {
		return errors.Join(err, failure)
	}
	m.mail.take()
	err = errors.Join(err, opened.Close())
	for _, msg := range m.mail.take() {
		if e, ok := msg.(event.Event); ok && e.Type == event.Notice {
			fmt.Println(terminal.Safe(e.Text))
		}
	}
	return err
}

// colorProfile spares the terminal library's search of terminfo and its call to
// tmux: every terminal that can move the cursor has the basic colours.
func colorProfile() colorprofile.Profile {
	if os.Getenv("NO_COLOR") != "" {
		return colorprofile.ASCII
	}
	return colorprofile.ANSI
}

// mailbox is the chat's Screen. Posting never waits for the terminal, so a slow one
// cannot hold up the agent, and what piles up meanwhile is drawn once.
type mailbox struct {
	mu      sync.Mutex
	waiting mail
	wake    chan struct{}
}

// mail is messages in the order in which they were posted.
type mail []tea.Msg

func (b *mailbox) post(msg tea.Msg) {
	b.mu.Lock()
	b.waiting = append(b.waiting, msg)
	b.mu.Unlock()
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *mailbox) take() mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.waiting
	b.waiting = nil
	return taken
}

func (b *mailbox) deliver(ctx context.Context, program *tea.Program) {
	for {
		select {
		case <-b.wake:
			program.Send(b.take())
		case <-ctx.Done():
			return
		}
	}
}

// Print implements chat.Screen.
func (b *mailbox) Print(e event.Event) { b.post(e) }

// Show implements chat.Screen.
func (b *mailbox) Show(page chat.Page) { b.post(page) }

// Ask implements chat.Screen.
func (b *mailbox) Ask(ctx context.Context, q event.Question) (event.Answer, error) {
	asked := &question{Question: q, answered: make(chan event.Answer, 1)}
	b.post(asked)
	select {
	case answer, given := <-asked.answered:
		if !given {
			return answer, chat.ErrDismissed
		}
		return answer, nil
	case <-ctx.Done():
		b.post(withdrawnMsg{asked})
		return event.Answer{}, ctx.Err()
	}
}
