package process

import (
	"bytes"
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
	// longestWord is how far a cut moves to fall on white space. Half of a key would
	// not be recognised, and so not masked.
	longestWord = 512
	whiteSpace  = " \t\r\n"
)

// Output holds the start and the end of a stream in bounded memory. It is safe
// for concurrent use.
type Output struct {
	mu    sync.Mutex
	total int64
	head  []byte
	// ring holds byte n of the stream at n modulo KeptOutput.
	ring     []byte
	finished bool

	spillDir func() (string, error)
	spill    *os.File
	spilled  int64
}

// Piece is a stretch of output.
type Piece struct {
	Data []byte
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
	o.head = append(o.head, data[:min(len(data), keptHead-len(o.head))]...)
	grow := min(len(data), KeptOutput-len(o.ring))
	o.ring = append(o.ring, data[:grow]...)
	o.total += int64(grow)
	for rest := data[grow:]; len(rest) > 0; {
		n := copy(o.ring[o.total%KeptOutput:], rest)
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
	from := max(cursor, o.total-int64(len(o.ring)))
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
	next = from + int64(len(data))
	return Piece{Data: data, Dropped: from - cursor, Next: next, Left: o.total - next}
}

// Ends returns all of the output as head if it fits in limit bytes. Otherwise
// it returns the start, the end and the count of bytes between them.
func (o *Output) Ends(limit int) (head, tail []byte, omitted int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	limit = min(max(limit, 0), KeptOutput)
	if o.total <= int64(limit) {
		return o.stretch(0, o.total), nil, 0
	}
	// Errors and summaries come last, so the end gets the larger share.
	head = toWord(slices.Clone(o.head[:min(limit/3, len(o.head))]))
	size := int64(limit - len(head))
	tail = fromWord(o.stretch(o.total-size, size))
	return head, tail, o.total - int64(len(head)+len(tail))
}

// Text is Ends as one text, with a line in the gap that says how much is
// missing and where to find it.
func (o *Output) Text(limit int) string {
	head, tail, omitted := o.Ends(limit)
	if omitted == 0 {
		return string(head)
	}
	where := ""
	if path, size := o.Spill(); size == o.Len() {
		where = "; all of it is in " + path
	} else if size > 0 {
		where = fmt.Sprintf("; the first %d are in %s", size, path)
	}
	return fmt.Sprintf("%s\n[%d bytes left out%s]\n%s", head, omitted, where, tail)
}

// Spill names a file in the private temporary folder that holds the first size
// bytes of a foreground command's output. Size is 0 if there is none.
func (o *Output) Spill() (path string, size int64) {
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
	n := copy(data, o.ring[from%KeptOutput:])
	copy(data[n:], o.ring)
	return data
}

// toWord drops a last word that a cut may have split.
func toWord(data []byte) []byte {
	if i := bytes.LastIndexAny(data, whiteSpace); i >= 0 && len(data)-i <= longestWord {
		return data[:i+1]
	}
	return trimPartialEnd(data)
}

// fromWord drops a first word that a cut may have split.
func fromWord(data []byte) []byte {
	if i := bytes.IndexAny(data, whiteSpace); i >= 0 && i < min(longestWord, len(data)-1) {
		return data[i+1:]
	}
	return trimPartialStart(data)
}

// trimPartialEnd drops a character that a cut has split.
func trimPartialEnd(data []byte) []byte {
	for i := len(data) - 1; i >= 0 && i > len(data)-utf8.UTFMax; i-- {
		if !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}

func trimPartialStart(data []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	return data
}
