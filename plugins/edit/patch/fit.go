package patch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// tabWidth only has to be the same everywhere that columns are counted.
	tabWidth = 4
	// widestStep is the most columns that anyone indents by.
	widestStep = 8
)

// fitter rewrites a replacement for a match whose whitespace differs from the
// quotation. Lines that the model did not change stay as the file has them, and
// the others are indented as the file would.
type fitter struct {
	quoted, wanted []string
	diffs          []lcs.Diff
	model, file    style
}

func newFitter(source, quotation, replacement string) fitter {
	// A loose match leaves the end of the line before it alone.
	if first, rest, _ := strings.Cut(quotation, "\n"); isBlank(first) {
		quotation = rest
		if first, rest, _ := strings.Cut(replacement, "\n"); isBlank(first) {
			replacement = rest
		}
	}
	f := fitter{quoted: strings.Split(quotation, "\n"), wanted: strings.Split(replacement, "\n")}
	f.diffs = lcs.DiffLines(f.quoted, f.wanted)
	f.model, f.file = styleOf(quotation, replacement), styleOf(source)
	f.model.step = cmp.Or(f.model.step, f.file.step, tabWidth)
	if f.file.step == 0 {
		f.file = f.model
	}
	return f
}

// fit returns what should stand in place of found.
func (f fitter) fit(found string) string {
	lines := strings.Split(found, "\n")
	twins := pairUp(f.quoted, lines)
	f.model.step = cmp.Or(f.measuredStep(lines, twins), f.model.step)
	var fitted []string
	next := 0
	for _, d := range f.diffs {
		start, end := max(twins[d.Start], next), max(twins[d.End], next)
		if d.Start == d.End {
			end = start
		}
		fitted = append(fitted, lines[next:start]...)
		for i := d.ReplStart; i < d.ReplEnd; i++ {
			near := min(d.Start+i-d.ReplStart, max(d.End-1, 0))
			fitted = append(fitted, f.indent(i, near, lines, twins))
		}
		next = end
	}
	return strings.Join(append(fitted, lines[next:]...), "\n")
}

// pairUp gives the index in lines of each quoted line, and of the end. Lines with
// words pair off in order; a blank one may have no twin, and gets the next index.
func pairUp(quoted, lines []string) []int {
	twins, next := make([]int, 0, len(quoted)+1), 0
	for _, line := range quoted {
		for !isBlank(line) && next < len(lines) && isBlank(lines[next]) {
			next++
		}
		twins = append(twins, next)
		if next < len(lines) && isBlank(line) == isBlank(lines[next]) {
			next++
		}
	}
	return append(twins, len(lines))
}

// measuredStep works out the model's step from quoted lines whose real depths
// differ, which beats any guess. It is zero if there are none.
func (f fitter) measuredStep(lines []string, twins []int) (step int) {
	previous := -1
	for j, line := range f.quoted {
		if isBlank(line) || j == 0 && indentOf(line) == "" {
			continue
		}
		if previous >= 0 {
			quoted := columns(indentOf(line)) - columns(indentOf(f.quoted[previous]))
			actual := columns(indentOf(lines[twins[j]])) - columns(indentOf(lines[twins[previous]]))
			if levels := actual / f.file.step; levels != 0 && actual%f.file.step == 0 && quoted%levels == 0 && quoted/levels > 1 {
				step = min(cmp.Or(step, quoted/levels), quoted/levels)
			}
		}
		previous = j
	}
	return step
}

// indent moves wanted line i from the model's indentation to the file's, going
// by a quoted line near it whose real indentation is known.
func (f fitter) indent(i, near int, lines []string, twins []int) string {
	line := f.wanted[i]
	if isBlank(line) {
		return ""
	}
	indent := indentOf(line)
	guide := f.guide(i, near)
	quoted, actual := indentOf(f.quoted[guide]), indentOf(lines[twins[guide]])
	if shift := columns(indent) - columns(quoted); shift != 0 {
		file := f.file
		if actual != "" && file.tabs != (actual[0] == '\t') {
			file = style{tabs: !file.tabs, step: tabWidth}
		}
		actual = file.render(columns(actual) + shift/f.model.step*file.step + shift%f.model.step)
	}
	return actual + line[len(indent):]
}

// guide picks the quoted line closest to near, preferring one indented like
// wanted line i.
func (f fitter) guide(i, near int) int {
	width, best, least := columns(indentOf(f.wanted[i])), 0, -1
	for j := max(0, near-guideReach); j < min(len(f.quoted), near+guideReach); j++ {
		if isBlank(f.quoted[j]) {
			continue
		}
		cost := max(j-near, near-j)
		if columns(indentOf(f.quoted[j])) != width {
			cost += guideReach
		}
		// Models often start to quote at the first word, so the first line's lack
		// of indentation says little about the others.
		if j == 0 && (i > 0 || width > 0) && indentOf(f.quoted[0]) == "" {
			cost += 2 * guideReach
		}
		if least < 0 || cost < least {
			best, least = j, cost
		}
	}
	return best
}

// guideReach is how many lines away a guide is looked for.
const guideReach = 50

// style is a way to indent. A step of zero means that nothing is indented.
type style struct {
	tabs bool
	step int
}

// styleOf finds the commonest step by which lines go deeper.
func styleOf(texts ...string) style {
	var steps [widestStep + 1]int
	tabs, spaces, shallowest := 0, 0, 0
	for _, s := range texts {
		previous := -1
		for line := range filledLines(s) {
			indent := indentOf(line)
			width := columns(indent)
			// A step of one is the alignment of a block comment.
			if step := max(width-previous, previous-width); previous >= 0 && step > 1 && step <= widestStep {
				steps[step]++
			}
			previous = width
			if strings.HasPrefix(indent, "\t") {
				tabs++
			} else if width > 1 {
				spaces++
				shallowest = min(cmp.Or(shallowest, width), width)
			}
		}
	}
	if tabs > spaces {
		return style{tabs: true, step: tabWidth}
	}
	step := slices.Index(steps[:], slices.Max(steps[:]))
	// A step of eight is nearly always two steps, or a continued line.
	if step = cmp.Or(step, shallowest); step > tabWidth {
		step = tabWidth - step%tabWidth
	}
	return style{step: step}
}

func (s style) render(width int) string {
	width = max(width, 0)
	if s.tabs {
		return strings.Repeat("\t", width/tabWidth) + strings.Repeat(" ", width%tabWidth)
	}
	return strings.Repeat(" ", width)
}

func columns(indent string) int {
	return len([]rune(indent)) + (tabWidth-1)*strings.Count(indent, "\t")
}
