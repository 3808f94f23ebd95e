package outline

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/plugins/internal/search"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/outline/internal/symbol"
	"example.com/bulkhead/sdk/tree"
)

// filter picks symbols by name.
type filter struct {
	name *regexp.Regexp
	// anywhere matches a line of each file that can hold such a name, so that the
	// rest need no parsing. It is nil if any file can.
	anywhere *search.Pattern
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
		f.anywhere, _ = search.Compile(loose, true) // nil if the trimming broke it
	}
	return files, f
}

// narrow drops the files that cannot hold the name. One that cannot be searched
// stays, to be listed with its reason.
func (f *filter) narrow(ctx context.Context, files []tree.File) []tree.File {
	if f == nil || f.anywhere == nil {
		return files
	}
	source.InParallel(len(files), func(i int) {
		if ctx.Err() != nil {
			return
		}
		if _, count, err := f.anywhere.File(ctx, files[i].Abs, 0); err == nil && count == 0 {
			files[i] = tree.File{}
		}
	})
	return slices.DeleteFunc(files, func(file tree.File) bool { return file == tree.File{} })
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
