package repair

import (
	"bytes"
	"unicode"

	"example.com/bulkhead/host/model"
)

// Only exact repeats count, so rows and lines that differ at all never do.
const (
	leastRepeats = 6
	// proseRun is how many bytes of repeated sentences make a loop.
	proseRun = 3 << 10
	// anyRun is the same for tables, data and code, which may rightly repeat.
	anyRun = 32 << 10
	// lookEvery spaces the looks at the last anyRun bytes, which keeps the work linear.
	lookEvery = 1 << 10
)

// Babble notices a reply that repeats itself. Use a zero Babble for each reply.
type Babble struct {
	text, reasoning, arguments tail
}

// Write takes the next piece of the reply, and reports whether to break it off.
func (b *Babble) Write(d model.Delta) bool {
	if d.Retry != "" {
		*b = Babble{}
	}
	return b.text.loops(d.Text, proseRun) || b.reasoning.loops(d.Reasoning, proseRun) || b.arguments.loops(d.Arguments, anyRun)
}

// tail is the end of a stream.
type tail struct {
	last   []byte
	unseen int
	border []int32
}

// loops adds text, and reports whether the stream now ends in a loop. Repeated
// sentences count from least bytes on.
func (t *tail) loops(text string, least int) bool {
	t.last = append(t.last, text...)
	if t.unseen += len(text); t.unseen < lookEvery {
		return false
	}
	t.last, t.unseen = t.last[max(len(t.last)-anyRun, 0):], 0
	run, period := t.repeat()
	inCode := bytes.Count(t.last, []byte("```"))%2 == 1
	return run >= anyRun || run >= least && !inCode && isProse(t.last[len(t.last)-period:])
}

// repeat finds the longest ending that is one piece over and over. It is the
// Knuth-Morris-Pratt failure function, run backwards.
func (t *tail) repeat() (run, period int) {
	end := len(t.last) - 1
	t.border = append(t.border[:0], 0)
	for i, k := 1, 0; i <= end; i++ {
		for k > 0 && t.last[end-i] != t.last[end-k] {
			k = int(t.border[k-1])
		}
		if t.last[end-i] == t.last[end-k] {
			k++
		}
		t.border = append(t.border, int32(k))
		if length := i + 1; length >= leastRepeats*(length-k) {
			run, period = length, length-k
		}
	}
	return run, period
}

// isProse reports whether text is mostly letters, with none of the marks of tables or code.
func isProse(text []byte) bool {
	letters, all := 0, 0
	for _, r := range string(text) {
		if all++; unicode.IsLetter(r) {
			letters++
		}
	}
	code := len(text) < 200 && bytes.ContainsAny(text, "|;={}<>\t")
	return len(text) >= 4 && 2*letters > all && !code
}
