package symbol

import (
	"slices"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/lexer"
)

// csharp reads declarations from tokens. Outside the bodies of methods C# is
// regular enough for that: each member is a head, ended by '{', '=' or ';'.
type csharp struct{ tokens []lexer.Token }

func inCSharp(text string) []Symbol {
	tokens := lexer.Scan(language.CSharp, text)
	c := csharp{slices.DeleteFunc(tokens, func(t lexer.Token) bool { return t.Kind == lexer.Directive })}
	var symbols []Symbol
	for len(c.tokens) > 0 {
		symbols = append(symbols, c.members(false, 0)...)
	}
	return symbols
}

// members reads up to the brace that closes the current block.
func (c *csharp) members(inType bool, depth int) (symbols []Symbol) {
	for {
		head, end := c.until("{", "=", ";", "}")
		symbol, isNamespace := classify(head)
		switch {
		case end == "" || end == "}":
			return symbols
		case depth > maxDepth:
		case end == "{" && isNamespace:
			symbols = append(symbols, c.members(false, depth+1)...)
		case end == "{" && symbol.Kind == Type && !slices.ContainsFunc(head, func(t lexer.Token) bool { return t.Text == "enum" }):
			symbol.Members = c.members(true, depth+1)
		case end == "{":
			c.until("}")
		case end == "=":
			c.until(";")
		}
		// Outside a type, what looks like a method is a call unless it has a body.
		if symbol.Name != "" && (inType || symbol.Kind == Type || symbol.Kind == Function && end == "{") {
			symbols = append(symbols, symbol)
		}
	}
}

// until reads past the first of ends that is outside brackets. It returns the
// tokens before it, with a bracketed group shrunk to its opening bracket.
func (c *csharp) until(ends ...string) (head []lexer.Token, end string) {
	for depth := 0; len(c.tokens) > 0; {
		token := c.tokens[0]
		c.tokens = c.tokens[1:]
		if depth == 0 && slices.Contains(ends, token.Text) && !inOperator(head) {
			return head, token.Text
		}
		if depth == 0 {
			head = append(head, token)
		}
		depth = max(0, depth+token.Nesting())
	}
	return head, ""
}

// inOperator reports whether head ends partway through the likes of "operator ==".
func inOperator(head []lexer.Token) bool {
	for _, token := range slices.Backward(head[max(0, len(head)-4):]) {
		if token.Kind != lexer.Mark || token.Text == "(" {
			return token.Text == "operator"
		}
	}
	return false
}

func classify(head []lexer.Token) (symbol Symbol, isNamespace bool) {
	symbol = Symbol{Kind: Value, Minor: true}
	isType, isDelegate, angles := false, false, 0
	for i, token := range head {
		switch token.Text {
		case "namespace":
			return Symbol{Kind: Value}, true
		case "class", "struct", "interface", "enum", "record":
			isType = true
		case "delegate":
			isDelegate = true
		case "operator":
			return Symbol{Name: token.Text, Line: token.Line, Kind: Function}, false
		case "<":
			angles++
		case ">":
			angles--
		case "(":
			// Brackets after a modifier or inside <> are a tuple type.
			if i == 0 || angles > 0 || symbol.Name == "" || isModifier(symbol.Name) {
				continue
			}
			symbol.Kind, symbol.Minor = Function, false
			if isDelegate {
				symbol.Kind = Type
			}
			return symbol, false
		default:
			if token.Kind == lexer.Word && isType {
				return Symbol{Name: token.Text, Line: token.Line}, false
			}
			if token.Kind == lexer.Word && angles == 0 {
				symbol.Name, symbol.Line = token.Text, token.Line
			}
		}
	}
	return symbol, false
}

func isModifier(word string) bool {
	switch word {
	case "public", "private", "protected", "internal", "static", "virtual", "override", "abstract", "sealed", "async",
		"readonly", "unsafe", "extern", "partial", "new", "if", "for", "foreach", "while", "switch", "using", "catch", "lock":
		return true
	}
	return false
}
