package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/style"
	"example.com/bulkhead/host/terminal"
)

const (
	suggestionRows = 6
	bytesPerToken  = 4
)

// View implements tea.Model.
func (m *model) View() tea.View {
	lines, cursor := m.frame()
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor = cursor
	// Printing leaves the cursor above the box, and Bubble Tea puts it back only for a changed view.
	if m.out.odd {
		view.Content = ansi.ResetStyle + view.Content
	}
	return view
}

// frame draws all that is not in the scrollback. The box is open to the right, as
// lines of full width would wrap, and be left behind, when the terminal gets narrower.
func (m *model) frame() ([]string, *tea.Cursor) {
	if m.leaving && m.stop == nil {
		return []string{""}, nil
	}
	typed := m.inputRows()
	below := m.suggestionRows()
	edge, title, inside := style.Cyan, m.title(), []string(nil)
	if len(m.questions) > 0 {
		edge = style.Yellow
		title, inside = m.questionRows(m.height - len(typed) - 5)
	}
	box := []string{"", edge.Paint("╭─ ") + title}
	for _, row := range slices.Concat(inside, typed) {
		box = append(box, edge.Paint("│ ")+row)
	}
	box = append(box, edge.Paint("╰─ ")+m.statusLine(m.width-3))

	above := last(m.unfinished(), m.height*2/3-len(box)-len(below))
	lines := last(slices.Concat(above, box, below), max(m.height-1, 1))
	for i, line := range lines {
		lines[i] = style.Cut(line, m.width)
	}
	cursor := m.input.area.Cursor()
	cursor.X += 2
	cursor.Y = max(cursor.Y+len(lines)-len(below)-1-len(typed), 0)
	return lines, cursor
}

func last(lines []string, n int) []string { return lines[len(lines)-min(max(n, 0), len(lines)):] }

func (m *model) inputRows() []string {
	if m.input.area.Value() != "" {
		rows := strings.Split(m.input.area.View(), "\n")
		for i, row := range rows {
			rows[i] = strings.TrimRight(row, " ")
		}
		return rows
	}
	placeholder := m.T("Ask for anything. / commands, @ files, ! shell")
	switch {
	case len(m.questions) > 0 && len(m.questions[0].options) == 0:
		placeholder = m.T("Type your answer")
	case len(m.questions) > 0:
		placeholder = m.T("↑↓ and Enter, or type")
	case m.turn.running:
		placeholder = m.T("Type to steer")
	case m.stop != nil:
		placeholder = ""
	case m.width < 50:
		placeholder = m.T("Ask for anything, or /help")
	}
	return []string{style.Dim.Paint(placeholder)}
}

func (m *model) suggestionRows() []string {
	in := &m.input
	from, to := window(in.chosen, len(in.suggestions), min(suggestionRows, m.height/4))
	var rows []string
	for i, s := range in.suggestions[from:to] {
		mark, paint := "   ", style.Plain
		if from+i == in.chosen {
			mark, paint = " › ", style.Cyan
		}
		rows = append(rows, style.Pad(paint.Paint(mark+terminal.Line(s.Text, m.width)), 12)+"  "+style.Dim.Paint(terminal.Line(s.About, m.width)))
	}
	if hidden := len(in.suggestions) - len(rows); hidden > 0 {
		rows = append(rows, style.Dim.Paint("   "+m.T("… %d more", hidden)))
	}
	return rows
}

// unfinished is what stands between the scrollback and the box.
func (m *model) unfinished() []string {
	t := &m.turn
	var lines []string
	if t.thought != "" {
		thought := (style.Dim + style.Italic).Paint(terminal.Line(strings.ToValidUTF8(t.thought, ""), 4*thoughtBytes))
		lines = append([]string{""}, last(style.Wrap("  ", thought, m.width), 2)...)
	}
	if pending := t.text.Pending(m.width - 2); len(pending) > 0 {
		if !t.spoke {
			lines = append(lines, "")
		}
		lines = append(lines, indent(pending)...)
	}
	if len(t.calls) > 0 && len(m.questions) == 0 {
		if m.out.last != calls {
			lines = append(lines, "")
		}
		for _, c := range t.calls {
			lines = append(lines, callLine(style.Dim.Paint("○"), c.Call, m.width)+style.Dim.Paint("  "+terminal.Line(c.progress, m.width)))
		}
	}
	waiting := append(m.tree(), m.jobs()...)
	for _, line := range slices.Concat(m.steering, m.queued) {
		waiting = append(waiting, style.Dim.Paint("› "+terminal.Line(line, m.width)))
	}
	if len(waiting) > 0 {
		lines = append(append(lines, ""), waiting...)
	}
	return lines
}

// title says what is really happening.
func (m *model) title() string {
	// Most commands are done at once, and should not make the title flash.
	if m.hint != "" || m.stop == nil || !m.turn.running && time.Since(m.began) < 2*frameTime {
		return style.Plain.Paint(m.hint)
	}
	doing, count := m.activity()
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	title := style.Cyan.Paint(string(frames[int(time.Since(m.began)/frameTime)%len(frames)]) + " " + doing)
	for _, detail := range []string{m.since(m.began), count, m.T("Esc stops")} {
		if longer := title + style.Dim.Paint(" · "+detail); detail != "" && style.Cut(longer, m.width-3) == longer {
			title = longer
		}
	}
	return title
}

func (m *model) activity() (doing, count string) {
	t := &m.turn
	var written string
	if n := t.written / bytesPerToken; n > 1 {
		written = m.T("%s tokens", phrase.Count(n))
	}
	switch {
	case m.stopping:
		return m.T("Stopping"), ""
	case len(t.calls) > 0:
		return m.T("Running %s", terminal.Line(t.calls[0].Tool, 30)), ""
	case t.phase == event.Started:
		return m.T("Reaching the model"), ""
	case t.phase == event.Requested:
		return m.T("Reading the prompt"), m.T("%s tokens", phrase.Count(t.prompt))
	case t.phase == event.Reasoning:
		return m.T("Thinking"), written
	case t.phase == event.Text:
		return m.T("Writing"), written
	case t.phase == event.Drafting:
		return m.T("Preparing %s", cmp.Or(terminal.Line(t.drafted, 30), m.T("a call"))), written
	}
	return m.T("Working"), ""
}
