package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/bulkhead/sdk/text"
)

const (
	// linesShown and lineWidth bound the excerpt that a miss shows.
	linesShown = 12
	lineWidth  = 240
	// leastLikeness is the share of letter pairs below which lines are no help.
	leastLikeness = 0.4
	// leastTelling is the length below which text may be in a file by chance.
	leastTelling = 12
	// shortFile is the size in bytes up to which showing a file costs less than a step to read it.
	shortFile = 600
)

// miss explains that the quotation was not found, with the nearest lines or all of a short file.
func miss(source, quotation, replacement string) error {
	message := "old_string was not found."
	if len(replacement) >= leastTelling && !strings.Contains(quotation, replacement) {
		if made := findLoose(source, replacement, true); len(made) == 1 {
			message += fmt.Sprintf(" new_string is already at line %d.", lineNumbers(source, made)[0])
		}
	}
	if len(source) <= shortFile && !isBlank(source) && utf8.ValidString(source) {
		return errors.New(message + " Copy it from the file, which holds:\n" + strings.TrimRight(source, "\n"))
	}
	quoted := slices.Collect(filledLines(quotation))
	start, likeness := nearest(source, quoted)
	if likeness < leastLikeness {
		return errors.New(message + " Nothing is like it; look at the file again.")
	}
	shown := excerpt(source, start, quoted)
	if strings.ContainsRune(shown, '\uFFFD') {
		message += " \uFFFD stands for bytes that are not text; quote around them."
	}
	return errors.New(message + " The nearest lines:" + shown)
}

// ambiguity shows the lines that match. Told only their numbers, a small model sends
// the same call again, or replaces them all.
func ambiguity(source string, matches []span, lines []int) error {
	message := fmt.Sprintf("old_string matches %d times, at lines %s. Send all of the one line that you mean, "+
		"or more lines around it; set replace_all only if every one must change.", len(matches), list(lines))
	for i, match := range matches[:min(len(matches), linesListed)] {
		if i == 0 || lines[i] != lines[i-1] {
			line, _, _ := strings.Cut(source[lineStart(source, match.start):], "\n")
			message += "\n" + row(lines[i], line)
		}
	}
	return errors.New(message)
}

func row(number int, line string) string {
	return fmt.Sprintf("%d\t%s", number, strings.ToValidUTF8(text.Clip(strings.TrimSuffix(line, "\n"), lineWidth), "\uFFFD"))
}

// excerpt shows the lines that face the quoted ones, from just before the first
// that differs if there are too many.
func excerpt(source string, start int, quoted []string) string {
	var rows []string
	number, faced, differs := 1+strings.Count(source[:start], "\n"), 0, -1
	for line := range strings.Lines(source[start:]) {
		if !isBlank(line) {
			if differs < 0 && !strings.Contains(squash(line), strings.TrimSpace(squash(quoted[faced]))) {
				differs = len(rows)
			}
			faced++
		}
		rows = append(rows, "\n"+row(number+len(rows), line))
		if faced == len(quoted) {
			break
		}
	}
	from := max(0, min(differs-2, len(rows)-linesShown))
	return strings.Join(rows[from:min(len(rows), from+linesShown)], "")
}

// nearest slides a window of as many lines as were quoted over source, and
// returns the start of the one that shares most pairs of bytes with them.
func nearest(source string, quoted []string) (start int, likeness float64) {
	if len(quoted) == 0 {
		return 0, 0
	}
	pairs := new(tally)
	for _, line := range quoted {
		pairs.want(line)
	}
	var window []span
	position := 0
	for line := range strings.Lines(source) {
		if position += len(line); isBlank(line) {
			continue
		}
		window = append(window, span{position - len(line), position})
		pairs.count(line, 1)
		if len(window) > len(quoted) {
			pairs.count(source[window[0].start:window[0].end], -1)
			window = window[1:]
		}
		if score := pairs.likeness(); score > likeness {
			start, likeness = window[0].start, score
		}
	}
	return start, likeness
}

// tally compares the pairs of adjacent bytes in a window with those wanted.
type tally struct {
	// lacking is how many more of each pair are wanted than the window has.
	lacking             [1 << 16]int32
	wanted, had, shared int
}

func (t *tally) want(line string) {
	eachPair(line, func(pair uint16) {
		t.lacking[pair]++
		t.wanted++
	})
}

// count adds a line to the window, or with a sign of -1 takes it out.
func (t *tally) count(line string, sign int32) {
	eachPair(line, func(pair uint16) {
		before := t.lacking[pair]
		t.lacking[pair] -= sign
		t.had += int(sign)
		if max(before, t.lacking[pair]) > 0 {
			t.shared += int(sign)
		}
	})
}

// likeness is the Sørensen-Dice coefficient.
func (t *tally) likeness() float64 { return 2 * float64(t.shared) / float64(t.wanted+t.had) }

func eachPair(line string, visit func(uint16)) {
	var pair uint16
	for _, b := range []byte(strings.TrimSpace(line)) {
		pair = pair<<8 | uint16(b)
		visit(pair)
	}
}
