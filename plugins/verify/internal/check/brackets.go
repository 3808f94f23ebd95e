package check

import (
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/lexer"
	"example.com/bulkhead/plugins/internal/source"
)

// bracket is one that is open. They form a linked stack, so that saving it is free.
type bracket struct {
	lexer.Token
	outer *bracket
	depth int
	// statement is the line on which the statement that holds the bracket begins.
	statement int
}

// conditional is an #if that is open.
type conditional struct {
	lexer.Token
	before *bracket
	// after is how the first live branch left the brackets, once it has ended.
	after *bracket
	ended bool
	// dead is set within "#if 0", where anything may stand.
	dead bool
	// routine is set for an include guard and for the test around extern "C".
	routine bool
}

// balance matches brackets. Of an #if it follows the first branch.
type balance struct {
	open         *bracket
	conditionals []conditional
	dead         int
	// uncertain is set once the preprocessor has a say in which brackets there are.
	uncertain bool
	// suspect is the first bracket whose partner is indented less than it is.
	suspect int
	lines   []string
}

func inBrackets(doc source.Document, tokens []lexer.Token) []Finding {
	b := balance{lines: doc.Lines()}
	findings := b.match(tokens)
	return doubting(b.uncertain, Macros, findings)
}

func (b *balance) match(tokens []lexer.Token) []Finding {
	statement := 1
	for i, t := range tokens {
		if t.First && (i == 0 || among(" ; { } ", tokens[i-1].Text) || b.indentation(t.Line) <= b.indentation(statement)) {
			statement = t.Line
		}
		var findings []Finding
		switch {
		case t.Kind == lexer.Directive:
			findings = b.directive(t, tokens[i+1:])
		case t.Kind == lexer.UnclosedComment:
			return found(t.Line, "the comment is never closed")
		case b.dead > 0:
		case t.Kind == lexer.UnclosedLiteral:
			findings = found(t.Line, "the string is never closed")
		case t.Nesting() > 0:
			b.open = &bracket{Token: t, outer: b.open, depth: b.open.size() + 1, statement: statement}
		case t.Nesting() < 0:
			findings = b.close(t)
		}
		if findings != nil {
			// The error may be in a branch that is never compiled, or be made up for in a later one.
			b.uncertain = b.uncertain || slices.ContainsFunc(b.conditionals, func(c conditional) bool { return !c.routine })
			return findings
		}
	}
	if len(b.conditionals) > 0 {
		return found(b.conditionals[len(b.conditionals)-1].Line, "#if has no #endif")
	}
	if b.open == nil {
		return nil
	}
	if b.suspect > b.open.Line {
		return found(b.suspect, `a "}" is missing; by the indentation, the one for this line`)
	}
	return found(b.open.Line, "%q is never closed", b.open.Text)
}

func (b *bracket) size() int {
	if b == nil {
		return 0
	}
	return b.depth
}

func (b *balance) close(t lexer.Token) []Finding {
	if b.open == nil {
		return found(t.Line, "%q closes nothing", t.Text)
	}
	if !among(" () [] {} ", b.open.Text+t.Text) {
		return found(t.Line, "%q does not match %q of line %d", t.Text, b.open.Text, b.open.Line)
	}
	if b.suspect == 0 && t.First && t.Text == "}" && b.indentation(t.Line) < b.indentation(b.open.statement) {
		b.suspect = b.open.Line
	}
	b.open = b.open.outer
	return nil
}

func (b *balance) indentation(line int) int {
	text := b.lines[line-1]
	return len(text) - len(strings.TrimLeft(text, " \t"))
}

func (b *balance) directive(t lexer.Token, following []lexer.Token) []Finding {
	keyword, rest := t.Keyword()
	switch keyword {
	case "if", "ifdef", "ifndef":
		c := conditional{Token: t, before: b.open, routine: strings.Contains(rest, "__cplusplus") || isGuard(rest, following)}
		if c.dead = hasAnyPrefix(rest, "0", "false"); c.dead {
			b.dead++
		}
		b.conditionals = append(b.conditionals, c)
	case "else", "elif", "elifdef", "elifndef", "endif":
		if len(b.conditionals) == 0 {
			return found(t.Line, "#%s has no #if", keyword)
		}
		b.endBranch(keyword == "endif")
	case "define":
		depth := 0
		for _, part := range lexer.Scan(language.C, "_ "+rest) {
			depth += part.Nesting()
		}
		b.uncertain = b.uncertain || depth != 0
	}
	return nil
}

func isGuard(condition string, following []lexer.Token) bool {
	if len(following) == 0 || following[0].Kind != lexer.Directive {
		return false
	}
	keyword, rest := following[0].Keyword()
	name, _, _ := strings.Cut(strings.ReplaceAll(rest, "\t", " "), " ")
	return keyword == "define" && strings.Contains(condition, name)
}

func (b *balance) endBranch(last bool) {
	c := &b.conditionals[len(b.conditionals)-1]
	b.uncertain = b.uncertain || !c.routine && b.open.size() != c.before.size()
	if c.dead {
		c.dead = false
		b.dead--
	} else if !c.ended {
		c.after, c.ended = b.open, true
	}
	if b.open = c.before; last {
		if c.ended {
			b.open = c.after
		}
		b.conditionals = b.conditionals[:len(b.conditionals)-1]
	}
}
