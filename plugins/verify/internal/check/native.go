package check

import (
	"cmp"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
	"mvdan.cc/sh/v3/syntax"

	"example.com/bulkhead/plugins/internal/format"
	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
)

func inGo(text string) []Finding {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	// Newer versions of Go than this parser's allow generic methods.
	list = slices.DeleteFunc(list, func(e *scanner.Error) bool { return e.Msg == "method must have no type parameters" })
	if len(list) == 0 {
		return nil
	}
	// By offset, since //line comments change the lines that the parser gives.
	first := slices.MinFunc(list, func(a, b *scanner.Error) int { return a.Pos.Offset - b.Pos.Offset })
	return found(lineAt(text, first.Pos.Offset), "%s", first.Msg)
}

// lineAt puts the end of the text on its last line.
func lineAt(text string, offset int) int {
	return (&format.Lines{Text: text}).At(min(offset, len(text)-1))
}

// dialect matches what marks a script as Flow or as one for Qt or a preprocessor.
var dialect = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)@(no)?flow\b|^import typeof |^(export )?opaque type |^\.(pragma|import) |^# ?(if|ifdef|include|define) `)
})

func inScript(doc source.Document) []Finding {
	loaders := map[language.Language]api.Loader{language.JavaScript: api.LoaderJSX, language.TypeScript: api.LoaderTS, language.TSX: api.LoaderTSX}
	problems := scriptErrors(doc.Text, loaders[doc.Language])
	if strings.Contains(strings.ToLower(path.Base(doc.Path)), ".d.") {
		// esbuild does not know that all in a declaration file is ambient.
		problems = slices.DeleteFunc(problems, func(m api.Message) bool { return !isGrammatical(m) })
	}
	if len(problems) == 0 {
		return nil
	}
	first := problems[0]
	findings := fromEsbuild(first)
	if doc.Language == language.JavaScript && isAnnotation(doc.Text, first.Location) {
		return doubting(true, Annotated, findings)
	}
	certain := isGrammatical(first) || strings.HasSuffix(first.Text, "has already been declared") || hasAnyPrefix(first.Text, "Multiple exports", "The character")
	return doubting(!certain, Dialect, findings)
}

func scriptErrors(text string, loader api.Loader) []api.Message {
	return api.Transform(text, api.TransformOptions{Loader: loader, JSX: api.JSXPreserve, MinifyWhitespace: true, LogLevel: api.LogLevelSilent}).Errors
}

// isAnnotation reports whether TypeScript gets past the place where JavaScript
// failed, as it does with the types of Flow.
func isAnnotation(text string, failed *api.Location) bool {
	problems := scriptErrors(text, api.LoaderTSX)
	if len(problems) == 0 {
		return true
	}
	at := problems[0].Location
	return at != nil && failed != nil && cmp.Or(at.Line-failed.Line, at.Column-failed.Column) > 0
}

func isGrammatical(m api.Message) bool {
	return hasAnyPrefix(m.Text, "Expected", "Unexpected", "Unterminated", "Syntax error")
}

func fromEsbuild(m api.Message) []Finding {
	if m.Location == nil {
		return found(1, "%s", m.Text)
	}
	// For a bracket or comment that is never closed, the note says where it opened.
	if len(m.Notes) > 0 && m.Notes[0].Location != nil && m.Notes[0].Location.Line != m.Location.Line {
		return found(m.Location.Line, "%s (see line %d)", m.Text, m.Notes[0].Location.Line)
	}
	return found(m.Location.Line, "%s", m.Text)
}

// inCSS calls broken only what upsets the structure: browsers skip a declaration
// that they cannot read, and style sheets rely on it.
func inCSS(text string) []Finding {
	result := api.Transform(text, api.TransformOptions{Loader: api.LoaderCSS, MinifyWhitespace: true, LogLevel: api.LogLevelSilent})
	var suspect []Finding
	for _, m := range slices.Concat(result.Errors, result.Warnings) {
		if hasAnyPrefix(m.Text, "Unterminated", `Unexpected "}"`, `Expected "*/"`, `Expected "{" but found end`) || strings.Contains(m.Text, " to go with ") || m.Text == `Expected ";"` {
			return fromEsbuild(m)
		}
		if m.ID == "css-syntax-error" && suspect == nil {
			suspect = doubting(true, Tolerated, fromEsbuild(m))
		}
	}
	return suspect
}

// lenient matches lines that a shell reads later, or otherwise, than the parser does.
var lenient = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\\(\\(|\\$\\[|`|\\blet\\b|\\w\\[") })

func inShell(text string) []Finding {
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if failure, ok := errors.AsType[syntax.ParseError](err); ok {
			line := int(failure.Pos.Line())
			at := strings.Split(text, "\n")[max(1, line)-1]
			inExpansion := strings.Contains(at, "${") && !strings.HasPrefix(failure.Text, "reached") && !failure.Incomplete
			// Bash only warns of a here-document that runs to the end.
			return doubting(inExpansion || lenient().MatchString(at) || strings.Contains(failure.Text, "here-document"), Dialect, found(line, "%s", failure.Text))
		}
		if failure, ok := errors.AsType[syntax.LangError](err); ok {
			return doubting(true, Dialect, found(int(failure.Pos.Line()), "%s are not bash", failure.Feature))
		}
		if err != nil || endsScript(statement) {
			break
		}
	}
	return nil
}

// endsScript reports whether the shell reads no further, so that anything may follow.
func endsScript(statement *syntax.Stmt) bool {
	command, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(command.Args) == 0 {
		return false
	}
	return command.Args[0].Lit() == "exit" || command.Args[0].Lit() == "exec" && len(command.Args) > 1
}
