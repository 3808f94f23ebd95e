package search

import (
	"bytes"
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
	// maxLine is the longest line that is matched in one piece.
	maxLine = 32 << 20
	// lineWidth is how much of a matching line is kept, and lead how much of that
	// comes before a match that is far along it.
	lineWidth, lead = 240, 60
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
	// passed is how many lines have ended, and last the latest that matched.
	passed, last int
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
	for !ended && err == nil {
		end := bytes.LastIndexByte(s.buffer, '\n') + 1
		if end == 0 && len(s.buffer) >= maxLine {
			end = len(s.buffer)
		}
		s.block(s.buffer[:end], false)
		s.buffer = append(s.buffer[:0], s.buffer[end:]...)
		s.buffer = slices.Grow(s.buffer, len(s.buffer))
		if ended, err = s.fill(in); err == nil {
			err = ctx.Err()
		}
	}
	if s.passed == 0 && bytes.IndexByte(s.buffer, '\n') < 0 {
		s.block(bytes.ReplaceAll(s.buffer, []byte("\r"), []byte("\n")), true)
	} else {
		s.block(s.buffer, true)
	}
	return err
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
		if decoded, _, err := text.Decode(block); err == nil {
			block = []byte(decoded)
			s.trail.restart()
		}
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
		if line := bytes.TrimSuffix(block[start:end], []byte("\r")); s.automaton.matches(line) {
			s.passed += bytes.Count(block[counted:start], []byte("\n"))
			counted = start
			s.record(line)
		}
		from = end + 1
	}
	if !final {
		s.passed += bytes.Count(block[counted:], []byte("\n"))
	}
}

func (s *scanner) record(line []byte) {
	number := s.passed + 1
	if number == s.last {
		return
	}
	s.last = number
	if s.count++; len(s.lines) < s.keep {
		s.lines = append(s.lines, Line{number, s.excerpt(line)})
	}
}

func (s *scanner) excerpt(line []byte) string {
	var cut string
	if len(line) > lineWidth {
		if match := s.exact.FindIndex(line); match != nil && match[1] > lineWidth-lead && match[0] > lead {
			cut, line = "…", line[len(text.Prefix(string(line[:match[0]]), match[0]-lead)):]
		}
	}
	return text.Clip(cut+string(line[:min(len(line), lineWidth+1)]), lineWidth)
}
