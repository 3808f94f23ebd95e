package process

import (
	"strings"
	"testing"
)

func TestCutsLeaveWordsWhole(t *testing.T) {
	const word = "TOKEN=a-made-up-value"
	var o Output
	_, _ = o.Write([]byte(strings.Repeat(word+"\n", KeptOutput/10)))
	for limit := 100; limit < 200; limit++ {
		head, tail, _ := o.Ends(limit)
		first := o.Read(0, limit)
		for _, part := range [][]byte{head, tail, first.Data, o.Read(first.Next, limit).Data} {
			if len(part) == 0 || strings.ReplaceAll(string(part), word+"\n", "") != "" {
				t.Fatalf("with a limit of %d: %q", limit, part)
			}
		}
	}
}
