package read

import (
	"fmt"
	"strings"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

// noteRoom is the part of the budget that is kept for the closing notes.
const noteRoom = 600

// listing is a result that takes rows until it is full.
type listing struct {
	strings.Builder
	rowsLeft int
	budget   int
}

func newListing(call *sdk.Call, rows int) *listing {
	return &listing{rowsLeft: rows, budget: call.Budget.Bytes}
}

// room is how long the next row may be.
func (l *listing) room() int { return l.budget - min(noteRoom, l.budget/3) - l.Len() - len("\n") }

// add reports whether the row fitted. Once one has not, none does.
func (l *listing) add(row string) bool {
	row = strings.ToValidUTF8(row, "\uFFFD")
	if l.rowsLeft <= 0 || len(row) > l.room() {
		l.rowsLeft = 0
		return false
	}
	l.rowsLeft--
	l.WriteString(row + "\n")
	return true
}

// addAll returns how many rows fitted.
func (l *listing) addAll(rows []string) (n int) {
	for n < len(rows) && l.add(rows[n]) {
		n++
	}
	return n
}

// result closes the listing with those notes that are not empty.
func (l *listing) result(notes ...string) sdk.Result {
	for _, note := range notes {
		if note != "" {
			l.WriteString("[" + strings.ToValidUTF8(note, "\uFFFD") + "]\n")
		}
	}
	return sdk.Result{Text: text.Clip(strings.TrimSuffix(l.String(), "\n"), l.budget)}
}

// pathRows is how many paths a result may list.
func pathRows(call *sdk.Call) int { return call.Budget.Scale(6, 50, 1000) }

// within lowers rows to the model's limit, if it gave one.
func within(rows, limit int) int {
	if limit > 0 {
		return min(rows, limit)
	}
	return rows
}

// byteSize says "120 bytes" or "1.5 MB".
func byteSize(n int64) string {
	if n < 1000 {
		return plural.Of(int(n), "byte")
	}
	size, units := float64(n)/1000, "kMGT"
	for ; size >= 1000 && len(units) > 1; units = units[1:] {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}
