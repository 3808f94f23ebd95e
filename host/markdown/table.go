package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/parser"

	"example.com/bulkhead/host/style"
)

// cellGrammar has no blocks, so that a cell such as "- 1" stays as it is.
var cellGrammar = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(ranked(parser.NewParagraphParser())...), inlines())
})

// table renders lines that begin with a bar. Goldmark's tables would drop the cells
// that the heading lacks, and their package has a costly init.
func table(lines []string, width int) []string {
	if len(lines) < 2 || strings.Trim(lines[1], "|-: ") != "" {
		return style.Fold("", style.Plain.Paint(strings.Join(lines, "\n")), width)
	}
	rows := [][]string{cells(lines[0], style.Bold)}
	for _, line := range lines[2:] {
		rows = append(rows, cells(line, style.Plain))
	}
	return style.Table(rows, width)
}

func cells(row string, outer style.Style) (painted []string) {
	const escaped = "\n" // No row holds one.
	row = strings.ReplaceAll(row[1:], `\|`, escaped)
	for cell := range strings.SplitSeq(strings.TrimSuffix(row, "|"), "|") {
		src := source(strings.TrimSpace(strings.ReplaceAll(cell, escaped, "|")))
		if paragraph := src.parse(cellGrammar()); paragraph != nil {
			painted = append(painted, src.inline(paragraph, outer))
		} else {
			painted = append(painted, outer.Paint(string(src)))
		}
	}
	return painted
}
