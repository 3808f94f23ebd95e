package tokens

import (
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/bulkhead/host/model"
)

// The server here is one whose tokenizer takes three tokens for a Korean or
// Chinese character, as those with small vocabularies do.
func TestTheMeterLearnsEachScript(t *testing.T) {
	code, wide := strings.Repeat("return total(x) ", 100), strings.Repeat("한국어中文", 100)
	cost := map[string]int{code: 650, wide: 1500}
	var meter Meter
	var request model.Request
	counted := 0
	for i, text := range []string{code, wide, code, wide, wide, code} {
		request.Messages = append(request.Messages, model.Message{Text: text})
		counted += cost[text] + perMessage
		if off := meter.Prompt(request) - counted; i >= 2 && max(off, -off) > cost[text]/20 {
			t.Errorf("message %d: the estimate is off by %d", i, off)
		}
		meter.Observe(request, counted)
	}
}

func TestCutKeepsBothEndsWithinTheLimit(t *testing.T) {
	for _, middle := range []string{"line of text\n", "한", "9f3a"} {
		cut := Cut("START "+strings.Repeat(middle, 5000)+" END", 200, Text)
		if Text(cut) > 200 || !utf8.ValidString(cut) || !strings.HasPrefix(cut, "START") || !strings.HasSuffix(cut, "END") || !strings.Contains(cut, "bytes cut") {
			t.Errorf("got %d tokens: %q", Text(cut), cut)
		}
	}
}
