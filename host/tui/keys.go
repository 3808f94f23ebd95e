package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/session"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name, armed := key.String(), m.armed
	m.hint, m.armed = "", false
	switch name {
	case "esc", "alt+esc":
		m.escape()
	case "ctrl+c":
		m.cancel(armed)
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	case "shift+tab", "ctrl+o":
		m.turnDial(name)
	case "up", "ctrl+p":
		m.move(key, -1)
	case "down", "ctrl+n":
		m.move(key, +1)
	case "tab":
		m.input.complete()
		m.edited()
	case "enter":
		m.submit()
	default:
		if name == "ctrl+d" && m.input.text() == "" && m.stop == nil {
			m.leave()
		}
		m.input.edit(key)
		m.edited()
	}
	return nil
}

func (m *model) paste(text string) {
	if text == "" {
		text = m.keyboard.pasted()
	}
	if len(text) > session.MaxInput {
		m.out.page(chat.Page{Kind: chat.Problem, Text: m.T("the paste is larger than %d MiB; save it in the project and name the file", session.MaxInput>>20)})
		return
	}
	m.input.paste(m.Language, text)
	m.edited()
}

// edited brings what depends on the input up to date.
func (m *model) edited() {
	m.input.suggestions, m.input.chosen = nil, -1
	if len(m.questions) > 0 {
		m.questions[0].follow(m.input.text())
	} else if m.chat != nil && m.input.atEnd() {
		m.input.suggestions = m.chat.Suggest(m.input.area.Value())
	}
}

// escape stops the turn, unless there is a question that does not hold the turn up.
func (m *model) escape() {
	switch {
	case len(m.questions) > 0 && (!m.turn.running || m.questions[0].Call == nil):
		m.dismiss()
	case m.stop != nil && m.chat != nil:
		m.interrupt()
	default:
		m.input.suggestions = nil
	}
}

func (m *model) cancel(armed bool) {
	switch {
	case armed || m.chat == nil:
		m.leave()
	case m.stop != nil && !m.stopping || len(m.questions) > 0:
		m.escape()
	case m.input.text() != "":
		m.input.remember(m.input.text())
		m.input.set(m.Language, "")
	default:
		m.armed, m.hint = true, m.T("Press Ctrl+C again to leave.")
	}
}

func (m *model) turnDial(key string) {
	switch {
	case m.chat == nil:
	case key == "ctrl+o":
		m.hint = m.chat.NextMode()
	default:
		m.hint = m.chat.NextApproval()
	}
}

// move goes through the options, the suggestions, the lines of the input or its history.
func (m *model) move(key tea.KeyPressMsg, by int) {
	in := &m.input
	switch {
	case len(m.questions) > 0:
		m.questions[0].move(by)
	case len(in.suggestions) > 0:
		in.chosen = step(in.chosen, by, len(in.suggestions))
	case !in.atEdge(by):
		in.edit(key)
	default:
		in.recall(m.Language, by)
	}
}

func (m *model) submit() {
	in := &m.input
	if strings.HasSuffix(in.area.Value(), `\`) && in.atEnd() {
		in.edit(tea.KeyPressMsg{Code: tea.KeyBackspace})
		in.area.InsertRune('\n')
		return
	}
	if len(m.questions) > 0 {
		m.answer()
		return
	}
	if _, word := chat.SplitLast(in.area.Value()); in.chosen >= 0 && len(in.suggestions) > 0 {
		if in.complete(); strings.HasPrefix(word, "@") {
			m.edited()
			return
		}
	}
	line := strings.TrimSpace(in.text())
	if in.set(m.Language, ""); line == "" {
		return
	}
	in.remember(line)
	if m.chat != nil {
		m.save(line)
	}
	m.enter(line)
}

// save adds a line to the input history in the background, after the one before it.
func (m *model) save(line string) {
	c, earlier, saved := m.chat, m.saved, make(chan struct{})
	m.saved = saved
	m.working.Go(func() {
		defer close(saved)
		if earlier != nil {
			<-earlier
		}
		if err := c.SaveTyped(line); err != nil {
			c.Logger.Warn("cannot save the input history", "error", err)
		}
	})
}

// step goes round a list of n, from an index or from -1 for none.
func step(from, by, n int) int {
	if from < 0 && by < 0 {
		return n - 1
	}
	return (from + by + n) % n
}
