// Package syntax reads values as models write them: JSON, with its usual slips,
// and the Python and Gemma spellings of it. It forgives punctuation between
// values, never guesses where a string ends, and never completes cut-off input.
package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cursor is a place in text that may still be growing.
type Cursor struct {
	Src string
	Pos int
	// Starved is set once a decision has depended on where Src ends. Until then,
	// more text could not have changed anything that was read.
	Starved bool
	// Closers are tags that end a call. One of them where a closing bracket
	// belongs proves that the bracket was forgotten and not cut off.
	Closers []string

	depth  int
	python bool
}

// AtEnd reports whether nothing is left.
func (c *Cursor) AtEnd() bool {
	end := c.Pos >= len(c.Src)
	c.Starved = c.Starved || end
	return end
}

// Peek returns the next byte, or 0 at the end.
func (c *Cursor) Peek() byte {
	if c.AtEnd() {
		return 0
	}
	return c.Src[c.Pos]
}

func (c *Cursor) match(tokens []string) int {
	rest := c.Src[c.Pos:]
	for _, token := range tokens {
		if strings.HasPrefix(rest, token) {
			return len(token)
		}
		c.Starved = c.Starved || strings.HasPrefix(token, rest)
	}
	return 0
}

// At reports whether one of the tokens comes next.
func (c *Cursor) At(tokens ...string) bool { return c.match(tokens) > 0 }

// Eat passes the first of the tokens that comes next, if any does.
func (c *Cursor) Eat(tokens ...string) bool {
	n := c.match(tokens)
	c.Pos += n
	return n > 0
}

// Span passes and returns a run of bytes from set.
func (c *Cursor) Span(set string) string {
	start := c.Pos
	for !c.AtEnd() && strings.IndexByte(set, c.Src[c.Pos]) >= 0 {
		c.Pos++
	}
	return c.Src[start:c.Pos]
}

// Space passes white space.
func (c *Cursor) Space() { c.Span(" \t\r\n") }

// Next is Eat after white space. It does not move unless it finds a token.
func (c *Cursor) Next(tokens ...string) bool {
	start := c.Pos
	if c.Space(); c.Eat(tokens...) {
		return true
	}
	c.Pos = start
	return false
}

// Word passes and returns a name or a number, in any script.
func (c *Cursor) Word() string {
	start := c.Pos
	for !c.AtEnd() {
		c.Starved = c.Starved || !utf8.FullRuneInString(c.Src[c.Pos:])
		r, size := utf8.DecodeRuneInString(c.Src[c.Pos:])
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+.", r) {
			break
		}
		c.Pos += size
	}
	return c.Src[start:c.Pos]
}

// Until passes and returns the text before the first of the tokens, or all of it.
func (c *Cursor) Until(tokens ...string) string {
	start := c.Pos
	for !c.AtEnd() && !c.At(tokens...) {
		c.Pos++
	}
	return c.Src[start:c.Pos]
}
