// Package markdown renders a model's Markdown for a terminal while it arrives.
//
// What has gone into the scrollback cannot be changed, so each line of the source
// is rendered once, when it ends; only a table waits for its last row. Goldmark
// parses the lines. Glamour would need the whole text, and links Chroma's costly
// registries: see package highlight.
package markdown

import (
	"slices"
	"strings"

	"example.com/bulkhead/host/highlight"
	"example.com/bulkhead/host/style"
)

const (
	// maxLine is the longest line that is parsed or previewed whole.
	maxLine = 8 << 10
	// previewRows is how much of an unfinished table is shown.
	previewRows = 20
)

// Stream renders one text. The zero value is ready.
type Stream struct {
	partial strings.Builder
	table   []string
	// fence opened the code block that is being read, at this indent.
	fence  string
	indent int
	code   *highlight.Block
	// gap is set when an empty line is owed before the next one that is not.
	begun, gap bool
}

// Render renders a whole text.
func Render(text string, width int) []string {
	var s Stream
	return append(s.Write(text, width), s.Close(width)...)
}

// Write takes the next piece, and returns the lines that it finished. Only lines
// of code can be wider than width: a terminal that wraps them keeps them whole for copying.
func (s *Stream) Write(piece string, width int) []string {
	var done []string
	for part := range strings.Lines(piece) {
		s.partial.WriteString(part)
		if strings.HasSuffix(part, "\n") {
			done = append(done, s.line(strings.TrimRight(s.partial.String(), "\r\n"), width)...)
			s.partial.Reset()
		}
	}
	return done
}

// Close returns the remaining lines, and readies the stream for another text.
func (s *Stream) Close(width int) []string {
	var done []string
	if s.partial.Len() > 0 {
		done = s.Write("\n", width)
	}
	done = append(done, s.endTable(width)...)
	*s = Stream{}
	return done
}

// Pending shows what is not finished yet, as it stands.
func (s *Stream) Pending(width int) []string {
	partial := s.partial.String()
	partial = partial[max(len(partial)-maxLine, 0):]
	var lines []string
	switch bare := strings.TrimSpace(partial); {
	case len(s.table) > 0:
		head := min(len(s.table), 2)
		lines = table(slices.Concat(s.table[:head], s.table[max(len(s.table)-previewRows, head):]), width)
	case strings.Trim(bare, "`~") == "" || fenceOf(bare) != "":
	case s.code != nil:
		lines = style.Fold(codeIndent, style.Plain.Paint(partial), width)
	default:
		lines = prose(partial, width)
	}
	if s.gap && len(lines) > 0 {
		return append([]string{""}, lines...)
	}
	return lines
}

const codeIndent = "  "

func (s *Stream) line(line string, width int) []string {
	bare := strings.TrimSpace(line)
	if s.code != nil {
		if strings.HasPrefix(bare, s.fence) && fenceOf(bare) == bare && indentOf(line) < s.indent+4 {
			s.code, s.gap = nil, s.begun
			return nil
		}
		return s.emit(codeIndent + s.code.Line(line[min(s.indent, indentOf(line)):]))
	}
	if strings.HasPrefix(bare, "|") {
		s.table = append(s.table, bare)
		return nil
	}
	done := s.endTable(width)
	if s.fence = fenceOf(bare); s.fence != "" {
		language, _, _ := strings.Cut(strings.TrimSpace(bare[len(s.fence):]), " ")
		s.code, s.indent = highlight.New(language), indentOf(line)
	} else if bare != "" {
		return append(done, s.emit(prose(line, width)...)...)
	}
	s.gap = s.begun
	return done
}

func (s *Stream) endTable(width int) []string {
	if len(s.table) == 0 {
		return nil
	}
	rows := s.table
	s.table = nil
	return s.emit(table(rows, width)...)
}

func (s *Stream) emit(lines ...string) []string {
	if s.gap {
		lines = append([]string{""}, lines...)
	}
	s.begun, s.gap = true, false
	return lines
}

// fenceOf returns the run of marks with which a line opens a code block, if it does.
func fenceOf(bare string) string {
	for _, mark := range []string{"`", "~"} {
		info := strings.TrimLeft(bare, mark)
		if fence := bare[:len(bare)-len(info)]; len(fence) >= 3 && !strings.Contains(info, "`") {
			return fence
		}
	}
	return ""
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
