package tui

import (
	"cmp"
	"slices"
	"strings"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/style"
	"example.com/bulkhead/host/terminal"
)

// question waits for an answer. No single key gives one, since a question can
// appear while the person is typing: those words can only become a reason for No.
type question struct {
	event.Question
	// answered is closed if the person dismisses an open question.
	answered chan event.Answer
	options  []chat.Option
	// chosen is the option that Enter takes, or -1 for the typed words.
	chosen int
	// tall is set when the words are in the scrollback, being too many for the box.
	tall bool
	// short is set when the command takes one row, and so stands in the box.
	short bool
}

func (m *model) ask(q *question) {
	q.options = chat.Offered(m.Language, q.Question)
	if m.questions = append(m.questions, q); m.leaving {
		m.dismiss()
	} else if len(m.questions) == 1 {
		m.present()
	}
}

// present puts what the box has no room for into the scrollback, so that none of it is cut.
func (m *model) present() {
	m.edited()
	q := m.questions[0]
	_, what := chat.Asking(m.Language, q.Question)
	words := style.Wrap("", style.Bold.Paint(what), m.width-2)
	if q.tall = len(words) > m.height/4; q.tall {
		m.out.block(section, words...)
	}
	command := style.Plain.Paint(q.Command)
	if q.short = q.Command != "" && q.Diff == "" && m.height > 12 && len(style.Fold("", command, m.width-2)) == 1; q.short {
		return
	}
	if q.Command != "" || q.Diff != "" {
		m.out.block(section)
		if q.Call != nil {
			m.out.add(style.Yellow.Paint("? ") + style.Bold.Paint(terminal.Line(q.Call.Tool, m.width-2)))
		}
	}
	if q.Command != "" {
		m.out.exact(strings.Split(command, "\n"))
	}
	if q.Diff != "" {
		m.out.exact(style.Diff(q.Diff, true))
	}
}

// follow points at the option that the typed words mean.
func (q *question) follow(typed string) {
	if typed == "" && (len(q.Choices) == 0 || q.Choices[0] == event.Once) {
		q.chosen = min(0, len(q.options)-1)
		return
	}
	answer := chat.Understand(q.Question, typed)
	q.chosen = slices.IndexFunc(q.options, func(o chat.Option) bool { return o.Answer == answer })
}

func (q *question) move(by int) {
	if len(q.options) > 0 {
		q.chosen = step(q.chosen, by, len(q.options))
	}
}

func (m *model) answer() {
	q, typed := m.questions[0], strings.TrimSpace(m.input.text())
	// One may look around before answering.
	if m.turn.running && m.chat.Immediate(typed) {
		m.input.set(m.Language, "")
		q.follow("")
		m.enter(typed)
		return
	}
	answer, label := chat.Understand(q.Question, typed), typed
	if q.chosen >= 0 && (q.options[q.chosen].Answer.Choice != event.No || answer.Text == "") {
		label = q.options[q.chosen].Label
		// Words that the arrows passed over are a draft, and stay.
		if answer != q.options[q.chosen].Answer {
			answer, typed = q.options[q.chosen].Answer, ""
		}
	} else if typed == "" {
		return
	}
	if typed != "" {
		m.input.set(m.Language, "")
	}
	switch answer.Choice {
	case event.No:
		label = strings.TrimSuffix(m.T("no")+": "+answer.Text, ": ")
	case "":
	default:
		m.turn.approved = q.Diff
	}
	if q.Call != nil {
		_, what := chat.Asking(m.Language, q.Question)
		m.out.block(section, style.Wrap("  ", style.Dim.Paint(what+" ")+style.Plain.Paint(label), m.width)...)
	}
	q.answered <- answer
	m.withdraw(q)
}

func (m *model) dismiss() {
	q := m.questions[0]
	if len(q.Choices) > 0 {
		q.answered <- event.Answer{Choice: event.No}
	} else {
		close(q.answered)
	}
	m.withdraw(q)
}

func (m *model) withdraw(q *question) {
	if i := slices.Index(m.questions, q); i >= 0 {
		if m.questions = slices.Delete(m.questions, i, i+1); i == 0 && len(m.questions) > 0 {
			m.present()
		}
	}
}

// questionRows draws the first question in at most room rows, if that can be done.
func (m *model) questionRows(room int) (title string, rows []string) {
	q := m.questions[0]
	who, what := chat.Asking(m.Language, q.Question)
	if !q.tall {
		rows = style.Wrap("", style.Bold.Paint(what), m.width-2)
	}
	if q.short {
		rows = append(rows, style.Fold("", style.Plain.Paint(q.Command), m.width-2)...)
	}
	pointed := q.chosen
	if pointed < 0 && len(q.Choices) > 0 {
		pointed = len(q.options) - 1
	}
	from, to := window(pointed, len(q.options), min(room-len(rows)-1, 10))
	for i, option := range q.options[from:to] {
		label := strings.ReplaceAll(option.Label, "\n", " ")
		if from+i == pointed {
			rows = append(rows, style.Wrap(style.Cyan.Paint("› "+option.Key+" "), style.Cyan.Paint(label), m.width-2)...)
		} else {
			rows = append(rows, style.Dim.Paint("  "+option.Key+" ")+style.Plain.Paint(label))
		}
	}
	if hidden := len(q.options) - (to - from); hidden > 0 {
		rows = append(rows, style.Dim.Paint("  "+m.T("… %d more", hidden)))
	}
	return style.Yellow.Paint(cmp.Or(who, m.T("Question"))), rows
}

// window returns a range of at most size items, out of n, that holds the one pointed at.
func window(pointed, n, size int) (from, to int) {
	size = min(max(size, 1), n)
	from = min(max(pointed-size/2, 0), n-size)
	return from, from + size
}
