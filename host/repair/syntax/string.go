package syntax

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
)

// gemmaQuote stands at both ends of a string that has no escapes.
const gemmaQuote = `<|"|>`

var errBackslash = errors.New(`a string has a stray backslash; write each backslash as \\`)

func (c *Cursor) atString() bool { return c.At(`"`, `'`, gemmaQuote) }

func (c *Cursor) quoted() (string, error) {
	start := c.Pos
	if !c.python || !c.Eat(`"""`, `'''`) {
		c.Eat(`"`, `'`, gemmaQuote)
	}
	quote := c.Src[start:c.Pos]
	start = c.Pos
	for !c.AtEnd() {
		switch b := c.Src[c.Pos]; {
		case b == quote[0] && c.Eat(quote):
			body := c.Src[start : c.Pos-len(quote)]
			if quote == gemmaQuote || !strings.Contains(body, `\`) {
				return body, nil
			}
			return unescape(body, c.python || quote == `'`)
		case b == '\\' && quote != gemmaQuote:
			c.Pos = min(c.Pos+2, len(c.Src))
		default:
			c.Pos++
		}
	}
	return "", ErrCut
}

// unescape keeps the backslash of an unknown escape, as in the pattern \d+. Beside
// a known one that would be a guess (is C:\new\dir one line?), and so is an error.
func unescape(body string, python bool) (string, error) {
	var out strings.Builder
	var known, unknown bool
	for {
		before, after, found := strings.Cut(body, `\`)
		out.WriteString(before)
		if !found {
			break
		}
		r, size := escape(after, python)
		if size == 0 && after[0] == '\'' {
			return "", errBackslash
		}
		unknown = unknown || size == 0
		known = known || size > 0 && r != '"' && r != '\''
		out.WriteRune(r)
		body = after[size:]
	}
	if known && unknown {
		return "", errBackslash
	}
	return out.String(), nil
}

// escape decodes what follows a backslash. An unknown escape has size 0.
func escape(s string, python bool) (r rune, size int) {
	if i := strings.IndexByte(`"\nrtbf`, s[0]); i >= 0 {
		return rune("\"\\\n\r\t\b\f"[i]), 1
	}
	if r, ok := codeUnit(s, "u"); ok {
		if low, ok := codeUnit(s[len("u0000"):], `\u`); ok && r>>10 == 0xD800>>10 && low>>10 == 0xDC00>>10 {
			return utf16.DecodeRune(r, low), len(`u0000\u0000`)
		}
		return r, len("u0000")
	}
	if python {
		s = s[:min(len(s), len("U00000000"))]
		if r, _, tail, err := strconv.UnquoteChar(`\`+s, '\''); err == nil {
			return r, len(s) - len(tail)
		}
	} else if s[0] == '/' {
		return '/', 1
	}
	return '\\', 0
}

func codeUnit(s, prefix string) (rune, bool) {
	digits, ok := strings.CutPrefix(s, prefix)
	if !ok || len(digits) < 4 {
		return 0, false
	}
	n, err := strconv.ParseUint(digits[:4], 16, 16)
	return rune(n), err == nil
}
