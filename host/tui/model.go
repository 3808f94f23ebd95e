package tui

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
	llm "example.com/bulkhead/host/model"
	"example.com/bulkhead/host/phrase"
)

// model is the state of the screen. Only the program's own goroutine touches it.
type model struct {
	phrase.Language
	ctx      context.Context
	mail     *mailbox
	keyboard *keyboard
	// chat is nil until the session is open.
	chat          *chat.Chat
	width, height int

	out       transcript
	input     input
	turn      turn
	questions []*question
	// usage is that of the latest reply. Some servers never say what was cached.
	usage      llm.Usage
	cacheKnown bool
	// hint stands above the input until the next key.
	hint string

	// stop interrupts the line that is being done. It is nil when there is none.
	stop     context.CancelFunc
	stopping bool
	began    time.Time
	working  sync.WaitGroup
	// saved is closed once the latest input is in the history file.
	saved chan struct{}
	// queued lines wait for that one to end; steering waits for the turn's next step.
	queued, steering []string

	// armed is set by the first of the two Ctrl+C that leave.
	ticking, armed, leaving bool
}

type (
	openedMsg struct {
		chat     *chat.Chat
		requests []string
	}
	doneMsg      struct{}
	leaveMsg     struct{}
	tickMsg      struct{}
	printMsg     struct{}
	withdrawnMsg struct{ *question }
)

const frameTime = 100 * time.Millisecond

func newModel(ctx context.Context, language phrase.Language) *model {
	m := &model{Language: language, ctx: ctx, mail: &mailbox{wake: make(chan struct{}, 1)}, keyboard: &keyboard{File: os.Stdin}, input: newInput()}
	m.resize(80, 24)
	return m
}

func (m *model) resize(width, height int) {
	// The last column stays empty: terminals disagree on where the cursor is after it.
	m.width, m.height = max(width-1, 10), height
	m.out.width = m.width
	m.input.resize(m.width-2, max(height/3, 1))
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmds := []tea.Cmd{m.handle(msg)}
	switch {
	case m.out.waiting() && !m.out.printing:
		m.out.printing = true
		cmds = append(cmds, func() tea.Msg { return printMsg{} })
	case m.leaving && m.stop == nil && !m.out.printing:
		return m, tea.Quit
	}
	if !m.ticking {
		if pace := m.pace(); pace > 0 {
			m.ticking = true
			cmds = append(cmds, tea.Tick(pace, func(time.Time) tea.Msg { return tickMsg{} }))
		}
	}
	return m, tea.Batch(cmds...)
}

// pace is how soon the box changes by itself. An idle one never wakes the processor.
func (m *model) pace() time.Duration {
	switch {
	case m.stop != nil && len(m.questions) == 0:
		return frameTime
	case len(m.jobs()) > 0:
		return time.Second / 2
	}
	return 0
}

// filter makes up what to print at the very moment of printing. Bubble Tea loses
// lines unless they fit on the screen together with the box as it is then.
func (m *model) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, ok := msg.(printMsg); !ok {
		return msg
	}
	lines, _ := m.frame()
	return tea.Println(m.out.take(m.height - len(lines)))()
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case mail:
		for _, one := range msg {
			m.handle(one)
		}
		m.refreshCrew()
	case tea.WindowSizeMsg:
		m.resize(msg.Width, msg.Height)
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tickMsg:
		m.ticking = false
	case event.Event:
		m.render(msg)
	case chat.Page:
		m.out.page(msg)
	case *question:
		m.ask(msg)
	case withdrawnMsg:
		m.withdraw(msg.question)
	case openedMsg:
		m.opened(msg)
	case doneMsg:
		m.done()
	case leaveMsg:
		m.leave()
	}
	return nil
}

func (m *model) opened(msg openedMsg) {
	m.chat = msg.chat
	var err error
	if m.input.history, err = m.chat.Typed(); err != nil {
		m.out.page(chat.Page{Kind: chat.Problem, Text: err.Error()})
	}
	m.input.recalled = len(m.input.history)
	m.queued = slices.DeleteFunc(append(msg.requests, m.queued...), func(line string) bool { return line == "" })
}

// start does the work that the box waits for.
func (m *model) start(work func(context.Context) error) {
	ctx, stop := context.WithCancel(m.ctx)
	m.stop, m.began = stop, time.Now()
	m.working.Go(func() {
		defer stop()
		m.leaveIf(work(ctx))
		m.mail.post(doneMsg{})
	})
}

func (m *model) leaveIf(err error) {
	if errors.Is(err, chat.ErrQuit) {
		m.mail.post(leaveMsg{})
	}
}

// enter takes a line from the person. During a turn, words join it and most commands wait.
func (m *model) enter(line string) {
	switch {
	case m.turn.running && m.chat.Immediate(line):
		m.out.page(chat.Page{Kind: chat.Said, Text: line})
		m.working.Go(func() { m.leaveIf(m.chat.Do(m.ctx, line)) })
	case m.turn.running && m.chat.IsRequest(line):
		m.chat.Steer(line)
		m.steering = append(m.steering, line)
	case m.stop != nil:
		m.queued = append(m.queued, line)
	default:
		m.out.page(chat.Page{Kind: chat.Said, Text: line})
		m.start(func(ctx context.Context) error { return m.chat.Do(ctx, line) })
	}
}

// done goes on with what was typed meanwhile or, after a stop, hands it back.
func (m *model) done() {
	stopped := m.stopping
	m.stop, m.stopping = nil, false
	if m.chat == nil || m.leaving {
		return
	}
	if late := m.chat.TakeSteering(); len(late) > 0 {
		m.queued = slices.Insert(m.queued, 0, strings.Join(late, "\n"))
	}
	waiting := m.queued
	m.queued, m.steering = nil, nil
	if stopped && len(waiting) > 0 {
		m.input.set(m.Language, strings.TrimSpace(strings.Join(append(waiting, m.input.text()), "\n")))
		return
	}
	for _, line := range waiting {
		m.enter(line)
	}
}

func (m *model) interrupt() {
	m.stop()
	m.stopping = true
}

func (m *model) leave() {
	m.leaving = true
	for len(m.questions) > 0 {
		m.dismiss()
	}
	if m.stop != nil {
		m.interrupt()
	}
}
