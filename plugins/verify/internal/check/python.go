package check

import (
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/lexer"
)

// block is a level of indentation.
type block struct {
	column int
	// keyword is the first word of the block's latest statement.
	keyword string
}

// inPythonLines applies Python's rules for lines and indentation, most of which
// its grammar overlooks. The brackets must be balanced.
func inPythonLines(text string, tokens []lexer.Token) []Finding {
	blocks := []block{{}}
	var previous []lexer.Token
	for _, line := range logicalLines(tokens) {
		first, column := line[0], columnOf(text, line[0])
		opened := len(previous) > 0 && previous[len(previous)-1].Text == ":"
		switch indented := column > blocks[len(blocks)-1].column; {
		case opened && !indented:
			return found(first.Line, "expected an indented block after line %d", previous[0].Line)
		case indented && !opened:
			return found(first.Line, "unexpected indent")
		case indented:
			blocks = append(blocks, block{column: column})
		}
		for column < blocks[len(blocks)-1].column {
			if blocks[len(blocks)-1].keyword == "try" {
				return found(first.Line, "expected except or finally")
			}
			blocks = blocks[:len(blocks)-1]
		}
		current := &blocks[len(blocks)-1]
		if column != current.column {
			return found(first.Line, "the indentation matches no outer block")
		}
		if findings := inPythonStatement(current.keyword, line); findings != nil {
			return findings
		}
		current.keyword, previous = keywordOf(line), line
	}
	unfinished := slices.ContainsFunc(blocks, func(b block) bool { return b.keyword == "try" || b.keyword == "@" })
	if unfinished || len(previous) > 0 && previous[len(previous)-1].Text == ":" {
		return found(previous[len(previous)-1].Line, "the file ends in the middle of a statement")
	}
	return nil
}

// logicalLines keeps of each bracketed group only its two ends.
func logicalLines(tokens []lexer.Token) (lines [][]lexer.Token) {
	depth := 0
	for _, t := range tokens {
		if depth == 0 && t.First {
			lines = append(lines, nil)
		}
		if depth == 0 || depth+t.Nesting() == 0 {
			lines[len(lines)-1] = append(lines[len(lines)-1], t)
		}
		depth += t.Nesting()
	}
	return lines
}

// columnOf measures as Python does, which looks at the line on which a backslash
// began the statement.
func columnOf(text string, t lexer.Token) (column int) {
	before := strings.TrimRight(text[:t.Offset], " \t\f")
	indentation := text[len(before):t.Offset]
	if rest, ok := strings.CutSuffix(before, "\\\n"); ok && strings.TrimSpace(rest[strings.LastIndexByte(rest, '\n')+1:]) == "" {
		if outer := columnOf(text, lexer.Token{Offset: len(rest)}); outer > 0 {
			return outer
		}
	}
	for _, c := range indentation {
		switch c {
		case '\t':
			column += 8 - column%8
		case '\f':
			column = 0
		default:
			column++
		}
	}
	return column
}

func keywordOf(line []lexer.Token) string {
	if line[0].Text == "async" && len(line) > 1 {
		return line[1].Text
	}
	return line[0].Text
}

// inPythonStatement checks a line, given the keyword of the statement before it in its block.
func inPythonStatement(after string, line []lexer.Token) []Finding {
	keyword, first, last := keywordOf(line), line[0], line[len(line)-1]
	follows := map[string]string{"elif": " if elif ", "else": " if elif for while except ", "except": " try except ", "finally": " try except else "}
	switch {
	case first.Kind == lexer.Mark && (spells(line, "```") || !among(" ( [ { @ * + - ~ . ` ", first.Text)):
		return found(first.Line, "a statement cannot begin with %q", first.Text)
	case follows[keyword] != "" && !among(follows[keyword], after):
		return found(first.Line, "%s belongs to no block at this indentation", keyword)
	case after == "try" && keyword != "except" && keyword != "finally":
		return found(first.Line, "expected except or finally")
	case among(" def class if elif else for while try except finally with ", keyword) &&
		!slices.ContainsFunc(line, func(t lexer.Token) bool { return t.Text == ":" }):
		return found(last.Line, `":" is missing`)
	case among(" = + - / % & | ^ < > and or not in is if import ", last.Text):
		return found(last.Line, "the line ends in the middle of an expression")
	}
	return nil
}
