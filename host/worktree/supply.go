package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Ignored files are settings if they are small. Larger ones are data or build output.
const (
	maxSetting  = 1 << 20
	maxSettings = 500
)

var (
	// dependencies are shared: the worker can read them but not change them.
	dependencies = []string{"node_modules", ".venv", "venv", "vendor", ".yarn", "Pods", "deps", "bower_components", "third_party"}
	// rebuilt are made again by the worker's own builds.
	rebuilt = []string{"target", "build", "dist", "out", "bin", "obj", "coverage", "__pycache__", ".cache", ".vite", ".vite-temp", ".tmp",
		".next", ".gradle", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".git", ".bulkhead"}
)

// supply gives a new worktree what git leaves out but a build needs. Both sides are
// opened as roots, since a link in either could lead anywhere.
func (t Tree) supply(ctx context.Context, hides func(string) bool) error {
	listing, err := t.Git(ctx, t.Workspace, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	if err != nil || listing == "" {
		return err
	}
	from, err := os.OpenRoot(t.Workspace)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(t.Dir)
	if err != nil {
		return err
	}
	defer to.Close()

	s := supplier{from: from, to: to, prefix: t.Prefix, hides: hides}
	for ignored := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		if err := fs.WalkDir(from.FS(), path.Clean(ignored), s.visit); err != nil {
			return err
		}
	}
	return nil
}

type supplier struct {
	from, to *os.Root
	prefix   string
	hides    func(string) bool
	visited  int
}

// visit passes over what cannot be read or is there already: the worker's build
// will say if it matters.
func (s *supplier) visit(rel string, entry fs.DirEntry, err error) error {
	if err != nil {
		return nil
	}
	skipped := s.hides(rel) || slices.Contains(rebuilt, entry.Name())
	switch {
	case entry.IsDir() && !skipped && slices.Contains(dependencies, entry.Name()):
		if err := s.share(rel); err != nil {
			return err
		}
		return fs.SkipDir
	case entry.IsDir() && (skipped || s.visited > maxSettings):
		return fs.SkipDir
	}
	s.visited++
	info, err := entry.Info()
	if err != nil || skipped || !info.Mode().IsRegular() || info.Size() > maxSetting || s.visited > maxSettings && strings.Contains(rel, "/") {
		return nil
	}
	target := path.Join(s.prefix, rel)
	content, err := s.from.ReadFile(rel)
	if _, missing := s.to.Lstat(target); err != nil || missing == nil {
		return nil
	}
	return errors.Join(s.to.MkdirAll(path.Dir(target), 0o777), s.to.WriteFile(target, content, info.Mode().Perm()))
}

// share links each entry of a folder, not the folder itself: a rule such as
// "node_modules/" does not match a link, and tools keep caches in there.
func (s *supplier) share(rel string) error {
	entries, _ := fs.ReadDir(s.from.FS(), rel)
	if err := s.to.MkdirAll(path.Join(s.prefix, rel), 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(rel, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") && slices.Contains(rebuilt, entry.Name()) {
			continue
		}
		if err := s.to.Symlink(filepath.Join(s.from.Name(), name), path.Join(s.prefix, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
