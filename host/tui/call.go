package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/style"
	"example.com/bulkhead/host/terminal"
)

// How much of a call's details goes into the scrollback.
const (
	diffLines   = 40
	outputLines = 4
)

// call is a tool call that has not ended.
type call struct {
	*event.Call
	progress string
	changes  []event.Event
}

// follow keeps a call's news until it ends, so that they are printed under its line.
func (m *model) follow(e event.Event) {
	t := &m.turn
	i := slices.IndexFunc(t.calls, func(c *call) bool { return e.Call != nil && c.ID == e.Call.ID })
	switch {
	case i < 0 && e.Type == event.Changed:
		m.out.block(calls)
		m.printChange(e)
	case i < 0:
	case e.Type == event.Progress:
		t.calls[i].progress = e.Text
	case e.Type == event.Changed:
		t.calls[i].changes = append(t.calls[i].changes, e)
	default:
		m.printCall(e, t.calls[i].changes)
		t.calls = slices.Delete(t.calls, i, i+1)
	}
}

func callLine(mark string, c *event.Call, width int) string {
	return style.Cut(mark+" "+style.Bold.Paint(terminal.Line(c.Tool, width))+" "+style.Plain.Paint(terminal.Line(c.Subject, 2*width)), width)
}

func (m *model) printCall(e event.Event, changes []event.Event) {
	lines := strings.Split(strings.Trim(e.Text, "\n"), "\n")
	mark, size := style.Green.Paint("●"), ""
	if e.Call.Failed {
		mark = style.Red.Paint("✗")
	} else if e.Call.ReadOnly && e.Call.Pin == "" && len(lines) > 1 {
		size, lines = style.Dim.Paint(" · "+m.N(len(lines), "1 line", "%d lines")), nil
	}
	m.out.block(calls, callLine(mark, e.Call, max(m.width-ansi.StringWidth(size), 10))+size)
	switch {
	case e.Call.Pin != "" && !e.Call.Failed:
		m.printPinned(lines)
	case slices.ContainsFunc(changes, func(c event.Event) bool { return c.Text != "" }) && len(lines) == 1 && !e.Call.Failed:
		// The diff says it better.
	case len(lines) == 1:
		wrapped := style.WrapUnder(margin, margin, style.Dim.Paint(terminal.Line(lines[0], 3*m.width)), m.width)
		m.out.add(wrapped...)
	default:
		m.printEnds(lines)
	}
	for _, change := range changes {
		m.printChange(change)
	}
}

// printPinned shows a result in full. A task list's boxes set the style of their lines.
func (m *model) printPinned(lines []string) {
	for _, line := range lines {
		paint := map[string]style.Style{"[x]": style.Dim, "[>]": style.Cyan}[line[:min(len(line), 3)]]
		m.out.add(style.WrapUnder(margin, margin, paint.Paint(line), m.width)...)
	}
}

// printEnds shows the first and the last lines of a result, where causes and verdicts are.
func (m *model) printEnds(lines []string) {
	if hidden := len(lines) - outputLines; hidden > 1 {
		lines = slices.Concat(lines[:1], []string{m.T("… %d more lines", hidden)}, lines[1+hidden:])
	}
	for _, line := range lines {
		m.out.add(style.Cut(margin+style.Dim.Paint(line), m.width))
	}
}

func (m *model) printChange(e event.Event) {
	if e.Text == "" || e.Text == m.turn.approved || len(e.Files) != 1 || e.Call == nil || e.Files[0].Path != e.Call.Subject {
		var files []string
		for _, file := range e.Files {
			files = append(files, m.Host(file.Kind)+" "+file.Path)
		}
		m.out.add(style.WrapUnder(margin, margin, style.Blue.Paint(m.List(files)), m.width)...)
	}
	if e.Text == "" || e.Text == m.turn.approved {
		return
	}
	lines := style.Diff(e.Text, false)
	if hidden := len(lines) - diffLines; hidden > 1 {
		lines = append(lines[:diffLines], style.Dim.Paint(m.T("… %d more lines; /diff shows all", hidden)))
	}
	for _, line := range lines {
		m.out.exact([]string{style.Cut(line, 3*m.width)})
	}
}
