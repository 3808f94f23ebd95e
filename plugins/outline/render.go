package outline

import (
	"fmt"
	"path"
	"strings"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/outline/internal/symbol"
	"example.com/bulkhead/sdk/text"
)

// maxSignature is enough for all but the longest lines of source.
const maxSignature = 140

// line is a file's name and symbols in at most width bytes. What does not fit is
// counted: first the minor symbols go, then members, then the last of the rest.
func (e entry) line(width int) string {
	name := source.Name(path.Base(e.path))
	if line := name + " " + compact(e.symbols); len(line) <= width {
		return line
	}
	total, shown := symbol.Count(e.symbols), symbol.Major(e.symbols)
	width -= len(name) + len(" ") + len(more(total))
	if len(compact(shown)) > width || len(shown) == 0 {
		shown = within(e.symbols, width)
	}
	return name + " " + compact(shown) + more(total-symbol.Count(shown))
}

func more(n int) string { return fmt.Sprintf(" +%d more", n) }

// within picks symbols for width bytes: all at the top, as far as they fit, before any member.
func within(symbols []symbol.Symbol, width int) []symbol.Symbol {
	shown := make([]symbol.Symbol, 0, len(symbols))
	for _, s := range symbols {
		s.Members = nil
		if width -= len(compact([]symbol.Symbol{s})) + 1; width < 0 {
			return shown
		}
		shown = append(shown, s)
	}
	for i, s := range symbols {
		if shown[i].Members = within(s.Members, width-len("{}")); len(shown[i].Members) > 0 {
			width -= len(compact(shown[i].Members)) + len("{}")
		}
	}
	return shown
}

// compact writes symbols as in `Cart:3{add():5,9 total():14} "A heading":20`.
func compact(symbols []symbol.Symbol) string {
	var b strings.Builder
	for i, s := range symbols {
		switch {
		case i > 0 && isOverload(symbols[i-1], s):
			fmt.Fprintf(&b, ",%d", s.Line)
		case s.Line == 0:
			b.WriteString(" " + label(s))
		default:
			fmt.Fprintf(&b, " %s:%d", label(s), s.Line)
		}
		if len(s.Members) > 0 {
			b.WriteString("{" + compact(s.Members) + "}")
		}
	}
	return strings.TrimPrefix(b.String(), " ")
}

func isOverload(a, b symbol.Symbol) bool {
	return a.Name == b.Name && a.Kind == b.Kind && len(a.Members) == 0 && a.Line > 0 && b.Line > 0
}

func label(s symbol.Symbol) string {
	switch {
	case s.Kind == symbol.Label || s.Kind == symbol.Value && strings.Contains(s.Name, " "):
		return `"` + s.Name + `"`
	case s.Kind == symbol.Function:
		return s.Name + "()"
	}
	return s.Name
}

// detail gives each symbol a line, with its number and the source that stands there.
// Symbols on one line of source share it.
func detail(symbols []symbol.Symbol, lines []string) string {
	var b strings.Builder
	quoted := 0 // the number of the last line of source that was shown
	var list func(symbols []symbol.Symbol, depth int)
	list = func(symbols []symbol.Symbol, depth int) {
		for _, s := range symbols {
			if s.Line == 0 {
				list(s.Members, depth)
				continue
			}
			if repeated := s.Line == quoted; !repeated || len(lines[s.Line-1]) > maxSignature {
				text := s.Name
				if shown, ok := signature(s, lines[s.Line-1]); ok && !repeated {
					text, quoted = shown, s.Line
				}
				fmt.Fprintf(&b, "\n%s%d %s", strings.Repeat(" ", depth), s.Line, text)
			}
			list(s.Members, depth+1)
		}
	}
	list(symbols, 0)
	return b.String()
}

// signature returns a symbol's line of source, if that says more than its name.
// A value is left out: it can be long, or a secret.
func signature(s symbol.Symbol, line string) (string, bool) {
	shown := strings.TrimRight(strings.TrimSpace(text.Clip(line, maxSignature)), " {:")
	return shown, s.Kind != symbol.Value && s.Kind != symbol.Label && strings.Contains(shown, strings.Fields(s.Name)[0])
}
