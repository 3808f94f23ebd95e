package read

import (
	"context"
	"fmt"
	"strconv"
	"unicode/utf8"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

// page is the lines that one call shows.
type page struct {
	*listing
	// first and last are the lines whose ends are shown; last is first-1 if none is.
	first, last int
	// column, if not zero, is where a line that was too long goes on.
	column int
	// detected is set if the whole file decided the encoding.
	detected bool
}

func (s source) show(ctx context.Context, call *sdk.Call, args readArgs) (sdk.Result, error) {
	rows := within(call.Budget.Scale(12, 200, 4000), args.Limit)
	p := &page{listing: newListing(call, rows), first: max(args.Offset, 1), detected: s.hash != nil}
	if args.Offset < 0 {
		p.first = max(1, newLineReader(ctx, s.open()).countLines()+1+args.Offset)
	}
	r := newLineReader(ctx, s.open())
	total := r.skipLines(p.first - 1)
	if r.ended() && r.err == nil {
		if total == 0 {
			return sdk.Textf("[%s is empty.]", s.path), nil
		}
		return sdk.Result{}, fmt.Errorf("offset %d is past the end: %s has %s", p.first, s.path, plural.Of(total, "line"))
	}
	column := 1 + r.skipCharacters(max(args.Column, 1)-1)
	p.fill(r, column)
	more, total := !r.ended(), 0
	if s.hash != nil {
		total = p.last + r.countLines()
	}
	if r.err != nil {
		return sdk.Result{}, fmt.Errorf("%s could not be read: %w", s.path, r.err)
	}
	if s.hash != nil && p.last >= p.first {
		repeated, err := call.Shown(sdk.View{Path: s.path, Hash: s.hash, First: p.first, Last: p.last, Total: total})
		if err != nil {
			return sdk.Result{}, err
		}
		if repeated && column == 1 {
			p.Reset()
			s.note = fmt.Sprintf("Lines %d-%d of %s are unchanged since you read them above.", p.first, p.last, s.path)
		}
	}
	if !more || p.first > 1 {
		s.contents = ""
	}
	return p.result(s.note, p.onward(more, total), s.contents), nil
}

// fill takes whole lines while they fit. Only a line too long for a page of its
// own is cut.
func (p *page) fill(r *lineReader, column int) {
	for p.last = p.first - 1; p.rowsLeft > 0 && !r.ended(); p.last++ {
		number := strconv.Itoa(p.last+1) + "\t"
		room := p.room() - len(number)
		line, whole := r.peekLine(room)
		if whole && !p.detected {
			line = readable(line)
		}
		if whole && p.add(number+line) {
			r.nextLine()
			continue
		}
		if p.Len() == 0 {
			// A stray byte grows to three when it is shown.
			if !utf8.ValidString(text.Prefix(line, room)) {
				room /= 3
			}
			piece := text.Prefix(line, min(room, len(line)-utf8.UTFMax))
			p.rowsLeft, p.column = 1, column+utf8.RuneCountInString(piece)
			p.add(number + piece)
		}
		return
	}
}

// readable is for a huge file whose start looked like UTF-8 and whose line is not.
func readable(line string) string {
	if !utf8.ValidString(line) {
		if decoded, _, err := text.Decode([]byte(line)); err == nil {
			return decoded
		}
	}
	return line
}

// onward says how to go on, if there is more. total is zero if it is not known.
func (p *page) onward(more bool, total int) string {
	var of string
	if total > 0 {
		of = fmt.Sprintf(" of %d", total)
	}
	switch {
	case p.column > 0:
		return fmt.Sprintf("Line %d%s is cut. The rest of it: offset=%d column=%d", p.first, of, p.first, p.column)
	case more:
		return fmt.Sprintf("Lines %d-%d%s. More: offset=%d", p.first, p.last, of, p.last+1)
	}
	return ""
}
