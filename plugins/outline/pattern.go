package outline

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/plugins/outline/internal/symbol"
	"example.com/bulkhead/sdk/tree"
)

// filter picks symbols by name.
type filter struct {
	name *regexp.Regexp
	// anywhere matches the text of each file that can hold such a name, so that the
	// rest need no parsing.
	anywhere *regexp.Regexp
}

// applyPattern narrows files if pattern is a glob, and otherwise returns a filter.
func applyPattern(files []tree.File, pattern string) ([]tree.File, *filter) {
	if pattern = strings.TrimSpace(pattern); strings.Trim(pattern, ".*") == "" {
		return files, nil
	}
	glob := "**/" + strings.TrimPrefix(pattern, "./")
	matched := slices.DeleteFunc(slices.Clone(files), func(f tree.File) bool { return !doublestar.MatchUnvalidated(glob, f.Path) })
	if strings.Contains(pattern, "/") || strings.HasPrefix(pattern, "*.") || path.Ext(pattern) != "" && len(matched) > 0 && !strings.HasSuffix(pattern, ".*") {
		return matched, nil
	}
	name, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		// Models also write wildcards, as in *Handler, and calls, as in parse(.
		pattern = strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(pattern, "(")), `\*`, ".*")
		name = regexp.MustCompile("(?i)" + strings.ToValidUTF8(pattern, "."))
	}
	f := &filter{name: name}
	if loose := strings.Trim(pattern, "^$"); !strings.ContainsAny(loose, "^$ #") {
		f.anywhere, _ = regexp.Compile("(?i)" + loose) // nil if the trimming broke it
	}
	return files, f
}

func (f *filter) rulesOut(text string) bool {
	return f != nil && f.anywhere != nil && !f.anywhere.MatchString(text)
}

// keep returns the symbols that match, with their members and those around them.
func (f *filter) keep(symbols []symbol.Symbol) (kept []symbol.Symbol) {
	for _, s := range symbols {
		if f.name.MatchString(s.Name) {
			s.Members = symbol.Major(s.Members)
		} else if s.Members = f.keep(s.Members); len(s.Members) == 0 {
			continue
		}
		kept = append(kept, s)
	}
	return kept
}
