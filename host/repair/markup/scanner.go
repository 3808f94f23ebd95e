// Package markup finds the tool calls that a model wrote as text, in the forms
// of the common model families, and tells them from examples that it quotes.
package markup

import (
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// Call is a call found in text.
type Call struct {
	Name      string
	Arguments syntax.Value
	// Err says why the call could not be read; it may be [syntax.ErrCut].
	Err error
	// Unclosed is set when the text ended between arguments, with no closing tag.
	Unclosed bool
	// Dangling is set when it ended inside the last value, which may be partial.
	Dangling bool
	// Tagged is set for a family's own markup, which a server should have parsed.
	Tagged bool
	// At is how much of the prose came before the call.
	At int
}

// Scanner splits one reply into prose, reasoning and calls. The result does not
// depend on how the text was cut into pieces, and only ever grows.
type Scanner struct {
	// Known reports whether a tool is on offer. Without tags, only those are calls.
	Known func(name string) bool

	Prose     strings.Builder
	Reasoning strings.Builder
	Calls     []Call

	src strings.Builder
	pos int
	// retry is how long src must be before undecided text is read again. It grows
	// by a share of what is held, which keeps the total work linear.
	retry int
	place
}

// Write scans more text, holding back whatever may yet turn out to be markup.
func (s *Scanner) Write(text string) {
	s.src.WriteString(text)
	if s.src.Len() >= s.retry {
		s.scan(false)
		s.retry = s.src.Len() + (s.src.Len()-s.pos)/4
	}
}

// Close scans what was held back.
func (s *Scanner) Close() { s.scan(true) }

// piece is what a stretch of text turned out to be. The zero piece is prose.
type piece struct {
	markup    bool
	reasoning string
	calls     []Call
	// example is set for prose that has the form of a call.
	example bool
}

func (s *Scanner) scan(final bool) {
	src := s.src.String()
	for s.pos < len(src) {
		c := reader{Cursor: syntax.Cursor{Src: src, Pos: s.pos, Closers: closers}, known: s.Known}
		found := s.read(&c)
		if c.Starved && !final {
			return
		}
		// Whatever was read is never read again, even if it came to nothing.
		end := max(c.Pos, s.pos+1)
		if found.markup {
			s.take(found)
		} else {
			s.Prose.WriteString(src[s.pos:end])
			s.pass(src[s.pos:end])
			s.teaching = s.teaching || found.example
		}
		s.pos = end
	}
}

func (s *Scanner) take(found piece) {
	s.Reasoning.WriteString(found.reasoning)
	for _, call := range found.calls {
		call.At = s.Prose.Len()
		s.Calls = append(s.Calls, call)
	}
	s.line = line{}
}

func (s *Scanner) read(c *reader) piece {
	first := c.Peek()
	if first == '`' || first == '~' {
		return s.ticks(c)
	}
	// The letters begin Harmony's words, once a server has stripped its tokens.
	if !strings.ContainsRune("<[{", rune(first)) && (s.inSentence || !strings.ContainsRune("act", rune(first))) || s.quoted() {
		return piece{}
	}
	start := c.Pos
	for _, form := range []func(*reader) piece{(*reader).channel, (*reader).tagged} {
		if found := form(c); c.Pos > start {
			return s.judge(c, found)
		}
	}
	if s.started {
		return piece{}
	}
	calls := c.bare(!s.spoken)
	if len(calls) == 0 || s.spoken && !c.finished() {
		return piece{}
	}
	return s.judge(c, piece{markup: true, calls: calls})
}

// ticks reads backticks or tildes. A fence holds a call, and not an example,
// only in a reply that says nothing else.
func (s *Scanner) ticks(c *reader) piece {
	start := c.Pos
	if !s.spoken {
		if calls := c.fenced(); len(calls) > 0 {
			return piece{markup: true, calls: calls}
		}
		c.Pos = start
	}
	c.Span(c.Src[start : start+1])
	return piece{}
}
