package read

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/plugins/internal/search"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

// progressEvery is how many files are searched between signs of life.
const progressEvery = 20_000

// findings gathers matches from files that are searched in any order. It counts
// them all, and keeps the text only of those that may come first by path.
type findings struct {
	call *sdk.Call
	rows int

	mu         sync.Mutex
	counts     map[string]int
	lines      map[string][]search.Line
	held       int
	lastShown  string // no path after it can be shown; empty while any can
	searched   int
	binary     int
	unreadable []string
}

func newFindings(call *sdk.Call) *findings {
	return &findings{call: call, rows: call.Budget.Scale(8, 80, 1500), counts: map[string]int{}, lines: map[string][]search.Line{}}
}

func (f *findings) search(ctx context.Context, pattern *search.Pattern, file tree.File) {
	lines, count, err := pattern.File(ctx, file.Abs, f.wanted(file.Path))
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case errors.Is(err, text.ErrBinary):
		f.binary++
		return
	case err != nil:
		f.unreadable = append(f.unreadable, file.Path)
		return
	case count > 0:
		f.counts[file.Path] = count
	}
	if f.searched++; f.searched%progressEvery == 0 {
		f.call.Progress("searched " + plural.Of(f.searched, "file"))
	}
	if len(lines) > 0 {
		f.lines[file.Path] = lines
		if f.held += len(lines); f.held > 3*f.rows {
			f.forgetLate()
		}
	}
}

// wanted is how many lines of a file could be shown.
func (f *findings) wanted(path string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lastShown != "" && path > f.lastShown {
		return 0
	}
	return f.rows
}

func (f *findings) forgetLate() {
	f.held = 0
	for _, path := range slices.Sorted(maps.Keys(f.lines)) {
		if f.held >= f.rows {
			delete(f.lines, path)
			continue
		}
		f.held, f.lastShown = f.held+len(f.lines[path]), path
	}
}

// result gives each path once, with its lines below it.
func (f *findings) result(note string, skipped tree.Skipped) sdk.Result {
	out, unseen := newListing(f.call, f.rows), maps.Clone(f.counts)
	for _, path := range slices.Sorted(maps.Keys(f.lines)) {
		var rows []string
		for _, line := range f.lines[path] {
			rows = append(rows, strconv.Itoa(line.Number)+":"+line.Text)
		}
		rows[0] = path + "\n" + rows[0]
		if unseen[path] -= out.addAll(rows); unseen[path] == 0 {
			delete(unseen, path)
		}
	}
	var summary, binary string
	if len(f.counts) == 0 {
		summary = "No matches in " + plural.Of(f.searched, "file") + "."
	} else if len(unseen) > 0 {
		total := 0
		for _, count := range unseen {
			total += count
		}
		summary = fmt.Sprintf("%d more in %s, most in %s. Narrow the pattern, path or glob.", total, plural.Of(len(unseen), "file"), busiest(unseen))
	}
	if f.binary > 0 {
		binary = plural.Of(f.binary, "binary file") + " not searched."
	}
	skipped.Unreadable = slices.Sorted(slices.Values(append(skipped.Unreadable, f.unreadable...)))
	return out.result(note, summary, skipped.String(), binary)
}
