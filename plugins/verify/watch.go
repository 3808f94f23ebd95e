package verify

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/verify/internal/check"
	"example.com/bulkhead/sdk"
)

// version is a file with what is wrong with it.
type version struct {
	language language.Language
	lines    []string
	findings []check.Finding
}

// afterWrite reports what a write broke. About a file that it cannot check it
// says nothing: that is no news of this write, and Verify lists it.
func afterWrite(ctx context.Context, call *sdk.Call, written sdk.Written) (string, error) {
	doc, ok := source.LoadWritten(call, written)
	if !ok {
		return "", nil
	}
	examine := func(doc source.Document, err error) (v version) {
		if err == nil {
			v.findings, _ = source.Guard(ctx, doc, checker(call))
		}
		v.language, v.lines = doc.Language, doc.Lines()
		return v
	}
	after := examine(doc, nil)
	if len(after.findings) == 0 {
		return "", nil
	}
	var before version
	if len(written.Before) > 0 {
		before = examine(source.Decode(doc.File, written.Before))
	}
	return describe(written.Path, introduced(before, after)), nil
}

func introduced(before, after version) []check.Finding {
	known := map[string]int{}
	for _, f := range before.findings {
		known[before.identify(f)]++
	}
	first, last := changedLines(before.lines, after.lines)
	return slices.DeleteFunc(after.findings, func(f check.Finding) bool {
		key := after.identify(f)
		if known[key]--; known[key] >= 0 || f.Doubt == check.Template {
			return true
		}
		// Macros trip the parser so often that it counts only if it accepted the old version.
		if f.Doubt == check.Macros {
			return before.lines == nil || len(before.findings) > 0
		}
		return before.mayHide(f) && (f.Line < first || f.Line > last)
	})
}

// mayHide reports whether f could have been there unseen: but for HTML, a check
// stops at its first finding, so that mending one can bring another to light.
func (v version) mayHide(f check.Finding) bool {
	return v.language != language.HTML && len(v.findings) > 0 && (v.findings[0].Proven() || !f.Proven())
}

// identify names a finding in a way that survives the moving of lines.
func (v version) identify(f check.Finding) string {
	message := strings.Join(strings.FieldsFunc(f.Message, unicode.IsDigit), "")
	return message + "\n" + strings.TrimSpace(v.lines[f.Line-1])
}

// changedLines returns the span of after that differs from before, and the line below it.
func changedLines(before, after []string) (first, last int) {
	shorter, same := min(len(before), len(after)), 0
	for first < shorter && before[first] == after[first] {
		first++
	}
	for same < shorter-first && before[len(before)-1-same] == after[len(after)-1-same] {
		same++
	}
	return first + 1, len(after) - same + 1
}
