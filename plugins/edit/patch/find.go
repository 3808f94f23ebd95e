package patch

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// find prefers exact matches, and reports whether it had to forgive whitespace.
func find(source, quotation string, all bool) (matches []span, loose bool) {
	matches = occurrences(source, quotation, all, func(int) bool { return true })
	// One line quoted with too little indentation is found as it stands, but any
	// lines added after it would be indented wrongly.
	if len(matches) == 1 && !startsInsideIndent(source, matches[0], quotation) || len(matches) > 1 {
		return matches, false
	}
	if forgiven := findLoose(source, quotation, all); len(matches) == 0 || len(forgiven) == 1 {
		return forgiven, true
	}
	return matches, false
}

func startsInsideIndent(source string, match span, quotation string) bool {
	before := source[lineStart(source, match.start):match.start]
	return indentOf(quotation) != "" && before != "" && isBlank(before) && !strings.Contains(strings.TrimSpace(quotation), "\n")
}

// occurrences lists the accepted places of needle. Unless all are wanted, one
// that overlaps the first counts too, since either may be meant.
func occurrences(source, needle string, all bool, accept func(start int) bool) (matches []span) {
	for from := 0; len(matches) <= maxMatches; {
		i := strings.Index(source[from:], needle)
		if i < 0 {
			break
		}
		start := from + i
		from = start + 1
		if accept(start) {
			if matches = append(matches, span{start, start + len(needle)}); all || len(matches) > 1 {
				from = start + len(needle)
			}
		}
	}
	return matches
}

// findLoose matches whatever differs only in the kind and amount of whitespace.
// Words are never joined or split, and neither are lines.
func findLoose(source, quotation string, all bool) []span {
	edged := squash(quotation)
	needle := strings.Trim(edged, " \n")
	if needle == "" {
		return nil
	}
	haystack := squash(source)
	matches := occurrences(haystack, needle, all, func(start int) bool {
		end := start + len(needle)
		return (start == 0 || fitsEdge(edged[0], haystack[start-1])) &&
			(end == len(haystack) || fitsEdge(edged[len(edged)-1], haystack[end]))
	})
	back, previous := cursor{source: source}, 0
	for i, match := range matches {
		// A match that overlaps the one before only ever gets counted.
		match = widen(source, span{back.seek(match.start), back.seek(match.end)}, quotation)
		matches[i] = span{max(match.start, previous), max(match.end, previous)}
		previous = matches[i].end
	}
	return matches
}

// fitsEdge reports whether the byte beside a match suits the quotation's own edge.
func fitsEdge(edge, beside byte) bool {
	return beside == '\n' || edge != '\n' && (edge != ' ' || beside == ' ')
}

// widen adds to a match of words the whitespace around it that was quoted too, and
// its indentation if it starts a line.
func widen(source string, match span, quotation string) span {
	leading := quotation[:len(quotation)-len(strings.TrimLeftFunc(quotation, unicode.IsSpace))]
	if start, ok := blankBack(source, match.start); ok {
		match.start = start
		for n := strings.Count(leading, "\n"); n > 1 && match.start > 0 && ok; n-- {
			if start, ok = blankBack(source, match.start-1); ok {
				match.start = start
			}
		}
	}
	trailing := quotation[len(strings.TrimRightFunc(quotation, unicode.IsSpace)):]
	for range strings.Count(trailing, "\n") {
		if end := match.end + len(indentOf(source[match.end:])); strings.HasPrefix(source[end:], "\n") {
			match.end = end + 1
		}
	}
	if trailing != "" && !strings.HasSuffix(trailing, "\n") {
		match.end += len(indentOf(source[match.end:]))
	}
	return match
}

// blankBack returns the start of the line, if it is blank up to offset.
func blankBack(source string, offset int) (start int, blank bool) {
	start = len(strings.TrimRightFunc(source[:offset], isInlineSpace))
	return start, start == 0 || source[start-1] == '\n'
}

// squash turns each run of whitespace into a line feed if it holds one, and
// otherwise into a space.
func squash(s string) string {
	squashed := make([]byte, 0, len(s))
	for len(s) > 0 {
		b, width := nextSquashed(s)
		squashed, s = append(squashed, b), s[width:]
	}
	return string(squashed)
}

// nextSquashed returns the first byte of squash(s), and how much of s it stands for.
func nextSquashed(s string) (b byte, width int) {
	if s[0] > ' ' && s[0] < utf8.RuneSelf {
		return s[0], 1
	}
	switch run := s[:len(s)-len(strings.TrimLeftFunc(s, unicode.IsSpace))]; {
	case run == "":
		return s[0], 1
	case strings.Contains(run, "\n"):
		return '\n', len(run)
	default:
		return ' ', len(run)
	}
}

// cursor maps rising offsets in squash(source) back to source.
type cursor struct {
	source             string
	squashed, position int
}

func (c *cursor) seek(offset int) int {
	for ; c.squashed < offset; c.squashed++ {
		_, width := nextSquashed(c.source[c.position:])
		c.position += width
	}
	return c.position
}

func isInlineSpace(r rune) bool { return r != '\n' && unicode.IsSpace(r) }

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeftFunc(line, isInlineSpace))]
}

func lineStart(s string, offset int) int { return strings.LastIndexByte(s[:offset], '\n') + 1 }

// filledLines yields the lines that are not blank, with their line ends.
func filledLines(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(s) {
			if !isBlank(line) && !yield(line) {
				return
			}
		}
	}
}
