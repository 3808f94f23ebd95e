// Package check finds syntax errors, and tells proof from suspicion.
package check

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/lexer"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk"
)

// Doubt is why a file may be valid in spite of a finding.
type Doubt string

// The doubts.
const (
	Template  Doubt = "looks like a template"
	Macros    Doubt = "may be valid: the parser knows no macros and not all syntax"
	Dialect   Doubt = "may be valid in a newer version or a dialect"
	Annotated Doubt = "not plain JavaScript; valid only if the project uses Flow or the like"
	Tolerated Doubt = "some tools allow this"
	Fragment  Doubt = "may be valid: this is only part of a page"
)

// Finding is something that is, or may be, wrong with a file.
type Finding struct {
	// Line counts from 1.
	Line    int
	Message string
	// Doubt is empty if the finding proves the file broken.
	Doubt Doubt
}

// Proven reports whether the finding leaves no doubt.
func (f Finding) Proven() bool { return f.Doubt == "" }

func found(line int, format string, a ...any) []Finding {
	return []Finding{{Line: max(1, line), Message: fmt.Sprintf(format, a...)}}
}

// doubting casts a doubt on findings if it applies.
func doubting(applies bool, doubt Doubt, findings []Finding) []Finding {
	for i := range findings {
		if applies {
			findings[i].Doubt = doubt
		}
	}
	return findings
}

// Document checks a file. An error is the reason that it could not.
func Document(ctx context.Context, call *sdk.Call, doc source.Document) ([]Finding, error) {
	findings, err := byLanguage(ctx, call, doc)
	if len(findings) == 0 {
		return nil, err
	}
	// This is how the parsers of Go, JSON and YAML say that they met a limit of their own.
	if strings.Contains(findings[0].Message, "exceeded max") {
		return nil, source.ErrTooDeep
	}
	// Some parsers put the end of the text on a line of its own.
	last := lineAt(doc.Text, len(doc.Text))
	for i := range findings {
		findings[i].Line = min(findings[i].Line, last)
	}
	return doubting(isTemplate(doc, findings[0].Line), Template, findings), nil
}

func byLanguage(ctx context.Context, call *sdk.Call, doc source.Document) ([]Finding, error) {
	switch doc.Language {
	case language.Go:
		return inGo(doc.Text), nil
	case language.JavaScript, language.TypeScript, language.TSX:
		findings := inScript(doc)
		if findings != nil && doc.Language == language.JavaScript && dialect().MatchString(doc.Text) {
			return nil, errors.New("a dialect such as Flow")
		}
		return findings, nil
	case language.CSS:
		return inCSS(doc.Text), nil
	case language.Shell:
		return inShell(doc.Text), nil
	case language.Markdown:
		return inMarkdown(doc.Text), nil
	case language.HTML:
		return inHTML(call, doc)
	case language.JSON:
		return inJSON(doc)
	case language.YAML:
		return inYAML(doc.Text), nil
	case language.TOML:
		return inTOML(doc.Text), nil
	}
	return byTokensAndGrammar(ctx, doc)
}

var errTemplate = errors.New(string(Template))

var (
	// directive is a template's own line, such as {% if x %} or {{- range .Items }}.
	directive = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(\{%[-+]? *\w+.*%\}|<%.*%>|<\?php|\{\{[-~]? *([#/]\w|(if|range|with|define|end|include|template)\b).*\}\}|#(if|foreach) ?\(\$)`)
	})
	// placeholder is a value to be filled in, such as {{ name }}, <%= name %> or @NAME@.
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[^$=])\{\{[-~]? *[.$]?[A-Za-z_][\w.]*( [^{}]*|[|(\[][^{}]*)?\}\}|\{%.*%\}|<%.*%>|<\?(php|=)|@[A-Z][A-Z_\d]+@`)
	})
	// variable is one that a shell or a build tool fills in.
	variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s:=\[,])\$\{\w[^{}"]*\}`) })
)

// isTemplate reports whether the markup of a template may explain a finding at a
// line. A program that merely holds a template in a string is not one.
func isTemplate(doc source.Document, line int) bool {
	lines := doc.Lines()
	at := lines[line-1]
	if placeholder().MatchString(at) || directive().MatchString(at) {
		return true
	}
	switch doc.Language {
	case language.Go, language.JavaScript, language.TypeScript, language.TSX, language.HTML, language.Markdown:
		return false
	case language.Shell:
		return directive().MatchString(doc.Text)
	case language.YAML, language.CSS:
		// These parsers notice markup late, so it counts wherever it is.
		return placeholder().MatchString(doc.Text) || directive().MatchString(doc.Text)
	case language.JSON, language.TOML:
		return variable().MatchString(at)
	}
	return doc.Language != language.Kotlin && variable().MatchString(at) ||
		slices.ContainsFunc(lexer.Scan(doc.Language, doc.Text), func(t lexer.Token) bool {
			return t.First && t.Kind == lexer.Mark && directive().MatchString(lines[t.Line-1])
		})
}

// among reports whether word is in a list that has a space on both sides of each entry.
func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
