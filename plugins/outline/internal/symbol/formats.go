package symbol

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"github.com/yuin/goldmark/ast"
	"golang.org/x/net/html"
	"mvdan.cc/sh/v3/syntax"

	"example.com/bulkhead/plugins/internal/format"
)

var errUnparsed = errors.New("does not parse")

func inShell(text string) (symbols []Symbol, _ error) {
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, errUnparsed
		}
		syntax.Walk(statement, func(n syntax.Node) bool {
			if f, ok := n.(*syntax.FuncDecl); ok && f.Name != nil {
				symbols = append(symbols, Symbol{Name: f.Name.Value, Line: int(f.Name.Pos().Line()), Kind: Function})
			}
			return true
		})
	}
	return symbols, nil
}

func inMarkdown(text string) (symbols []Symbol) {
	lines := format.Lines{Text: text}
	for block := format.Markdown(text).FirstChild(); block != nil; block = block.NextSibling() {
		if heading, ok := block.(*ast.Heading); ok && heading.Lines().Len() > 0 {
			first := heading.Lines().At(0)
			name := tidy(text[first.Start:first.Stop])
			symbols = append(symbols, Symbol{Name: name, Line: lines.At(first.Start), Kind: Label, Minor: heading.Level > 2})
		}
	}
	return symbols
}

// inHTML finds the title, the headings and the elements that have an id.
func inHTML(text string) (symbols []Symbol) {
	var heading *Symbol
	for token, line := range format.HTML(text) {
		isHeading := token.Data == "title" || len(token.Data) == 2 && token.Data >= "h1" && token.Data <= "h6"
		switch {
		case token.Type == html.TextToken && heading != nil:
			heading.Name = tidy(heading.Name + " " + token.Data)
		case token.Type == html.StartTagToken && isHeading:
			heading = &Symbol{Line: line, Kind: Label}
		case token.Type == html.EndTagToken && isHeading && heading != nil:
			if heading.Name != "" {
				symbols = append(symbols, *heading)
			}
			heading = nil
		}
		if id := format.Attribute(token, "id"); id != "" {
			symbols = append(symbols, Symbol{Name: "#" + tidy(id), Line: line, Kind: Value})
		}
	}
	return symbols
}

// inCSS finds selectors and at-rules. Those inside a block are minor.
func inCSS(text string) (symbols []Symbol) {
	tokens, lines := css.NewLexer(parse.NewInputString(text)), format.Lines{Text: text}
	start, depth := -1, 0
	for at := 0; ; {
		kind, data := tokens.Next()
		switch kind {
		case css.ErrorToken:
			return symbols
		case css.LeftBraceToken:
			if start >= 0 {
				symbols = append(symbols, Symbol{Name: tidy(text[start:at]), Line: lines.At(start), Kind: Label, Minor: depth > 0})
			}
			start, depth = -1, depth+1
		case css.RightBraceToken:
			start, depth = -1, max(0, depth-1)
		case css.SemicolonToken:
			start = -1
		case css.WhitespaceToken, css.CommentToken:
		default:
			if start < 0 {
				start = at
			}
		}
		at += len(data)
	}
}

// inJSON finds the keys of the outermost object.
func inJSON(text string) (symbols []Symbol, _ error) {
	plain, _ := format.PlainJSON(text)
	decoder, lines := json.NewDecoder(strings.NewReader(plain)), format.Lines{Text: text}
	if opener, err := decoder.Token(); err != nil {
		return nil, errUnparsed
	} else if opener != json.Delim('{') {
		return nil, nil
	}
	for decoder.More() {
		key, err := decoder.Token()
		name, _ := key.(string)
		line := lines.At(int(decoder.InputOffset()))
		if err != nil || decoder.Decode(new(json.RawMessage)) != nil {
			return nil, errUnparsed
		}
		symbols = append(symbols, Symbol{Name: tidy(name), Line: line, Kind: Value})
	}
	return symbols, nil
}
