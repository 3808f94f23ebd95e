package search

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// common lists the bytes of source code, roughly the commonest first.
const common = " \te\ntrnaiso0,.lc()dupf/m=_\"1gh:x{}b2vyAST-EC*RIw;kPMNODLF[]3V468B5UG'79"

// trail follows clues through a block. It looks for each clue's rarest byte, which
// the processor does many bytes at a time, and only there compares the rest.
type trail []lookout

type lookout struct {
	text   []byte
	folded bool
	// rare is the byte to look for, and offset its place in text.
	rare   byte
	offset int
	// ahead is where the next find starts, or -1 before the first look.
	ahead int
}

func newTrail(c clues) (t trail) {
	for _, text := range c.texts {
		l := lookout{text: text, folded: c.folded}
		for i, b := range text {
			if rarity(b, c.folded) >= rarity(text[l.offset], c.folded) {
				l.offset = i
			}
		}
		l.rare = text[l.offset]
		t = append(t, l)
		if letter := l.rare | ('a' - 'A'); c.folded && 'a' <= letter && letter <= 'z' {
			l.rare ^= 'a' - 'A'
			t = append(t, l)
		}
	}
	return t
}

func rarity(b byte, folded bool) int {
	if folded && b < utf8.RuneSelf {
		b = byte(unicode.ToLower(rune(b)))
	}
	if rank := strings.IndexByte(common, b); rank >= 0 {
		return rank
	}
	return len(common)
}

// restart gets ready for another block.
func (t trail) restart() {
	for i := range t {
		t[i].ahead = -1
	}
}

// next returns the first offset at or after from where a clue starts, or the end
// of the block. With no clues, any place may hold a match.
func (t trail) next(block []byte, from int) int {
	if len(t) == 0 {
		return from
	}
	first := len(block)
	for i := range t {
		if t[i].ahead < from {
			t[i].ahead = t[i].find(block, from)
		}
		first = min(first, t[i].ahead)
	}
	return first
}

func (l *lookout) find(block []byte, from int) int {
	for last := len(block) - len(l.text); from <= last; from++ {
		i := bytes.IndexByte(block[from+l.offset:last+l.offset+1], l.rare)
		if i < 0 {
			break
		}
		from += i
		// Setting the bit that tells the cases apart rules out most places cheaply.
		if block[from]|('a'-'A') != l.text[0]|('a'-'A') {
			continue
		}
		if here := block[from : from+len(l.text)]; bytes.Equal(here, l.text) || l.folded && bytes.EqualFold(here, l.text) {
			return from
		}
	}
	return len(block)
}
