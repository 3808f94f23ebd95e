package search

import (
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
	// folded says that the case of ASCII letters does not matter. The Kelvin sign
	// and the long s are not found as k and s.
	folded bool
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
