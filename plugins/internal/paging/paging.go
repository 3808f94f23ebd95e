// Package paging shows a long text in pieces. The place to go on from rides in the
// text's name, as NAME#from=N, so it costs no argument in the prompt.
package paging

import (
	"fmt"
	"strconv"
	"strings"
)

const mark = "from="

// Piece returns about limit bytes of a text, from the place in fragment or else
// from start. It says what is left out, and that name gets the rest.
func Piece(text, name, fragment string, start, limit int) (string, error) {
	if place, ok := strings.CutPrefix(fragment, mark); ok {
		var err error
		if start, err = strconv.Atoi(place); err != nil || start < 0 || start >= len(text) {
			return "", fmt.Errorf("#%s is not within %s, which has %d bytes", fragment, name, len(text))
		}
	}
	limit = max(limit-len(name)-100, 200)
	end := min(start+limit, len(text))
	if i := strings.LastIndexByte(text[start:end], '\n'); end < len(text) && i > limit/2 {
		end = start + i + 1
	}
	for end < len(text) && text[end]&0xc0 == 0x80 {
		end++
	}
	piece := strings.TrimSpace(strings.ToValidUTF8(text[start:end], ""))
	if start > 0 {
		piece = fmt.Sprintf("[%d bytes come before this.]\n%s", start, piece)
	}
	if end < len(text) {
		piece += fmt.Sprintf("\n[%d more bytes are at %s#%s%d]", len(text)-end, name, mark, end)
	}
	return piece, nil
}
