package search

import (
	"bytes"
	"context"
	"io"
	"unicode/utf8"
)

// cutReach is how far back a piece of a line looks for a place to end.
const cutReach = 4 << 10

// longLine searches a line that goes on past the buffer, piece by piece, and moves on
// to what follows it. The automaton carries over, so a match may span any of them.
func (s *scanner) longLine(ctx context.Context, in io.Reader) (ended bool, err error) {
	reached := s.automaton.start
	for later := false; ; later = true {
		used := bytes.IndexByte(s.buffer, s.lineEnd()) + 1
		last := used > 0 || ended
		if !last {
			used = pieceEnd(s.buffer)
		} else if used == 0 {
			used = len(s.buffer)
		}
		if piece := s.buffer[:used]; reached != s.automaton.matched {
			if last {
				piece = bytes.TrimSuffix(bytes.TrimSuffix(piece, []byte("\n")), []byte("\r"))
			}
			if !utf8.Valid(piece) {
				piece = decode(piece)
			}
			var read int
			if reached, read = s.automaton.run(reached, piece, last); reached == s.automaton.matched {
				s.record(piece, read, later)
			}
		}
		if ended, err = s.advance(ctx, in, used); last || err != nil {
			s.passed++
			return ended, err
		}
	}
}

func (s *scanner) lineEnd() byte {
	if s.returns {
		return '\r'
	}
	return '\n'
}

// pieceEnd splits no character, and no pair of line ends. The bytes below '0' are
// characters of their own in the legacy encodings too.
func pieceEnd(buffer []byte) int {
	for i := len(buffer) - 1; i > len(buffer)-cutReach; i-- {
		if buffer[i] < '0' {
			return i
		}
	}
	return characterStart(buffer, len(buffer)-1)
}
