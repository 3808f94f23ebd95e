package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// common lists the bytes of source code, roughly the commonest first.
const common = " \te\ntrnaiso0,.lc()dupf/m=_\"1gh:x{}b2vyAST-EC*RIw;kPMNODLF[]3V468B5UG'79"

// trail follows clues through a block. It looks for each clue's rarest bytes, which
// the processor does many bytes at a time, and only there compares the rest.
type trail []lookout

type lookout struct {
	text   []byte
	folded bool
	// rarest and second are the places in text of the bytes to look for.
	rarest, second int
	// alone is set if the rarest is rare enough to be looked for without the second.
	alone bool
	// ahead is where the next find starts, or -1 before the first look.
	ahead int
}

func newTrail(c clues) (t trail) {
	for _, text := range c.texts {
		places := make([]int, len(text))
		for i := range places {
			places[i] = i
		}
		slices.SortStableFunc(places, func(a, b int) int { return rarity(text[b], c.folded) - rarity(text[a], c.folded) })
		l := lookout{text: text, folded: c.folded, rarest: places[0], second: places[min(1, len(text)-1)]}
		l.alone = !c.folded && rarity(text[l.rarest], false) >= rarity('A', false)
		t = append(t, l)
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
		var i int
		if places := last + 1 - from; l.alone {
			i = bytes.IndexByte(block[from+l.rarest:][:places], l.text[l.rarest])
		} else {
			i = indexPair(block[from+l.rarest:][:places], block[from+l.second:][:places], l.text[l.rarest], l.text[l.second])
		}
		if i < 0 {
			break
		}
		from += i
		if block[from+l.second]|caseBit != l.text[l.second]|caseBit {
			continue
		}
		if here := block[from : from+len(l.text)]; bytes.Equal(here, l.text) || l.folded && bytes.EqualFold(here, l.text) {
			return from
		}
	}
	return len(block)
}

// caseBit is all that tells an ASCII letter from its capital.
const caseBit = 'a' - 'A'

// indexPair returns the first index at which xs has x and ys has y, caseBit aside,
// or -1. It takes sixteen places at a time, as the bytes of two words.
func indexPair(xs, ys []byte, x, y byte) int {
	const ones = 0x0101010101010101
	wantX, wantY := ones*uint64(x|caseBit), ones*uint64(y|caseBit)
	// hits has the top bit set in the first byte where both are as wanted, and in none before it.
	hits := func(xs, ys []byte) uint64 {
		differs := (binary.LittleEndian.Uint64(xs) | ones*caseBit ^ wantX) | (binary.LittleEndian.Uint64(ys) | ones*caseBit ^ wantY)
		return (differs - ones) &^ differs & (ones << 7)
	}
	i := 0
	for ys = ys[:len(xs)]; i+16 <= len(xs); i += 16 {
		xs, ys := (*[16]byte)(xs[i:i+16]), (*[16]byte)(ys[i:i+16])
		if low, high := hits(xs[:8], ys[:8]), hits(xs[8:], ys[8:]); low != 0 {
			return i + bits.TrailingZeros64(low)/8
		} else if high != 0 {
			return i + 8 + bits.TrailingZeros64(high)/8
		}
	}
	for ; i < len(xs); i++ {
		if xs[i]|caseBit == x|caseBit && ys[i]|caseBit == y|caseBit {
			return i
		}
	}
	return -1
}
