package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"example.com/bulkhead/host/style"
)

// grammar leaves out HTML and link definitions, which would hide what a model
// wrote, such as List<T>.
var grammar = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(ranked(parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewATXHeadingParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser())...),
		inlines(),
	)
})

func inlines() parser.Option {
	return parser.WithInlineParsers(ranked(parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewEmphasisParser())...)
}

func ranked(parsers ...any) []util.PrioritizedValue {
	values := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i)
	}
	return values
}

// source is the text that a syntax tree points into.
type source []byte

// parse returns the first block, or nil for a text that is empty or too long.
func (s source) parse(with parser.Parser) ast.Node {
	if len(s) > maxLine {
		return nil
	}
	return with.Parse(text.NewReader(s)).FirstChild()
}

// prose renders one line that is neither code nor part of a table.
func prose(line string, width int) []string {
	src := source(strings.TrimSpace(line))
	lead := style.Plain.Paint(line[:indentOf(line)])
	lead = lead[:min(len(lead), width/2)]
	rest := lead
	for node := src.parse(grammar()); node != nil && len(rest) <= width/2+len(quote); node = node.FirstChild() {
		switch n := node.(type) {
		case *ast.List:
			marker, room := "•", 2
			if n.IsOrdered() {
				marker = fmt.Sprintf("%d%c", n.Start, n.Marker)
				room = len(marker) + 1
			}
			lead, rest = lead+style.Dim.Paint(marker)+" ", rest+strings.Repeat(" ", room)
		case *ast.Blockquote:
			lead, rest = lead+quote, rest+quote
		case *ast.ThematicBreak:
			return []string{lead + style.Dim.Paint(strings.Repeat("─", min(width/2, 24)))}
		case *ast.Heading:
			return style.WrapUnder(lead, rest, src.inline(n, style.Bold+style.Blue), width)
		case *ast.Paragraph, *ast.TextBlock:
			return style.WrapUnder(lead, rest, src.inline(n, style.Plain), width)
		}
	}
	return style.Wrap("", style.Plain.Paint(line), width)
}

const quote = "│ "

func (s source) inline(parent ast.Node, outer style.Style) string {
	var painted strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			value := n.Segment.Value(s)
			if !n.IsRaw() {
				value = util.UnescapePunctuations(value)
			}
			painted.WriteString(outer.Paint(string(value)))
		case *ast.CodeSpan:
			painted.WriteString(s.inline(n, outer+style.Cyan))
		case *ast.Emphasis:
			painted.WriteString(s.emphasis(n, outer))
		case *ast.Link:
			painted.WriteString(s.link(n, n.Destination, outer))
		case *ast.Image:
			painted.WriteString(s.link(n, n.Destination, outer))
		}
	}
	return painted.String()
}

// emphasis keeps the marks where they are more likely code: __init__.py, 2*x*y.
func (s source) emphasis(n *ast.Emphasis, outer style.Style) string {
	if first, ok := n.FirstChild().(*ast.Text); ok && first.Segment.Start >= n.Level {
		at := first.Segment.Start - n.Level
		marks := string(s[at:first.Segment.Start])
		if marks == "__" || at > 0 && util.IsAlphaNumeric(s[at-1]) {
			return outer.Paint(marks) + s.inline(n, outer) + outer.Paint(marks)
		}
	}
	if n.Level == 1 {
		return s.inline(n, outer+style.Italic)
	}
	return s.inline(n, outer+style.Bold)
}

// link always shows where it leads.
func (s source) link(n ast.Node, address []byte, outer style.Style) string {
	return s.inline(n, outer+style.Underline) + style.Dim.Paint(" ("+string(address)+")")
}
