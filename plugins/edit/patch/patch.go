// Package patch finds the text that a model quoted and works out the smallest
// changes that replace it. It forgives whitespace, never content.
package patch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/bulkhead/sdk/text"
)

const (
	// maxMatches bounds the memory of one replacement.
	maxMatches = 200_000
	// linesListed is how many line numbers a message gives.
	linesListed = 8
)

// Result is a replacement that is ready to apply.
type Result struct {
	Changes []text.Change
	// Lines has the line on which each match starts.
	Lines []int
	// Loose is set if the quotation's whitespace differed from the file's.
	Loose bool
}

// String says where the replacement was made: "at line 3".
func (r Result) String() string {
	where := fmt.Sprintf("at line %d", r.Lines[0])
	if len(r.Lines) > 1 {
		where = fmt.Sprintf("in %d places, at lines %s", len(r.Lines), list(r.Lines))
	}
	if r.Loose {
		where += ", keeping the file's whitespace"
	}
	return where
}

// span is a range of bytes.
type span struct{ start, end int }

// Replace returns the changes to source that turn the quotation into the
// replacement: at its one match, or at all. Errors are written for the model.
func Replace(source, quotation, replacement string, all bool) (Result, error) {
	v := newView(source)
	quotation, replacement = strings.ReplaceAll(quotation, "\r\n", "\n"), strings.ReplaceAll(replacement, "\r\n", "\n")
	switch quotation {
	case "":
		return Result{}, errors.New("old_string is empty; quote the text to replace, or use Append or Write")
	case replacement:
		if matches, _ := find(v.text, quotation, true); len(matches) == 0 {
			return Result{}, miss(v.text, quotation, replacement)
		}
		return Result{}, errors.New("old_string and new_string are the same; put the changed text in new_string")
	}
	matches, loose := find(v.text, quotation, all)
	if bare, numbered := stripNumbers(quotation); numbered && len(matches) == 0 {
		quotation, replacement = bare, stripAnyNumbers(replacement, quotation)
		// Numbered lines are whole lines, so a table's own first column is never forgiven.
		matches, loose = findLoose(v.text, "\n"+quotation, all), true
	}
	result := Result{Lines: lineNumbers(v.text, matches), Loose: loose}
	switch {
	case len(matches) == 0:
		return Result{}, miss(v.text, quotation, replacement)
	case len(matches) > maxMatches:
		return Result{}, fmt.Errorf("old_string matches more than %d times; use a shell command", maxMatches)
	case len(matches) > 1 && !all:
		return Result{}, ambiguity(v.text, matches, result.Lines)
	}
	fit := func(string) string { return replacement }
	if loose {
		fit = newFitter(v.text, quotation, replacement).fit
	}
	var err error
	result.Changes, err = v.changes(matches, fit)
	return result, err
}

// changes narrows each match down to the characters that differ.
func (v view) changes(matches []span, fit func(found string) string) ([]text.Change, error) {
	var changes []text.Change
	known := map[string][]udiff.Edit{}
	for _, match := range matches {
		found := v.text[match.start:match.end]
		edits, seen := known[found]
		if !seen {
			fitted := fit(found)
			if err := CheckOmission(found, fitted); err != nil {
				return nil, err
			}
			edits = udiff.Strings(found, fitted)
			known[found] = edits
		}
		for _, e := range edits {
			changes = append(changes, v.change(match.start+e.Start, match.start+e.End, e.New))
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("this changes nothing; to change whitespace alone, quote the file's whitespace exactly")
	}
	return changes, nil
}

func lineNumbers(source string, matches []span) []int {
	numbers, line, position := make([]int, len(matches)), 1, 0
	for i, match := range matches {
		line += strings.Count(source[position:match.start], "\n")
		numbers[i], position = line, match.start
	}
	return numbers
}

func list(numbers []int) string {
	var words []string
	for _, n := range numbers[:min(len(numbers), linesListed)] {
		words = append(words, strconv.Itoa(n))
	}
	if len(numbers) > linesListed {
		words = append(words, "…")
	}
	return strings.Join(words, ", ")
}
