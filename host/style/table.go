package style

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	gutter = 2
	// narrowest is the width below which a column is no longer readable.
	narrowest = 14
)

// Table aligns painted cells. The widest columns wrap to fit; where even that
// fails, each row becomes a paragraph. Nothing is cut.
func Table(rows [][]string, width int) []string {
	widths, fits := columns(rows, width)
	var lines []string
	for _, row := range rows {
		if fits {
			lines = append(lines, aligned(row, widths)...)
		} else {
			cells := slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" })
			lines = append(lines, WrapUnder("", "  ", strings.Join(cells, "  "), width-gutter)...)
		}
	}
	return lines
}

func columns(rows [][]string, width int) (widths []int, fits bool) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(ansi.StringWidth(cell), width))
		}
	}
	total := -gutter
	for _, w := range widths {
		total += w + gutter
	}
	for ; total > width; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < narrowest {
			return nil, false
		}
	}
	return widths, true
}

func aligned(row []string, widths []int) []string {
	var lines []string
	start := 0
	for i, cell := range row {
		for n, piece := range Wrap("", cell, widths[i]) {
			if n == len(lines) {
				lines = append(lines, "")
			}
			if piece != "" {
				lines[n] = Pad(lines[n], start) + piece
			}
		}
		start += widths[i] + gutter
	}
	return lines
}
