// Package style paints and lays out text for a terminal.
//
// It uses only the terminal's own palette, which its owner has already fitted to
// a light or dark background, so nothing has to be asked of the terminal.
package style

import (
	"io"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/terminal"
)

// Style is a list of SGR parameters, each followed by a semicolon. Styles add up with +.
type Style string

// The styles.
const (
	Plain     Style = ""
	Bold      Style = "1;"
	Dim       Style = "2;"
	Italic    Style = "3;"
	Underline Style = "4;"
	Red       Style = "31;"
	Green     Style = "32;"
	Yellow    Style = "33;"
	Blue      Style = "34;"
	Magenta   Style = "35;"
	Cyan      Style = "36;"
)

// Paint makes text safe for the terminal and then styles each of its lines. It is
// the only way in which foreign text reaches the screen.
func (s Style) Paint(text string) string {
	text = strings.ReplaceAll(terminal.Safe(text), "\t", "    ")
	if s == Plain {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "\x1b[" + strings.TrimSuffix(string(s), ";") + "m" + line + ansi.ResetStyle
		}
	}
	return strings.Join(lines, "\n")
}

// Wrap breaks painted prose between words. lead starts the first line, and the
// others are indented as far.
func Wrap(lead, painted string, width int) []string {
	return WrapUnder(lead, strings.Repeat(" ", ansi.StringWidth(lead)), painted, width)
}

// WrapUnder is Wrap with rest in front of every line but the first.
func WrapUnder(lead, rest, painted string, width int) []string {
	room := max(width-ansi.StringWidth(lead), 2)
	var lines []string
	for line := range strings.SplitSeq(painted, "\n") {
		lines = append(lines, words(line, room)...)
	}
	return prefix(lead, rest, strings.Join(lines, "\n"))
}

// words breaks only at spaces, if it can. ansi.Wrap also breaks --flags at their
// hyphens, and can then overshoot the width.
func words(line string, room int) (lines []string) {
	start, at, used := 0, 0, -1
	for word := range strings.SplitSeq(line, " ") {
		size := ansi.StringWidth(word)
		if used > 0 && size > 0 && used+1+size > room {
			lines, start, used = append(lines, line[start:at-1]), at, -1
		}
		at, used = at+len(word)+1, used+1+size
	}
	lines = append(lines, line[start:])
	for i, line := range lines {
		lines[i] = ansi.Hardwrap(line, room, true)
	}
	return lines
}

// Fold breaks painted code at the edge, keeping every space, with lead before each line.
func Fold(lead, painted string, width int) []string {
	return prefix(lead, lead, ansi.Hardwrap(painted, max(width-ansi.StringWidth(lead), 2), true))
}

// prefix splits text into lines that each open and close their own style.
func prefix(lead, rest, painted string) []string {
	if strings.Contains(painted, "\n") {
		var closed strings.Builder
		writer := lipgloss.NewWrapWriter(&closed)
		_, _ = io.WriteString(writer, painted) // A Builder never fails.
		writer.Close()
		painted = closed.String()
	}
	lines := strings.Split(painted, "\n")
	for i := range lines {
		lines[i], lead = lead+lines[i], rest
	}
	return lines
}

// Cut shortens a painted line to width.
func Cut(painted string, width int) string { return ansi.Truncate(painted, max(width, 1), "…") }

// Pad fills a painted line up to width.
func Pad(painted string, width int) string {
	return painted + strings.Repeat(" ", max(width-ansi.StringWidth(painted), 0))
}
