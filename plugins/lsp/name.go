package lsp

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/lsp/internal/client"
)

// name is what a call asks about: the word, and what stood before it in Type.word.
type name struct{ word, owner string }

func isWord(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

// parseName takes a name as code and servers write it: T.m, T::m, (*T[E]).m, m(x).
func parseName(written string) (name, error) {
	var kept strings.Builder
	depth := 0
	for _, r := range strings.TrimSpace(written) {
		switch {
		case r == '[' || r == '<' || r == '(' && (depth > 0 || kept.Len() > 0):
			depth++
		case depth > 0 && strings.ContainsRune("]>)", r):
			depth--
		case depth == 0:
			kept.WriteRune(r)
		}
	}
	parts := strings.FieldsFunc(kept.String(), func(r rune) bool { return !isWord(r) && r != ' ' })
	var n name
	for _, part := range parts {
		// Of "func Open" or "impl Shape for Circle", the last word is the name.
		if words := strings.Fields(part); len(words) > 0 {
			n = name{words[len(words)-1], n.word}
		}
	}
	if n.word == "" {
		return n, errors.New("give a name, such as Open or File.Close")
	}
	return n, nil
}

func (n name) String() string { return strings.TrimPrefix(n.owner+"."+n.word, ".") }

// mention is the word, somewhere in a file.
type mention struct {
	client.Location
	doc source.Document
	// owned is set where the name's owner is written before it.
	owned bool
}

// mentions yields each place where the whole word stands.
func (n name) mentions(doc source.Document) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		var at client.Position
		counted := 0
		for from := 0; ; {
			i := strings.Index(doc.Text[from:], n.word)
			if i < 0 {
				return
			}
			start := from + i
			from = start + len(n.word)
			before, _ := utf8.DecodeLastRuneInString(doc.Text[:start])
			after, _ := utf8.DecodeRuneInString(doc.Text[from:])
			if isWord(before) || isWord(after) {
				continue
			}
			at, counted = advance(at, doc.Text[counted:start]), start
			if !yield(mention{client.Location{Path: doc.Abs, Position: at}, doc, n.ownerEnds(doc.Text[:start])}) {
				return
			}
		}
	}
}

func advance(at client.Position, over string) client.Position {
	for _, r := range over {
		if at.Character += utf16.RuneLen(r); r == '\n' {
			at = client.Position{Line: at.Line + 1}
		}
	}
	return at
}

func (n name) ownerEnds(code string) bool {
	return n.owner != "" && slices.ContainsFunc([]string{".", "::", "->"}, func(joint string) bool {
		rest, ok := strings.CutSuffix(code, n.owner+joint)
		last, _ := utf8.DecodeLastRuneInString(rest)
		return ok && !isWord(last)
	})
}

// plain is a document's text with no carriage return, which a server would count as
// the end of a line.
func plain(doc source.Document) string { return strings.ReplaceAll(doc.Text, "\r", " ") }

// lineAt is empty for a line that a server has made up.
func lineAt(lines []string, n int) string {
	if n < 0 || n >= len(lines) {
		return ""
	}
	return strings.TrimSpace(lines[n])
}
