// Package merge compares and combines versions of a text, line by line.
package merge

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// ThreeWay applies to base both the changes that lead to left and those that
// lead to right. It fails where the two change the same line, or add different
// lines at the same place.
func ThreeWay(base, left, right string) (string, bool) {
	var merged []udiff.Edit
	all := slices.Concat(Edits(base, left), Edits(base, right))
	udiff.SortEdits(all)
	for _, e := range slices.Compact(all) {
		if n := len(merged); n > 0 && collide(merged[n-1], e) {
			return "", false
		}
		merged = append(merged, e)
	}
	text, err := udiff.Apply(base, merged)
	return text, err == nil
}

// collide reports whether b cannot simply follow a.
func collide(a, b udiff.Edit) bool {
	if a.End != b.Start {
		return a.End > b.Start
	}
	bothInsert := a.Start == b.End
	joinsLines := a.New != "" && !strings.HasSuffix(a.New, "\n")
	return bothInsert || joinsLines
}

// Edits returns the changes of whole lines that turn before into after.
func Edits(before, after string) []udiff.Edit {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	offsets := make([]int, len(a)+1)
	for i, line := range a {
		offsets[i+1] = offsets[i] + len(line)
	}
	var edits []udiff.Edit
	for _, h := range hunks(a, b, lcs.Diff{End: len(a), ReplEnd: len(b)}, maxPasses) {
		edits = append(edits, udiff.Edit{Start: offsets[h.Start], End: offsets[h.End], New: strings.Join(b[h.ReplStart:h.ReplEnd], "")})
	}
	return edits
}

// maxPasses allows for some ten thousand changed lines. Past that the rest is
// one large change, which is still right.
const maxPasses = 200

// hunks splits whole into its differences. The library stops after a hundred and
// returns what lies between as one, so that one is split again.
func hunks(a, b []string, whole lcs.Diff, passes int) (out []lcs.Diff) {
	for _, h := range lcs.DiffLines(a[whole.Start:whole.End], b[whole.ReplStart:whole.ReplEnd]) {
		h = lcs.Diff{
			Start: whole.Start + h.Start, End: whole.Start + h.End,
			ReplStart: whole.ReplStart + h.ReplStart, ReplEnd: whole.ReplStart + h.ReplEnd,
		}
		if h == whole || passes == 0 || h.Start == h.End || h.ReplStart == h.ReplEnd {
			out = append(out, h)
		} else {
			out = append(out, hunks(a, b, h, passes-1)...)
		}
	}
	return out
}
