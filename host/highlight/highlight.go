// Package highlight colours source code a line at a time, as it arrives.
//
// It knows only comments, strings, numbers and keywords. Chroma knows more, but its
// lexers take 8 ms and 4.5 MiB to initialise, which every start of the host would pay.
package highlight

import (
	"slices"
	"strings"

	"example.com/bulkhead/host/style"
)

// Block is one piece of code.
type Block struct {
	language *language
	// open is a string or comment that an earlier line began and did not end.
	open *span
}

// New takes a language's name or file extension. An unknown one gets no colour.
func New(name string) *Block {
	for i, l := range languages {
		if hasWord(l.names, strings.ToLower(name)) {
			return &Block{language: &languages[i]}
		}
	}
	return &Block{}
}

// Line paints the next line, which has no line end.
func (b *Block) Line(line string) string {
	if b.language == nil {
		return style.Plain.Paint(line)
	}
	var painted strings.Builder
	plain := 0
	for at := 0; at < len(line); {
		size, colour := b.next(line, at)
		if colour != style.Plain {
			painted.WriteString(style.Plain.Paint(line[plain:at]) + colour.Paint(line[at:at+size]))
			plain = at + size
		}
		at += size
	}
	return painted.String() + style.Plain.Paint(line[plain:])
}

// next measures the token that starts at a place in the line.
func (b *Block) next(line string, at int) (size int, colour style.Style) {
	rest, opener := line[at:], 0
	if b.open == nil {
		i := slices.IndexFunc(b.language.spans, func(s span) bool { return s.opens(line, at) })
		if i < 0 {
			return b.language.word(rest)
		}
		b.open, opener = &b.language.spans[i], len(b.language.spans[i].start)
	}
	s := b.open
	size, closed := s.extent(rest[opener:])
	if closed || !s.multiline {
		b.open = nil
	}
	if !closed && !s.multiline && s.end != "" {
		return opener, style.Plain // An apostrophe, not a string.
	}
	return opener + size, s.colour
}

// word measures a name, a number or else one byte.
func (l *language) word(text string) (int, style.Style) {
	size := len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return r >= 0x80 || inWord(byte(r)) }))
	word := text[:size]
	if l.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case size == 0:
		return 1, style.Plain
	case '0' <= word[0] && word[0] <= '9', hasWord(constants, word):
		return size, style.Cyan
	case hasWord(l.keywords, word):
		return size, style.Magenta
	case strings.HasPrefix(text[size:], "("):
		return size, style.Blue
	}
	return size, style.Plain
}

func inWord(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func hasWord(list, word string) bool {
	for known := range strings.FieldsSeq(list) {
		if known == word {
			return true
		}
	}
	return false
}

// span is a kind of string or comment. With no end, it runs to the end of the line.
type span struct {
	start, end         string
	colour             style.Style
	escapes, multiline bool
}

func (s span) opens(line string, at int) bool {
	// In a word, as in $# or a URL, a hash begins no comment.
	return strings.HasPrefix(line[at:], s.start) && (s.start != "#" || at == 0 || line[at-1] == ' ' || line[at-1] == '\t')
}

// extent measures text up to and with the span's end, or all of it.
func (s span) extent(text string) (size int, closed bool) {
	for i := 0; i < len(text) && s.end != ""; i++ {
		if strings.HasPrefix(text[i:], s.end) {
			return i + len(s.end), true
		} else if s.escapes && text[i] == '\\' {
			i++
		}
	}
	return len(text), false
}
