package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxCached bounds an automaton's memory, in bytes. Past it, it starts afresh.
const maxCached = 8 << 20

// automaton tells whether a line matches, with one table lookup for each byte. It
// is deterministic, and works out each of its states when it first gets there.
type automaton struct {
	program *syntax.Prog
	states  map[string]*state
	cached  int
	start   *state
	// matched is the state from which nothing more needs to be read.
	matched *state
}

// state is the set of places that the program may have reached.
type state struct {
	ascii [utf8.RuneSelf]*state
	other map[rune]*state
	// end is where the end of the line leads.
	end    *state
	places []uint32
	// previous stands for the character before, as far as ^ and \b care.
	previous rune
}

// edge is how package syntax writes the start and the end of the text.
const edge = -1

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, matched: new(state)}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.states, a.cached, a.start = map[string]*state{}, 0, &state{previous: edge}
}

// run reads a line, or a piece of one that has led to s so far. It stops just after
// the first match ends, and says how far that is.
func (a *automaton) run(s *state, piece []byte, endsLine bool) (_ *state, read int) {
	matched := a.matched
	for read < len(piece) {
		var next *state
		if b := piece[read]; b < utf8.RuneSelf {
			if next = s.ascii[b]; next == nil {
				next = a.step(s, rune(b))
				s.ascii[b] = next
			}
			read++
		} else {
			r, width := utf8.DecodeRune(piece[read:])
			next = a.stepOther(s, r)
			read += width
		}
		if s = next; s == matched {
			return s, read
		}
	}
	if !endsLine {
		return s, read
	}
	if s.end == nil {
		s.end = a.step(s, edge)
	}
	return s.end, read
}

func (a *automaton) stepOther(s *state, r rune) *state {
	next := s.other[r]
	if next == nil {
		if s.other == nil {
			s.other = map[rune]*state{}
		}
		next = a.step(s, r)
		s.other[r] = next
	}
	return next
}

// step runs the program over one character from all of s's places, and from its
// start, since a match may begin anywhere.
func (a *automaton) step(s *state, r rune) *state {
	context := syntax.EmptyOpContext(s.previous, r)
	pending := append(slices.Clone(s.places), uint32(a.program.Start))
	visited := make([]bool, len(a.program.Inst))
	var places []uint32
	for len(pending) > 0 {
		place := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; visited[place] {
			continue
		}
		visited[place] = true
		switch inst := &a.program.Inst[place]; inst.Op {
		case syntax.InstMatch:
			return a.matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				places = append(places, inst.Out)
			}
		}
	}
	return a.intern(places, r)
}

func (a *automaton) intern(places []uint32, previous rune) *state {
	const transitionSize, stateSize = 32, 1200
	if a.cached += transitionSize; a.cached > maxCached {
		a.reset()
	}
	kind := byte(' ')
	if syntax.IsWordChar(previous) {
		kind = 'a'
	}
	slices.Sort(places)
	places = slices.Compact(places)
	key := []byte{kind}
	for _, place := range places {
		key = binary.LittleEndian.AppendUint32(key, place)
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{places: places, previous: rune(kind)}
		a.states[string(key)] = s
		a.cached += stateSize + 2*len(key)
	}
	return s
}
