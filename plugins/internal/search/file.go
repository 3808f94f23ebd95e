package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"unicode/utf8"

	"example.com/bulkhead/sdk/text"
)

const (
	// blockSize holds nearly every source file in one read.
	blockSize = 256 << 10
	// maxLine is the longest line that is held whole.
	maxLine = 1 << 20
	// lineWidth is how much of a matching line is kept, and lead how much of that
	// comes before the end of a match that is far along it.
	lineWidth, lead = 240, 100
)

// Line is a matching line, without its end. A long one is cut to around the match.
type Line struct {
	Number int
	Text   string
}

// scanner is what one goroutine needs to search one file after another.
type scanner struct {
	*Pattern
	automaton *automaton
	trail     trail
	buffer    []byte
	progress
}

// progress is how far the search of one file has come.
type progress struct {
	lines       []Line
	keep, count int
	// passed is how many lines have ended.
	passed int
	// returns is set once lines are known to end in a carriage return alone.
	returns bool
}

// File returns the first keep matching lines of a file in any encoding, and how
// many there are in all. If it is not text, the error is [text.ErrBinary].
func (p *Pattern) File(ctx context.Context, path string, keep int) (lines []Line, count int, err error) {
	// Without O_NONBLOCK, package os spends four more system calls on each file.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	s := p.scanners.Get().(*scanner)
	defer p.scanners.Put(s)
	s.progress = progress{keep: keep}
	err = s.scan(ctx, file)
	return s.lines, s.count, err
}

// scan searches a stream in blocks of whole lines.
func (s *scanner) scan(ctx context.Context, in io.Reader) error {
	s.buffer = slices.Grow(s.buffer[:0], blockSize)
	ended, err := s.fill(in)
	if err != nil {
		return err
	}
	// Only a NUL or a byte order mark can make the start worth a closer look.
	if len(s.buffer) > 0 && (s.buffer[0] >= 0xEF || bytes.IndexByte(s.buffer, 0) >= 0) {
		encoding, err := text.DetectStart(s.buffer)
		if err != nil {
			return err
		}
		in = encoding.Reader(io.MultiReader(bytes.NewReader(bytes.Clone(s.buffer[len(encoding.BOM()):])), in))
		s.buffer, ended = s.buffer[:0], false
	}
	for err == nil {
		end := s.wholeLines(ended)
		switch {
		case ended:
			s.block(s.buffer, true)
			return nil
		case end == 0 && len(s.buffer) >= maxLine:
			ended, err = s.longLine(ctx, in)
		default:
			s.block(s.buffer[:end], false)
			ended, err = s.advance(ctx, in, end)
		}
	}
	return err
}

// wholeLines returns how much of the buffer is lines with their line feeds. Carriage
// returns become those in a file whose first line feed never comes.
func (s *scanner) wholeLines(ended bool) int {
	end := bytes.LastIndexByte(s.buffer, '\n') + 1
	if s.returns || end == 0 && s.passed == 0 && (ended || len(s.buffer) >= maxLine) {
		for i, b := range s.buffer {
			// A return that ends the buffer may yet have a line feed after it.
			if b == '\r' && (s.returns || ended || i+1 < len(s.buffer)) {
				s.buffer[i], s.returns, end = '\n', true, max(end, i+1)
			}
		}
	}
	return end
}

// advance drops the start of the buffer and reads on, with more room if little was dropped.
func (s *scanner) advance(ctx context.Context, in io.Reader, used int) (ended bool, err error) {
	s.buffer = append(s.buffer[:0], s.buffer[used:]...)
	s.buffer = slices.Grow(s.buffer, len(s.buffer))
	ended, err = s.fill(in)
	return ended, cmp.Or(err, ctx.Err())
}

// fill reads until the buffer is full or the stream ends.
func (s *scanner) fill(in io.Reader) (ended bool, err error) {
	n, err := io.ReadFull(in, s.buffer[len(s.buffer):cap(s.buffer)])
	s.buffer = s.buffer[:len(s.buffer)+n]
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true, nil
	}
	return false, err
}

// block searches lines that are in UTF-8 or in a legacy encoding.
func (s *scanner) block(block []byte, final bool) {
	s.trail.restart()
	// Most files hold no clue, and then their encoding does not matter.
	if (!s.clues.plain() || s.trail.next(block, 0) < len(block)) && !utf8.Valid(block) {
		block = decode(block)
		s.trail.restart()
	}
	counted := 0
	for from := 0; from < len(block); {
		at := s.trail.next(block, from)
		if at == len(block) {
			break
		}
		start := from + bytes.LastIndexByte(block[from:at], '\n') + 1
		end := len(block)
		if i := bytes.IndexByte(block[at:], '\n'); i >= 0 {
			end = at + i
		}
		line := bytes.TrimSuffix(block[start:end], []byte("\r"))
		if reached, read := s.automaton.run(s.automaton.start, line, true); reached == s.automaton.matched {
			s.passed += bytes.Count(block[counted:start], []byte("\n"))
			counted = start
			s.record(line, read, false)
		}
		from = end + 1
	}
	if !final {
		s.passed += bytes.Count(block[counted:], []byte("\n"))
	}
}

// decode leaves alone what is not text.
func decode(block []byte) []byte {
	if decoded, _, err := text.Decode(block); err == nil {
		return []byte(decoded)
	}
	return block
}

// record notes a line, or a later piece of one, in which a match ends at an offset.
func (s *scanner) record(line []byte, matchEnd int, later bool) {
	if s.count++; len(s.lines) >= s.keep {
		return
	}
	start, cut := 0, ""
	if len(line) > lineWidth && matchEnd > 2*lead {
		start = characterStart(line, matchEnd-lead)
	}
	if start > 0 || later {
		cut = "…"
	}
	excerpt := cut + string(line[start:min(len(line), start+lineWidth+1)])
	s.lines = append(s.lines, Line{s.passed + 1, text.Clip(excerpt, lineWidth)})
}

// characterStart moves an offset back to where a character of UTF-8 starts.
func characterStart(b []byte, offset int) int {
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(b[offset]); back++ {
		offset--
	}
	return offset
}
