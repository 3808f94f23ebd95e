package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/markdown"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/style"
)

// thoughtBytes is how much of the latest reasoning is kept to show.
const thoughtBytes = 600

// turn is what the running turn is doing.
type turn struct {
	running bool
	// phase is the latest event that told of the model's activity.
	phase event.Type
	// prompt is the size of the step's prompt in tokens, and written that of its reply so far in bytes.
	prompt, written int
	// drafted is the tool that the model is writing a call to.
	drafted string

	thought      string
	thoughtSince time.Time
	text         markdown.Stream
	// spoke is set once lines of this reply are in the scrollback.
	spoke bool
	calls []*call
	crew  crew
	// approved is a diff that the person has just read.
	approved string
}

func (m *model) render(e event.Event) {
	if e.Worker != "" {
		m.renderWorker(e)
		return
	}
	t := &m.turn
	if e.Type != event.Reasoning {
		m.endThought()
	}
	switch e.Type {
	case event.Started:
		t.running, t.phase, m.began = true, e.Type, time.Now()
	case event.Requested:
		t.phase, t.prompt, t.written, t.drafted = e.Type, e.Context.Used, 0, ""
	case event.Reasoning, event.Text, event.Drafting:
		m.stream(e)
	case event.Retrying:
		m.endText()
		t.phase, t.written = event.Requested, 0
		m.out.note(style.Yellow, m.T("Trying again: %s", e.Text))
	case event.Replied:
		m.endText()
		if t.phase = e.Type; e.Usage.Output > 0 {
			m.usage, m.cacheKnown = *e.Usage, m.cacheKnown || e.Usage.Cached > 0
		}
	case event.Calling:
		t.calls = append(t.calls, &call{Call: e.Call})
	case event.Progress, event.Changed, event.Called:
		m.follow(e)
	case event.Steered:
		m.steering = m.steering[steered(m.steering, e.Text):]
		m.out.page(chat.Page{Kind: chat.Said, Text: e.Text})
	case event.Compacted:
		m.out.note(style.Dim, m.T("Compacted the conversation to %d of %d tokens.", e.Context.Used, e.Context.Window))
	case event.Notice:
		m.out.note(style.Yellow, e.Text)
	case event.Ended:
		m.endText()
		*t = turn{}
		m.summarise(e.Outcome)
	default:
	}
}

// steered counts the waiting entries that went into text, which may have been masked.
func steered(waiting []string, text string) (n int) {
	for lines := strings.Count(text, "\n") + 1; lines > 0 && n < len(waiting); n++ {
		lines -= strings.Count(waiting[n], "\n") + 1
	}
	return n
}

func (m *model) stream(e event.Event) {
	t := &m.turn
	t.phase, t.written = e.Type, t.written+len(e.Text)
	switch {
	case e.Type == event.Text:
		m.say(t.text.Write(e.Text, m.width-2))
	case e.Type == event.Reasoning:
		if t.thought == "" {
			t.thoughtSince = time.Now()
		}
		// Cutting moves the line breaks, so it is done seldom.
		if t.thought += e.Text; len(t.thought) > 4*thoughtBytes {
			t.thought = t.thought[len(t.thought)-thoughtBytes:]
		}
	case e.Call != nil:
		t.drafted = e.Call.Tool
	}
}

func (m *model) say(lines []string) {
	if len(lines) > 0 && (!m.turn.spoke || m.out.last != section) {
		m.turn.spoke = true
		m.out.block(section)
	}
	m.out.reply(lines)
}

func (m *model) endText() {
	m.say(m.turn.text.Close(m.width - 2))
	m.turn.spoke = false
}

func (m *model) endThought() {
	if t := &m.turn; t.thought != "" {
		if t.thought = ""; time.Since(t.thoughtSince) >= time.Second {
			m.out.note(style.Dim+style.Italic, m.T("Thought for %s", m.since(t.thoughtSince)))
		}
	}
}

func (m *model) since(start time.Time) string { return m.Seconds(int(time.Since(start).Seconds())) }

func (m *model) summarise(o *event.Outcome) {
	mark, facts := style.Green.Paint("✓ "), []string{m.Seconds(int(o.Seconds + 0.5))}
	switch {
	case o.Reason == event.Interrupted:
		mark, facts = style.Yellow.Paint("■ "), slices.Insert(facts, 0, m.T("Stopped"))
	case chat.AtStepLimit(*o):
		mark, facts = style.Yellow.Paint("■ "), slices.Insert(facts, 0, m.N(o.Steps, "1 step", "%d steps"))
	case o.Reason != event.Done:
		m.out.page(chat.Page{Kind: chat.Problem, Text: cmp.Or(o.Problem, string(o.Reason))})
		mark = "  "
	}
	if o.Usage.Input > 0 {
		facts = append(facts, m.T("%s in, %s out", phrase.Count(o.Usage.Input), phrase.Count(o.Usage.Output)))
	}
	if len(o.Files) > 0 {
		facts = append(facts, m.T("changed %s", m.List(o.Files)))
	}
	m.out.block(section, style.Wrap(mark, style.Dim.Paint(strings.Join(facts, " · ")), m.width)...)
}
