// Package symbol finds what a file declares.
package symbol

import (
	"context"
	"strings"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk/text"
)

// Kind is a class of symbols.
type Kind uint8

// The kinds of symbols.
const (
	Type     Kind = iota // also a module, or a block of methods
	Function             // also a method
	Value                // a constant, a variable, a key
	Label                // free text, such as a heading or a selector
)

// Symbol is a declaration, with those inside it.
type Symbol struct {
	Name string
	// Line is where the name stands, counted from 1.
	Line int
	Kind Kind
	// Minor symbols, such as constants and local functions, are too many for the
	// outline of a folder.
	Minor   bool
	Members []Symbol
}

// Supports reports whether [Find] knows a language.
func Supports(lang language.Language) bool {
	return lang != language.Unknown && lang != language.YAML && lang != language.TOML
}

// Find returns a file's symbols in order. Of a file with syntax errors it
// returns those that can be made out.
func Find(ctx context.Context, doc source.Document) ([]Symbol, error) {
	switch doc.Language {
	case language.Go:
		return inGo(doc.Text), nil
	case language.CSharp:
		return inCSharp(doc.Text), nil
	case language.Shell:
		return inShell(doc.Text)
	case language.Markdown:
		return inMarkdown(doc.Text), nil
	case language.HTML:
		return inHTML(doc.Text), nil
	case language.CSS:
		return inCSS(doc.Text), nil
	case language.JSON:
		return inJSON(doc.Text)
	}
	return inTree(ctx, doc)
}

// Major returns symbols without the minor ones, at any depth.
func Major(symbols []Symbol) (kept []Symbol) {
	for _, s := range symbols {
		if !s.Minor {
			s.Members = Major(s.Members)
			kept = append(kept, s)
		}
	}
	return kept
}

// Count counts symbols and their members.
func Count(symbols []Symbol) int {
	n := len(symbols)
	for _, s := range symbols {
		n += Count(s.Members)
	}
	return n
}

// maxName keeps one heading or selector from filling the outline.
const maxName = 80

// tidy makes free text fit on a part of one line.
func tidy(name string) string {
	return text.Clip(strings.Join(strings.Fields(name), " "), maxName)
}
