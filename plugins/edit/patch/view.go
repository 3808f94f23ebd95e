package patch

import (
	"cmp"
	"slices"
	"strings"

	"example.com/bulkhead/sdk/text"
)

// view is a source whose lines all end in a line feed, with the way back.
type view struct {
	text string
	// pairs holds the offsets in text of the line feeds that followed a
	// carriage return.
	pairs []int
	// newline is the source's usual line end.
	newline string
}

func newView(source string) view {
	v := view{newline: cmp.Or(text.Newline(source), "\n")}
	if v.newline == "\r" {
		v.text = strings.ReplaceAll(source, "\r", "\n")
		return v
	}
	v.text = strings.ReplaceAll(source, "\r\n", "\n")
	if len(v.text) == len(source) {
		return v
	}
	v.pairs = make([]int, 0, len(source)-len(v.text))
	end := 0
	for line := range strings.Lines(source) {
		if end += len(line); strings.HasSuffix(line, "\r\n") {
			end--
			v.pairs = append(v.pairs, end-1)
		}
	}
	return v
}

// change turns a replacement in the view into one in the source. New lines end
// as the line does on which they are put.
func (v view) change(start, end int, replacement string) text.Change {
	if strings.Contains(replacement, "\n") {
		replacement = strings.ReplaceAll(replacement, "\n", v.newlineAt(start))
	}
	before, _ := slices.BinarySearch(v.pairs, start)
	through, _ := slices.BinarySearch(v.pairs, end)
	return text.Change{Start: start + before, End: end + through, Text: replacement}
}

func (v view) newlineAt(offset int) string {
	if len(v.pairs) == 0 {
		return v.newline
	}
	ahead := strings.IndexByte(v.text[offset:], '\n')
	if ahead < 0 {
		return v.newline
	}
	if _, paired := slices.BinarySearch(v.pairs, offset+ahead); paired {
		return "\r\n"
	}
	return "\n"
}
