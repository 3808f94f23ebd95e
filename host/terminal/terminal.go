// Package terminal keeps text from models, files and commands from being taken
// as instructions by a terminal.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Safe replaces control characters, other than new line and tab, with visible
// stand-ins. It holds no state, so text may be split anywhere between runes.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return '␀' + r
		case dangerous(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// dangerous adds the overrides that make text read in another order than it runs.
func dangerous(r rune) bool {
	return unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Line is Safe for one line of at most limit characters.
func Line(text string, limit int) string {
	line := []rune(Safe(strings.Join(strings.Fields(fmt.Sprintf("%.*s", 4*limit, text)), " ")))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// WriteJSON writes v as one line, escaping the controls that JSON itself allows.
func WriteJSON(w io.Writer, v any) error {
	raw, err := json.Marshal(v)
	if err != nil {
		return err
	}
	var line strings.Builder
	for _, r := range string(raw) {
		if dangerous(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	_, err = fmt.Fprintln(w, line.String())
	return err
}
