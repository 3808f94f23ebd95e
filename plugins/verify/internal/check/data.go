package check

import (
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/yuin/goldmark/ast"
	"go.yaml.in/yaml/v4"

	"example.com/bulkhead/plugins/internal/format"
	"example.com/bulkhead/plugins/internal/source"
)

func inJSON(doc source.Document) ([]Finding, error) {
	plain, extras := format.PlainJSON(doc.Text)
	if strings.TrimSpace(plain) == "" {
		return nil, errors.New("empty")
	}
	if failure := firstJSONError(plain); failure != nil {
		// Python writes these for numbers.
		isPython := hasAnyPrefix(plain[max(0, failure.Offset-1):], "NaN", "Infinity")
		return doubting(isPython, Tolerated, found(lineAt(plain, int(failure.Offset)-1), "%s", failure)), nil
	}
	name := strings.ToLower(path.Base(doc.Path))
	strict := slices.Contains([]string{"package.json", "package-lock.json", "composer.json"}, name)
	switch {
	case strict && extras.Comment >= 0:
		return found(lineAt(plain, extras.Comment), "%s allows no comments", name), nil
	case extras.Comma < 0 || extras.Comment >= 0 || allowsCommas(doc.Path):
		return nil, nil
	}
	return doubting(!strict, Tolerated, found(lineAt(plain, extras.Comma), "trailing comma")), nil
}

// firstJSONError also accepts a log that has one value on each line.
func firstJSONError(text string) *json.SyntaxError {
	if json.Valid([]byte(text)) {
		return nil
	}
	failure, _ := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" && !json.Valid([]byte(line)) {
			return failure
		}
	}
	return nil
}

func allowsCommas(file string) bool {
	file = strings.ToLower(file)
	return path.Ext(file) == ".jsonc" || path.Base(path.Dir(file)) == ".vscode" ||
		hasAnyPrefix(strings.TrimPrefix(path.Base(file), "."), "tsconfig", "jsconfig", "devcontainer", "babelrc", "deno")
}

func inYAML(text string) []Finding {
	// The parser reads version 1.2 but refuses to be told so.
	decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "%YAML 1.2", "%YAML 1.1")))
	for {
		// A node is the syntax alone: no tag is resolved and no alias expanded.
		err := decoder.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
			findings := found(failure.Mark.Line, "%s", failure.Message)
			if from := failure.ContextMark.Line; from > 0 && from != failure.Mark.Line {
				findings = found(failure.Mark.Line, "%s (%s from line %d)", failure.Message, failure.ContextMsg, from)
			}
			// Some tools join files, so that an anchor can be in another.
			return doubting(strings.HasPrefix(failure.Message, "unknown anchor"), Tolerated, findings)
		}
		if err != nil {
			return doubting(true, Dialect, found(1, "%s", err))
		}
	}
}

func inTOML(text string) []Finding {
	err := toml.Unmarshal([]byte(text), new(map[string]any))
	if err == nil {
		return nil
	}
	line := 1
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = failure.Position()
	}
	return found(line, "%s", strings.TrimPrefix(err.Error(), "toml: "))
}

// inMarkdown looks for the one slip that spoils a page; any text is valid Markdown.
func inMarkdown(text string) []Finding {
	// A paragraph added at the end is swallowed only by a fence that is open.
	fence, ok := format.Markdown(text + "\n\nend\n").LastChild().(*ast.FencedCodeBlock)
	if !ok {
		return nil
	}
	return doubting(true, Tolerated, found(lineAt(text, fence.Lines().At(0).Start-1), "the code fence is never closed"))
}
