package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

// selection is the files below a folder that a glob picks. A glob without a slash
// matches names at any depth, and letter case never matters.
type selection struct {
	// folder is where the walk starts: as deep as the glob allows.
	folder string
	// globs, in lower case, match paths that start with prefix. None means all files.
	globs   []string
	prefix  string
	negated bool
}

func newSelection(call *sdk.Call, folder, glob string) (selection, error) {
	top, _, err := tree.Stat(call, folder)
	if err != nil {
		return selection{}, err
	}
	var s selection
	glob, s.negated = strings.CutPrefix(strings.TrimSpace(glob), "!")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if !doublestar.ValidatePattern(glob) {
		return s, fmt.Errorf(`the glob %s has a bracket or brace that is not closed; put \ before one that is part of a name`, glob)
	}
	if strings.Contains(glob, ",") && !strings.Contains(glob, "{") {
		s.globs = strings.Split(glob, ",")
	} else if glob != "" {
		if top, glob, err = s.descend(call, top, glob); err != nil {
			return s, err
		}
		s.globs = []string{glob}
	}
	for i, g := range s.globs {
		s.globs[i] = strings.ToLower(strings.TrimSpace(g))
	}
	s.folder, s.prefix = top.Abs, top.Path+"/"
	return s, nil
}

// descend moves the fixed folders at the start of a glob into the walk's start,
// which saves time and reaches into a folder that is ignored. The glob may start
// at top, at the workspace, or at the root.
func (s selection) descend(call *sdk.Call, top tree.File, glob string) (tree.File, string, error) {
	base, rest := doublestar.SplitPattern(glob)
	if s.negated || base == "." {
		return top, glob, nil
	}
	starts := []string{base}
	if !filepath.IsAbs(base) {
		starts = []string{path.Join(top.Path, base), base}
	}
	for _, start := range starts {
		if file, info, err := tree.Stat(call, path.Join(start, rest)); err == nil && !info.IsDir() {
			return file, "**", nil
		}
		deeper, _, err := tree.Stat(call, start)
		if !errors.Is(err, fs.ErrNotExist) {
			return deeper, "./" + rest, err
		}
	}
	return top, glob, nil
}

func (s selection) has(file string) bool {
	if len(s.globs) == 0 {
		return true
	}
	file = strings.ToLower(strings.TrimPrefix(file, s.prefix))
	return s.negated != slices.ContainsFunc(s.globs, func(glob string) bool {
		subject := file
		if !strings.Contains(glob, "/") {
			subject = path.Base(file)
		}
		glob = strings.TrimPrefix(glob, "./")
		// A name such as [id].tsx stands for itself too.
		return glob == subject || doublestar.MatchUnvalidated(glob, subject)
	})
}

// walk is [tree.Walk] over the selection. Skipped files count only if they would
// have been selected.
func (s selection) walk(ctx context.Context, call *sdk.Call, visit func(tree.File)) (tree.Skipped, error) {
	skipped, err := tree.Walk(ctx, call, s.folder, func(f tree.File) {
		if s.has(f.Path) {
			visit(f)
		}
	})
	unwanted := func(p string) bool { return !strings.HasSuffix(p, "/") && !s.has(p) }
	skipped.Ignored = slices.DeleteFunc(skipped.Ignored, unwanted)
	return skipped, err
}
