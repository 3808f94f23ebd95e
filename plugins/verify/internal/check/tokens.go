package check

import (
	"context"
	"errors"
	"slices"

	"example.com/bulkhead/plugins/internal/grammar"
	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/lexer"
	"example.com/bulkhead/plugins/internal/source"
)

// byTokensAndGrammar checks the languages that have no parser here whose word is
// final. Tokens can prove a file broken, and a grammar can find it sound. What
// only the grammar dislikes is a doubt.
func byTokensAndGrammar(ctx context.Context, doc source.Document) ([]Finding, error) {
	tokens := lexer.Scan(doc.Language, doc.Text)
	findings := inBrackets(doc, tokens)
	if findings == nil && doc.Language == language.Python {
		findings = inPythonLines(doc.Text, tokens)
	} else if findings == nil {
		findings = inStatements(doc.Language, tokens)
	}
	if findings != nil {
		return findings, nil
	}
	if doc.Language == language.CSharp {
		return nil, errTokensOnly
	}
	fault, err := grammar.FirstFault(ctx, doc.Language, doc.Text)
	if fault == nil {
		return nil, err
	}
	findings = found(fault.Line, "cannot be parsed here")
	if fault.Missing != "" {
		findings = found(fault.Line, "%q seems to be missing", fault.Missing)
	}
	switch {
	case doc.Language == language.C:
		return doubting(true, Macros, findings), nil
	case fault.Missing == ";" && (doc.Language == language.Java || doc.Language == language.Rust) && endsWithoutSemicolon(tokens, fault.Line):
		return found(fault.Line, `";" is missing`), nil
	}
	return doubting(true, Dialect, findings), nil
}

var errTokensOnly = errors.New("no full parser; brackets and strings are sound")

// endsWithoutSemicolon reports whether a line ends in a value, and the next begins
// a statement or ends the block.
func endsWithoutSemicolon(tokens []lexer.Token, line int) bool {
	next := slices.IndexFunc(tokens, func(t lexer.Token) bool { return t.Line > line })
	if next < 1 || tokens[next-1].Kind == lexer.Mark && !among(" ) ] ? ", tokens[next-1].Text) {
		return false
	}
	return tokens[next].Kind == lexer.Word || tokens[next].Text == "}"
}

// inStatements finds, in a language of braces, what is cut short or is not code at all.
func inStatements(lang language.Language, tokens []lexer.Token) []Finding {
	macro := 0 // the depth within the arguments of what may be a macro, where anything goes
	for i, t := range tokens {
		if t.First && t.Text == "<" && spells(tokens[i:], "<<<<<<<") {
			return found(t.Line, "a merge conflict is not resolved")
		}
		if t.First && spells(tokens[i:], "```") {
			return found(t.Line, "a Markdown fence is not code")
		}
		if macro > 0 || t.Nesting() > 0 && opensMacro(lang, tokens[:i+1]) {
			macro += t.Nesting()
			continue
		}
		if t.Text == "=" && i+1 < len(tokens) && slices.Contains([]string{";", "}", ")"}, tokens[i+1].Text) && !followsOperator(tokens[:i]) {
			return found(t.Line, `a value is missing after "="`)
		}
		if (lang == language.Java || lang == language.CSharp) && t.First && among(" return if for ", t.Text) && endsInValue(tokens[:i]) {
			return found(tokens[i-1].Line, `";" is missing`)
		}
	}
	if lang != language.C && len(tokens) > 0 {
		last := tokens[len(tokens)-1]
		if last.Text == "=" || last.Text == "." || lang != language.Kotlin && lang != language.Rust && last.Kind == lexer.Word {
			return found(last.Line, "the file ends in the middle of a statement")
		}
	}
	return nil
}

// endsInValue reports whether tokens of Java or C# end in an expression, rather
// than in something that a statement may follow, such as "else" or "while (…)".
func endsInValue(tokens []lexer.Token) bool {
	depth := 0
	for i, t := range slices.Backward(tokens) {
		if i == len(tokens)-1 && t.Text != ")" {
			return t.Kind == lexer.Literal || t.Kind == lexer.Word && !among(" else do yield ", t.Text)
		}
		if depth += t.Nesting(); depth == 0 {
			return i > 0 && !among(" if for foreach while using lock fixed ", tokens[i-1].Text)
		}
	}
	return false
}

// spells reports whether tokens begin with these marks.
func spells(tokens []lexer.Token, marks string) bool {
	return len(tokens) >= len(marks) && slices.EqualFunc(tokens[:len(marks)], []byte(marks), func(t lexer.Token, mark byte) bool {
		return t.Kind == lexer.Mark && t.Text[0] == mark
	})
}

// opensMacro looks at the bracket that tokens end in.
func opensMacro(lang language.Language, tokens []lexer.Token) bool {
	if lang == language.C {
		return tokens[len(tokens)-1].Text != "{"
	}
	return lang == language.Rust && slices.ContainsFunc(tokens[max(0, len(tokens)-3):], func(t lexer.Token) bool {
		return t.Text == "!" || t.Text == "#" || t.Text == "macro"
	})
}

// followsOperator reports whether a "=" after tokens is part of a name such as operator<<=.
func followsOperator(tokens []lexer.Token) bool {
	return slices.ContainsFunc(tokens[max(0, len(tokens)-3):], func(t lexer.Token) bool { return t.Text == "operator" })
}
