package gate

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/stamp"
)

// Hides reports whether the user's rules hide a path in the workspace.
func (g *Gate) Hides(rel string) bool {
	return g.Rules.Path(rule.Read, rel).Kind == rule.Deny
}

// HiddenPaths lists the files and folders that the user's rules hide now.
func (g *Gate) HiddenPaths() []string {
	paths := g.finder.anywhere(g.Rules.HiddenAnywhere())
	for _, dir := range slices.Compact([]string{g.Root.Dir(), g.Origin}) {
		paths = append(paths, g.finder.within(dir, g.Rules.Hidden())...)
	}
	return paths
}

// A finder expands the globs of a session's rules, which never change. A folder that
// matches stands for all that is in it.
type finder struct {
	mu sync.Mutex
	// searched holds the matches of the absolute globs that have ** in them.
	searched map[string][]string
	// trees holds, for each folder that a walk starts from, what is in those below it.
	trees map[string]*stamp.Cache[listing]
}

// A listing sorts the entries of a folder into those that match and the other folders.
type listing struct{ matches, folders []string }

// anywhere expands absolute globs. One with ** in the middle may walk the whole home
// folder, so that is done once.
func (f *finder) anywhere(globs []string) (paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.searched == nil {
		f.searched = map[string][]string{}
	}
	for _, glob := range globs {
		glob = strings.TrimSuffix(glob, "/**")
		matches, done := f.searched[glob]
		if !done {
			matches, _ = doublestar.FilepathGlob(glob, doublestar.WithNoFollow())
		}
		if paths = append(paths, matches...); strings.Contains(glob, "**") {
			f.searched[glob] = matches
		}
	}
	return paths
}

// within expands globs that are relative to dir. It runs before every command, so those
// with ** share one walk, which reads only the folders that have changed.
func (f *finder) within(dir string, globs []string) (paths []string) {
	deep := map[string][]string{}
	for _, glob := range globs {
		glob = strings.TrimSuffix(glob, "/**")
		if base, rest := doublestar.SplitPattern(glob); strings.Contains(rest, "**") {
			top := filepath.Join(dir, base)
			deep[top] = append(deep[top], rest)
			continue
		}
		matches, _ := doublestar.Glob(os.DirFS(dir), glob, doublestar.WithNoFollow())
		for _, rel := range matches {
			paths = append(paths, filepath.Join(dir, rel))
		}
	}
	for top, globs := range deep {
		paths = append(paths, f.walk(top, globs)...)
	}
	return paths
}

func (f *finder) walk(top string, globs []string) (paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.trees == nil {
		f.trees = map[string]*stamp.Cache[listing]{}
	}
	if f.trees[top] == nil {
		f.trees[top] = &stamp.Cache[listing]{}
	}
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		abs := filepath.Join(top, queue[0])
		found := f.trees[top].Get(abs, func() listing { return list(abs, queue[0], globs) })
		for _, rel := range found.matches {
			paths = append(paths, filepath.Join(top, rel))
		}
		queue = append(queue, found.folders...)
	}
	return paths
}

func list(abs, folder string, globs []string) (l listing) {
	entries, _ := os.ReadDir(abs) // Commands cannot list it either.
	for _, entry := range entries {
		rel := path.Join(folder, entry.Name())
		if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) }) {
			l.matches = append(l.matches, rel)
		} else if entry.IsDir() {
			l.folders = append(l.folders, rel)
		}
	}
	return l
}
