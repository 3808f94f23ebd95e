package tui

import (
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/markdown"
	"example.com/bulkhead/host/style"
)

// margin stands before the details of a call.
const margin = "\x1b[2m  │ \x1b[m"

// How much of a long request is echoed.
const (
	saidLines = 20
	saidBytes = 4000
)

// kind decides the space between blocks: neighbours of one kind have none.
type kind int

const (
	nothing kind = iota
	section
	calls
	notes
)

// transcript holds the lines on their way into the scrollback.
type transcript struct {
	width   int
	profile colorprofile.Profile
	queue   []string
	// folded is the rest of a line that was taken from the queue and broken into rows.
	folded []string
	// printing is set while a printMsg is on its way.
	printing bool
	// odd flips with each printing.
	odd  bool
	last kind
}

func (t *transcript) add(lines ...string) { t.queue = append(t.queue, lines...) }

func (t *transcript) waiting() bool { return len(t.folded)+len(t.queue) > 0 }

func (t *transcript) block(k kind, lines ...string) {
	if t.last != nothing && (k == section || k != t.last) {
		t.add("")
	}
	t.last = k
	t.add(lines...)
}

// take returns as many lines as fit in room rows, and at least one row.
func (t *transcript) take(room int) string {
	t.printing, t.odd = false, !t.odd
	var lines []string
	for room = max(room, 1); t.waiting() && room > 0; {
		from := &t.queue
		if len(t.folded) > 0 {
			from = &t.folded
		}
		line, rows := (*from)[0], 1
		*from = (*from)[1:]
		if width := ansi.StringWidth(line); width > t.width+1 {
			// Bubble Tea counts the rows of a wrapped line right only if every character is narrow.
			if rows = (width + t.width) / (t.width + 1); rows > room || width != len(ansi.Strip(line)) {
				t.folded = append(style.Fold("", line, t.width), t.folded...)
				continue
			}
		}
		lines, room = append(lines, line), room-rows
	}
	var text strings.Builder
	// The reset keeps a lone empty line from being taken for nothing to print.
	_, _ = (&colorprofile.Writer{Forward: &text, Profile: t.profile}).WriteString(strings.Join(lines, "\n"))
	return text.String() + ansi.ResetStyle
}

func (t *transcript) page(p chat.Page) {
	switch p.Kind {
	case chat.Note:
		t.note(style.Dim, p.Text)
	case chat.Problem:
		t.block(notes, style.Wrap(style.Red.Paint("✗ "), style.Red.Paint(p.Text), t.width)...)
	case chat.Table:
		t.table(p)
	case chat.Output:
		t.block(section, style.Fold("  ", style.Plain.Paint(strings.TrimRight(p.Text, "\n")), t.width)...)
	case chat.Diff:
		t.block(section)
		t.exact(style.Diff(p.Text, true))
	case chat.Said:
		t.block(section, style.Wrap(style.Cyan.Paint("› "), style.Bold.Paint(opening(p.Text)), t.width)...)
	case chat.Reply:
		t.block(section)
		t.reply(markdown.Render(p.Text, t.width-2))
	case chat.Step:
		t.block(calls, style.Cut(style.Dim.Paint("● "+p.Text), t.width))
	default:
	}
}

// opening is the start of a request.
func opening(text string) string {
	if len(text) > saidBytes {
		text = strings.ToValidUTF8(text[:saidBytes], "") + "…"
	}
	lines := strings.SplitN(text, "\n", saidLines+1)
	if len(lines) > saidLines {
		lines[saidLines] = "…"
	}
	return strings.Join(lines, "\n")
}

func (t *transcript) note(s style.Style, text string) {
	t.block(notes, style.Wrap("  ", s.Paint(strings.TrimRight(text, "\n")), t.width)...)
}

func (t *transcript) reply(lines []string) { t.add(indent(lines)...) }

func indent(lines []string) []string {
	for i, line := range lines {
		if line != "" {
			lines[i] = "  " + line
		}
	}
	return lines
}

func (t *transcript) table(p chat.Page) {
	t.block(section)
	if p.Text != "" {
		t.add(style.Wrap("  ", style.Bold.Paint(p.Text), t.width)...)
	}
	rows := make([][]string, len(p.Rows))
	for i, row := range p.Rows {
		s := style.Cyan
		for _, cell := range row {
			rows[i], s = append(rows[i], s.Paint(cell)), style.Plain
		}
	}
	t.add(indent(style.Table(rows, t.width-2))...)
}

// exact adds lines in full. Where one wraps, the margin shows it, so that its rest
// cannot pass for a line of its own.
func (t *transcript) exact(painted []string) {
	for _, line := range painted {
		lead := margin
		for _, row := range style.Fold("", line, t.width-ansi.StringWidth(margin)) {
			t.add(lead + row)
			lead = style.Dim.Paint("  ↪ ")
		}
	}
}
