// Package tokens estimates how much of a window text takes. Every model has its
// own tokenizer and few servers lend theirs, so a [Meter] corrects a rough count
// by what the server reports.
package tokens

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/bulkhead/host/model"
)

// What chat templates and vision encoders typically add.
const (
	perMessage = 5
	perCall    = 12
	perImage   = 1000
)

// count is a rough size, split by script because tokenizers differ far more on
// Korean or Chinese than on ASCII.
type count struct{ narrow, wide float64 }

func (c count) plus(d count) count { return count{c.narrow + d.narrow, c.wide + d.wide} }

type class int

const (
	lower class = iota
	upper
	digit
	space
	symbol
)

// runLength is how many characters of a class usually make one token.
var runLength = [...]int{lower: 10, upper: 4, digit: 3, space: 16, symbol: 4}

func classify(b byte) class {
	switch {
	case 'a' <= b && b <= 'z':
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return digit
	case b <= ' ':
		return space
	}
	return symbol
}

// measure follows how byte-pair tokenizers split text: into runs of one class,
// where a single space or capital joins the word after it.
func measure(text string) count {
	var c count
	for i := 0; i < len(text); {
		if text[i] >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(text[i:])
			c.wide += float64(size) / 3
			i += size
			continue
		}
		start, kind := i, classify(text[i])
		for i < len(text) && text[i] < utf8.RuneSelf && classify(text[i]) == kind {
			i++
		}
		joins := i-start == 1 && i < len(text) &&
			(text[start] == ' ' && classify(text[i]) != digit || (kind == upper || text[start] == '_') && classify(text[i]) == lower)
		if !joins {
			c.narrow += float64((i - start + runLength[kind] - 1) / runLength[kind])
		}
	}
	return c
}

func measureMessages(messages []model.Message) count {
	var c count
	for _, m := range messages {
		c = c.plus(measure(m.Text)).plus(measure(m.Reasoning))
		c.narrow += float64(perMessage + perImage*len(m.Images) + perCall*len(m.Calls))
		for _, call := range m.Calls {
			c = c.plus(measure(call.Arguments))
		}
	}
	return c
}

func measureTools(tools []model.Tool) count {
	var c count
	for _, t := range tools {
		description := ""
		if t.Description != "" {
			description = `"description":"` + t.Description + `",`
		}
		c = c.plus(measure(`{"type":"function","function":{"name":"` + t.Name + `",` + description + `"parameters":` + string(t.Schema) + "}},"))
	}
	return c
}

// Text estimates without calibration, so the same text always has the same size.
func Text(text string) int { return new(Meter).Text(text) }

// Tools estimates tool definitions without calibration.
func Tools(tools ...model.Tool) int { return new(Meter).scale(measureTools(tools)) }

// Cut shortens text to about limit tokens by the given measure. It keeps the
// start and the end, and says in between how much is missing.
func Cut(text string, limit int, size func(string) int) string {
	total := size(text)
	if total <= limit {
		return text
	}
	for keep := len(text) * limit / total; ; keep = keep * 9 / 10 {
		head := strings.ToValidUTF8(text[:keep*2/3], "")
		tail := strings.ToValidUTF8(text[len(text)-keep/3:], "")
		if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
			head = head[:i]
		}
		if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
			tail = tail[i+1:]
		}
		cut := fmt.Sprintf("%s\n[%d bytes cut to fit the window]\n%s", head, len(text)-len(head)-len(tail), tail)
		if keep == 0 || size(cut) <= limit {
			return cut
		}
	}
}
