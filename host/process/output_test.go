package process

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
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
		if around := slices.Concat(p.Before, p.Data, p.After); !bytes.HasPrefix(stream[cursor+p.Dropped-int64(len(p.Before)):], around) ||
			p.Dropped > 0 && len(p.Before) < margin-utf8.UTFMax {
			t.Fatalf("at %d: wrong margins of %d and %d bytes", cursor, len(p.Before), len(p.After))
		}
		cursor = p.Next
	}
	if len(o.ring) != ringSize || len(o.head) != keptHead+margin {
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
		if path, _ := o.spillFile(); size > 10 {
			if kept, _ := os.ReadFile(path); string(kept) != stream || !strings.Contains(text, "all of it is in "+path) {
				t.Errorf("%d: spilled %d bytes: %s", size, len(kept), text)
			}
		}
	}
}

func TestCutsLeaveWordsWhole(t *testing.T) {
	const word = "TOKEN=a-made-up-value"
	var o Output
	_, _ = o.Write([]byte(strings.Repeat(word+"\n", KeptOutput/10)))
	for limit := 100; limit < 200; limit++ {
		head, tail := o.ends(limit)
		first := o.Read(0, limit)
		for _, part := range [][]byte{head.Data, tail.Data, first.Data, o.Read(first.Next, limit).Data} {
			if len(part) == 0 || strings.ReplaceAll(string(part), word+"\n", "") != "" {
				t.Fatalf("with a limit of %d: %q", limit, part)
			}
		}
	}
}

func BenchmarkOutput(b *testing.B) {
	chunk := bytes.Repeat([]byte("a line of some program's output\n"), 1024)
	var o Output
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, _ = o.Write(chunk)
	}
}
