package verify

import (
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/verify/internal/check"
	"example.com/bulkhead/sdk/text"
)

const (
	// perFile is how many findings of one file are shown: later ones often follow from the first.
	perFile    = 3
	maxMessage = 200
	// listRoom is the most that is spent on each kind of news that is not an error.
	listRoom = 1200
)

// report sorts files into broken, checked and not checked.
type report struct {
	broken, checked, unchecked int

	errors, doubts []string
	passed         source.Groups

	scope          string
	absent, footer []string
}

func newReport(outcomes []source.Outcome[[]check.Finding]) *report {
	r := &report{passed: source.Groups{}}
	for _, outcome := range outcomes {
		switch findings := outcome.Value; {
		case outcome.Err != nil:
			r.unchecked++
			r.passed.Add(fmt.Sprintf("Not checked (%v)", outcome.Err), outcome.Path)
		case slices.ContainsFunc(findings, check.Finding.Proven):
			r.broken++
			r.errors = append(r.errors, describe(outcome.Path, findings))
		case len(findings) > 0:
			r.unchecked++
			r.doubts = append(r.doubts, "Not checked: "+describe(outcome.Path, findings[:1]))
		default:
			r.checked++
		}
	}
	return r
}

func describe(path string, findings []check.Finding) string {
	var lines []string
	for _, f := range findings[:min(len(findings), perFile)] {
		line := fmt.Sprintf("%s:%d: %s", source.Name(path), f.Line, text.Clip(strings.Join(strings.Fields(f.Message), " "), maxMessage))
		if !f.Proven() {
			line += " (" + string(f.Doubt) + ")"
		}
		lines = append(lines, line)
	}
	if len(findings) > perFile {
		lines[perFile-1] += fmt.Sprintf(" (and %d more here)", len(findings)-perFile)
	}
	return strings.Join(lines, "\n")
}

func (r *report) text(room int) string {
	head := []string{fmt.Sprintf("%s%d broken, %d checked, %d not checked.", r.scope, r.broken, r.checked, r.unchecked)}
	share := min(listRoom, room/6)
	head = append(head, fit(r.absent, share, "bad path")...)
	tail := slices.Concat(fit(r.doubts, share, "doubtful file"), r.passed.Lines(share), r.footer)
	tail = slices.DeleteFunc(tail, func(line string) bool { return line == "" })
	room -= len(strings.Join(slices.Concat(head, tail), "\n")) + 1
	return strings.Join(slices.Concat(head, fit(r.errors, room, "broken file"), tail), "\n")
}

// fit returns the items that room holds, and counts the rest.
func fit(items []string, room int, noun string) []string {
	rest := func(n int) string { return "And " + plural.Of(n, "more "+noun) + "; give paths to see them." }
	room -= len(rest(len(items))) + 1
	for i, item := range items {
		if room -= len(item) + 1; room < 0 {
			return append(items[:i:i], rest(len(items)-i))
		}
	}
	return items
}
