package process

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

// Whatever the sizes of writes and reads, a reader gets the stream in order, in
// whole characters, and is told exactly what it missed.
func TestReadAccountsForEveryByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	stream := []byte(strings.Repeat("a한글é\n😀", 200_000))
	var o Output
	var written, cursor int64
	for cursor < int64(len(stream)) {
		size := min(random.Int64N(KeptOutput/2), int64(len(stream))-written)
		_, _ = o.Write(stream[written : written+size])
		written += size
		p := o.Read(cursor, random.IntN(KeptOutput/4))
		if !bytes.Equal(p.Data, stream[cursor+p.Dropped:p.Next]) || !utf8.Valid(p.Data) || p.Left != written-p.Next {
			t.Fatalf("at %d of %d: dropped %d, next %d, left %d", cursor, written, p.Dropped, p.Next, p.Left)
		}
		cursor = p.Next
	}
	if len(o.ring) != KeptOutput || len(o.head) != keptHead {
		t.Errorf("holds %d and %d bytes", len(o.head), len(o.ring))
	}
}

func TestTextKeepsBothEndsAndSpills(t *testing.T) {
	for _, size := range []int{10, 5000, 2 * KeptOutput} {
		o := Output{spillDir: func() (string, error) { return t.TempDir(), nil }}
		stream := "start" + strings.Repeat("é", size) + "end"
		for piece := range strings.SplitAfterSeq(stream, "start") {
			_, _ = o.Write([]byte(piece))
		}
		o.finish()
		text := o.Text(101)
		if size == 10 && text != stream || !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "end") || !utf8.ValidString(text) {
			t.Errorf("%d: %s", size, text)
		}
		if path, _ := o.Spill(); size > 10 {
			if kept, _ := os.ReadFile(path); string(kept) != stream || !strings.Contains(text, "all of it is in "+path) {
				t.Errorf("%d: spilled %d bytes: %s", size, len(kept), text)
			}
		}
	}
}
