package search

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxClues is where looking for each clue gets slower than the automaton alone.
const maxClues = 6

// clues are strings of which every match contains at least one. There may be none.
type clues struct {
	texts [][]byte
	// folded says to compare with ASCII letters in lower case. The Kelvin sign and
	// the long s are then not found as k and s.
	folded bool
}

func cluesOf(re *syntax.Regexp) clues {
	c := required(re)
	if c.folded {
		for _, text := range c.texts {
			lower(text, text)
		}
	}
	return c
}

func required(re *syntax.Regexp) (c clues) {
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if next := required(sub); next.strength() > c.strength() {
				c = next
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			next := required(sub)
			c = clues{append(c.texts, next.texts...), c.folded || next.folded}
			if len(next.texts) == 0 || len(c.texts) > maxClues {
				return clues{}
			}
		}
	default:
	}
	return c
}

// literal takes the longest run of characters that bytes can be compared for.
func literal(runes []rune, folded bool) clues {
	var longest, run []byte
	for _, r := range runes {
		if r == utf8.RuneError || folded && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r {
			run = nil
		} else if run = utf8.AppendRune(run, r); len(run) > len(longest) {
			longest = run
		}
	}
	if longest == nil {
		return clues{}
	}
	return clues{[][]byte{longest}, folded}
}

// strength grows with how few lines the clues should let through.
func (c clues) strength() int {
	if len(c.texts) == 0 {
		return 0
	}
	shortest := slices.MinFunc(c.texts, func(a, b []byte) int { return len(a) - len(b) })
	return len(shortest)*maxClues - len(c.texts) + 1
}

// plain reports whether the clues read the same in UTF-8 and the legacy encodings.
func (c clues) plain() bool {
	return !slices.ContainsFunc(c.texts, func(text []byte) bool { return utf8.RuneCount(text) < len(text) })
}

// trail follows the clues through a block, looking at each byte once per clue.
type trail struct {
	texts    [][]byte
	haystack []byte
	ahead    [maxClues]int
}

// next returns the first offset at or after from where a clue starts, or the end.
func (t *trail) next(from int) int {
	if len(t.texts) == 0 {
		return from
	}
	first := len(t.haystack)
	for i, text := range t.texts {
		if t.ahead[i] <= from {
			t.ahead[i] = len(t.haystack)
			if at := bytes.Index(t.haystack[from:], text); at >= 0 {
				t.ahead[i] = from + at
			}
		}
		first = min(first, t.ahead[i])
	}
	return first
}

// lower copies src to dst with ASCII letters in lower case, eight bytes at a time.
func lower(dst, src []byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; len(src) >= 8 && len(dst) >= 8; dst, src = dst[8:], src[8:] {
		word := binary.LittleEndian.Uint64(src)
		low := word &^ highs
		// Each sum carries into a byte's top bit exactly when the byte has reached that letter.
		capitals := (low + (0x80-'A')*ones) &^ (low + (0x80-'Z'-1)*ones) &^ word & highs
		binary.LittleEndian.PutUint64(dst, word|capitals>>2)
	}
	for i, b := range src {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		dst[i] = b
	}
}
