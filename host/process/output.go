package process

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	// KeptOutput is how many of a process's latest bytes can be read back.
	KeptOutput = 256 << 10
	// MaxSpill caps the file that holds a foreground command's long output.
	MaxSpill = 16 << 20

	keptHead = 32 << 10
	// margin is how much is kept on each side of a piece. It holds a private key.
	margin   = 8 << 10
	ringSize = KeptOutput + margin
)

// Output holds the start and the end of a stream in bounded memory. It is safe
// for concurrent use.
type Output struct {
	mu    sync.Mutex
	total int64
	head  []byte
	// ring holds byte n of the stream at n modulo ringSize.
	ring     []byte
	finished bool

	spillDir func() (string, error)
	spill    *os.File
	spilled  int64
}

// Piece is a stretch of output.
type Piece struct {
	Data []byte
	// Before and After are what lies next to Data, and Growing says that more may yet
	// follow After. Without them, a secret that a cut has split would not be recognised.
	Before, After []byte
	Growing       bool
	// Dropped counts the bytes between the cursor and Data that are no longer kept.
	Dropped int64
	// Next is the cursor for the following piece, and Left what waits there.
	Next, Left int64
}

// Write never fails.
func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total+int64(len(data)) > KeptOutput {
		o.startSpill()
	}
	o.writeSpill(data)
	o.head = append(o.head, data[:min(len(data), keptHead+margin-len(o.head))]...)
	grow := min(len(data), ringSize-len(o.ring))
	o.ring = append(o.ring, data[:grow]...)
	o.total += int64(grow)
	for rest := data[grow:]; len(rest) > 0; {
		n := copy(o.ring[o.total%ringSize:], rest)
		o.total += int64(n)
		rest = rest[n:]
	}
	return len(data), nil
}

// Len counts every byte written, kept or not.
func (o *Output) Len() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total
}

// Read returns up to limit bytes from cursor on. The first cursor is 0.
func (o *Output) Read(cursor int64, limit int) Piece {
	o.mu.Lock()
	defer o.mu.Unlock()
	cursor = min(max(cursor, 0), o.total)
	from := max(cursor, o.total-KeptOutput)
	data := o.stretch(from, min(int64(max(limit, utf8.UTFMax)), o.total-from))
	next := from + int64(len(data))
	if from > cursor {
		data = fromWord(data)
		from = next - int64(len(data))
	}
	if next < o.total {
		data = toWord(data)
	} else if !o.finished {
		data = trimPartialEnd(data)
	}
	piece := o.surround(from, data)
	piece.Dropped = from - cursor
	return piece
}

// surround makes a piece of data, which the ring holds at from.
func (o *Output) surround(from int64, data []byte) Piece {
	next := from + int64(len(data))
	before, after := min(from, margin), min(o.total-next, margin)
	return Piece{
		Data: data, Next: next, Left: o.total - next,
		Before: trimPartialStart(o.stretch(from-before, before)), After: trimPartialEnd(o.stretch(next, after)),
		Growing: !o.finished && next+after == o.total,
	}
}

// ends returns all of the output as head if it fits in limit bytes. Otherwise it
// returns the start and the end, whose Dropped counts the bytes between them.
func (o *Output) ends(limit int) (head, tail Piece) {
	o.mu.Lock()
	defer o.mu.Unlock()
	limit = min(max(limit, 0), KeptOutput)
	if o.total <= int64(limit) {
		return o.surround(0, o.stretch(0, o.total)), Piece{}
	}
	// Errors and summaries come last, so the end gets the larger share.
	head.Data = toWord(slices.Clone(o.head[:min(limit/3, keptHead)]))
	rest := o.head[len(head.Data):]
	head.After = trimPartialEnd(slices.Clone(rest[:min(len(rest), margin)]))
	size := int64(limit - len(head.Data))
	last := fromWord(o.stretch(o.total-size, size))
	tail = o.surround(o.total-int64(len(last)), last)
	tail.Dropped = o.total - int64(len(head.Data)+len(last))
	return head, tail
}

// Text is Render with the bytes as they are.
func (o *Output) Text(limit int) string {
	return o.Render(limit, func(p Piece) string { return string(p.Data) })
}

// Render passes the output through show. Of more than limit bytes it keeps the start
// and the end, with a line between them that says how much is missing and where to find it.
func (o *Output) Render(limit int, show func(Piece) string) string {
	head, tail := o.ends(limit)
	if tail.Dropped == 0 {
		return show(head)
	}
	where := ""
	if path, size := o.spillFile(); size == o.Len() {
		where = "; all of it is in " + path
	} else if size > 0 {
		where = fmt.Sprintf("; the first %d are in %s", size, path)
	}
	return fmt.Sprintf("%s\n[%d bytes left out%s]\n%s", show(head), tail.Dropped, where, show(tail))
}

// spillFile names a file in the private temporary folder that holds the first size
// bytes of a foreground command's output. Size is 0 if there is none.
func (o *Output) spillFile() (path string, size int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.startSpill()
	if o.spill == nil {
		return "", 0
	}
	if o.finished {
		o.spill.Close()
	}
	return o.spill.Name(), o.spilled
}

// startSpill tries once, before the ring first wraps. The file is a
// convenience, so a full disk only means that none is offered.
func (o *Output) startSpill() {
	if o.spillDir == nil {
		return
	}
	dir, err := o.spillDir()
	o.spillDir = nil
	if err == nil {
		o.spill, _ = os.CreateTemp(dir, "output-*.txt")
		o.writeSpill(o.ring)
	}
}

func (o *Output) writeSpill(data []byte) {
	if o.spill == nil || o.spilled == MaxSpill {
		return
	}
	n, err := o.spill.Write(data[:min(int64(len(data)), MaxSpill-o.spilled)])
	o.spilled += int64(n)
	if err != nil {
		o.spill.Close() // Later writes must not leave a hole.
	}
}

func (o *Output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
	o.spill.Close()
}

func (o *Output) stretch(from, size int64) []byte {
	data := make([]byte, size)
	n := copy(data, o.ring[from%ringSize:])
	copy(data[n:], o.ring)
	return data
}
