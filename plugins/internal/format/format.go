// Package format reads the formats of documents and data that both Outline and
// Verify look into.
package format

import (
	"iter"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// Lines turns offsets into line numbers, in one pass over Text.
type Lines struct {
	Text              string
	counted, newlines int
}

// At returns the line of an offset, from 1. Offsets must not decrease.
func (l *Lines) At(offset int) int {
	offset = min(max(offset, l.counted), len(l.Text))
	l.newlines += strings.Count(l.Text[l.counted:offset], "\n")
	l.counted = offset
	return l.newlines + 1
}

// Markdown parses the blocks of a page, without its front matter.
func Markdown(text string) ast.Node {
	page := []byte(text)
	if strings.HasPrefix(text, "---\n") {
		if end := strings.Index(text, "\n---\n"); end > 0 {
			blank(page[:end+len("\n---")])
		}
	}
	return parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(mdtext.NewReader(page))
}

// HTML yields the tokens of a page as it is written, each with its line.
func HTML(text string) iter.Seq2[html.Token, int] {
	return func(yield func(html.Token, int) bool) {
		tokens, lines := html.NewTokenizer(strings.NewReader(text)), Lines{Text: text}
		tokens.AllowCDATA(true)
		for at := 0; tokens.Next() != html.ErrorToken; {
			line := lines.At(at)
			at += len(tokens.Raw())
			token := tokens.Token()
			if token.Type == html.SelfClosingTagToken && token.Data != "script" {
				tokens.NextIsNotRawText() // such as <title/> in SVG
			}
			if !yield(token, line) {
				return
			}
		}
	}
}

// Attribute returns the value of a tag's attribute, or "".
func Attribute(tag html.Token, name string) string {
	for _, attribute := range tag.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}

// Extras says what a JSON file uses beyond the standard.
type Extras struct {
	// Comment and Comma are the offsets of the first comment and of the first
	// trailing comma, or -1.
	Comment, Comma int
}

// PlainJSON blanks out comments and trailing commas, keeping every offset.
func PlainJSON(text string) (string, Extras) {
	plain, extras := []byte(text), Extras{-1, -1}
	erase := func(from, to int, first *int) {
		blank(plain[from:to])
		if *first < 0 {
			*first = from
		}
	}
	last := 0 // the offset of the last character that counts
	for i := 0; i < len(text); i++ {
		if n := commentLength(text[i:]); n < 0 {
			break
		} else if n > 0 {
			erase(i, i+n, &extras.Comment)
			i += n - 1
			continue
		}
		switch c := text[i]; {
		case c <= ' ':
			continue
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case (c == '}' || c == ']') && text[last] == ',':
			erase(last, last+1, &extras.Comma)
		}
		last = i
	}
	return string(plain), extras
}

// commentLength is 0 if text begins with no comment, and -1 if with one that never ends.
func commentLength(text string) int {
	if strings.HasPrefix(text, "//") {
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	}
	rest, ok := strings.CutPrefix(text, "/*")
	if !ok {
		return 0
	}
	if end := strings.Index(rest, "*/"); end >= 0 {
		return end + len("/**/")
	}
	return -1
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
