package read

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"unicode/utf8"
)

// lineBuffer is large enough that skipping costs few system calls.
const lineBuffer = 256 << 10

// lineReader moves through text of any size, and lines of any length, in bounded
// memory. After a failure it acts as if the text had ended, and err says why.
type lineReader struct {
	ctx context.Context
	in  *bufio.Reader
	err error
}

func newLineReader(ctx context.Context, r io.Reader) *lineReader {
	return &lineReader{ctx: ctx, in: bufio.NewReaderSize(r, lineBuffer)}
}

// peek returns the next n bytes, or as many as there are.
func (r *lineReader) peek(n int) []byte {
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	if r.err != nil {
		return nil
	}
	ahead, err := r.in.Peek(min(n, lineBuffer))
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return ahead
}

// discard drops bytes that peek has returned, which cannot fail.
func (r *lineReader) discard(n int) { _, _ = r.in.Discard(n) }

// buffered returns what is at hand, and reads on only if that is nothing.
func (r *lineReader) buffered() []byte {
	if r.ended() {
		return nil
	}
	return r.peek(r.in.Buffered())
}

func (r *lineReader) ended() bool { return len(r.peek(1)) == 0 }

// nextLine passes the line that peekLine returned whole.
func (r *lineReader) nextLine() { _, _ = r.in.ReadSlice('\n') }

// skipLines passes up to n lines, and returns how many there were.
func (r *lineReader) skipLines(n int) (skipped int) {
	midLine := false
	for skipped < n {
		block := r.buffered()
		if len(block) == 0 {
			break
		}
		if count := bytes.Count(block, []byte("\n")); skipped+count < n {
			skipped += count
		} else {
			end := 0
			for ; skipped < n; skipped++ {
				end += bytes.IndexByte(block[end:], '\n') + 1
			}
			block = block[:end]
		}
		midLine = block[len(block)-1] != '\n'
		r.discard(len(block))
	}
	if midLine {
		skipped++
	}
	return skipped
}

func (r *lineReader) countLines() int { return r.skipLines(math.MaxInt) }

// skipCharacters passes up to n characters of this line, and returns how many
// there were.
func (r *lineReader) skipCharacters(n int) (skipped int) {
	for skipped < n {
		block, end := r.peek(lineBuffer), 0
		for ; end < len(block) && block[end] != '\n' && skipped < n; skipped++ {
			if end > 0 && !utf8.FullRune(block[end:]) {
				break
			}
			_, width := utf8.DecodeRune(block[end:])
			end += width
		}
		if r.discard(end); end == 0 {
			break
		}
	}
	return skipped
}

// peekLine returns the rest of this line without its end. Of a line longer than
// most bytes it returns only a little more than that.
func (r *lineReader) peekLine(most int) (line string, whole bool) {
	most = min(max(most, 0), lineBuffer/2)
	before, _, _ := bytes.Cut(r.peek(most+len("\r\n")), []byte("\n"))
	line = string(bytes.TrimSuffix(before, []byte("\r")))
	return line, len(line) <= most
}
