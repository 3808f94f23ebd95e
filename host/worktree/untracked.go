package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// dependencies are shared: the worker can read them but not change them.
	dependencies = []string{"node_modules", ".venv", "venv", "vendor", ".yarn", "Pods", "deps", "bower_components", "third_party"}
	// rebuilt are made again by the worker's own builds.
	rebuilt = []string{"target", "build", "dist", "out", "bin", "obj", "coverage", "__pycache__", ".cache", ".vite", ".vite-temp", ".tmp",
		".next", ".gradle", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".git", ".bulkhead"}
)

// walkIgnored visits, once each, what git ignores in dir. Paths are from the top of
// dir's checkout, which is top.
func (t Tree) walkIgnored(ctx context.Context, dir string, top *os.Root, visit fs.WalkDirFunc) error {
	listing, err := t.Git(ctx, dir, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "--full-name", "-z")
	if err != nil {
		return err
	}
	walked := ""
	for _, name := range names(listing) {
		// A folder that ignores itself, as .venv may, is listed with its entries.
		if strings.HasSuffix(walked, "/") && strings.HasPrefix(name, walked) {
			continue
		}
		walked = name
		if err := fs.WalkDir(top.FS(), path.Clean(name), visit); err != nil {
			return err
		}
	}
	return nil
}

// between opens the parent's checkout and the worktree as roots, since a link in
// either could lead anywhere.
func (t Tree) between(use func(parent, own *os.Root) error) error {
	parent, err := os.OpenRoot(t.top())
	if err != nil {
		return err
	}
	defer parent.Close()
	own, err := os.OpenRoot(t.Dir)
	if err != nil {
		return err
	}
	defer own.Close()
	return use(parent, own)
}

// submodules lists the worktree's, from its top. Git sees nothing of what lies in them.
func (t Tree) submodules(ctx context.Context) (rels []string) {
	if _, err := os.Lstat(filepath.Join(t.Dir, ".gitmodules")); err != nil {
		return nil
	}
	index, _ := t.Git(ctx, t.Dir, "ls-files", "--stage", "-z") // What follows fails too, and says why.
	for _, entry := range names(index) {
		if about, rel, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about, "160000 ") {
			rels = append(rels, rel)
		}
	}
	return rels
}

// Shared lists the parent's folders that the worktree has links into: its
// dependencies and submodules. Their own links are resolved.
func (t Tree) Shared(ctx context.Context) (dirs []string, err error) {
	rels := t.submodules(ctx)
	err = t.between(func(_, own *os.Root) error {
		return t.walkIgnored(ctx, t.Home(), own, func(rel string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
			case slices.Contains(dependencies, entry.Name()):
				rels = append(rels, rel)
				return fs.SkipDir
			case slices.Contains(rebuilt, entry.Name()):
				return fs.SkipDir
			}
			return nil
		})
	})
	for _, rel := range rels {
		if dir, err := filepath.EvalSymlinks(filepath.Join(t.top(), rel)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// unmergeable names the first few files that the worker made or changed where git
// does not look: ignored ones, and those in submodules.
func (t Tree) unmergeable(ctx context.Context) (found []string, err error) {
	const few = 5
	err = t.between(func(parent, own *os.Root) error {
		visit := func(rel string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return err
			case len(found) == few:
				return fs.SkipAll
			case entry.IsDir() && (slices.Contains(rebuilt, entry.Name()) || slices.Contains(dependencies, entry.Name())):
				return fs.SkipDir
			case entry.Type().IsRegular() && !supplied(parent, own, rel):
				found = append(found, strings.TrimPrefix(rel, t.Prefix))
			}
			return nil
		}
		for _, rel := range t.submodules(ctx) {
			if err := fs.WalkDir(own.FS(), rel, visit); err != nil {
				return err
			}
		}
		return t.walkIgnored(ctx, t.Home(), own, visit)
	})
	return found, err
}

// supplied reports whether a file of the worktree is as supply leaves it.
func supplied(parent, own *os.Root, rel string) bool {
	mine, ok := setting(own, rel)
	theirs, there := setting(parent, rel)
	return ok && (there && bytes.Equal(mine, theirs) || path.Base(rel) == ".gitignore" && string(mine) == ignoreAll)
}
