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

// supply gives a new worktree what git leaves out but a build needs.
func (t Tree) supply(ctx context.Context, hides func(string) bool) error {
	return t.between(func(from, to *os.Root) error {
		s := supplier{from: from, to: to, prefix: t.Prefix, hides: hides}
		err := errors.Join(s.shareAbove(), s.shareSubmodules(t.submodules(ctx)), t.walkIgnored(ctx, t.Workspace, from, s.visit))
		if err != nil || s.visited == 0 {
			return err
		}
		// A file that only an uncommitted rule ignores would be committed from here.
		_, err = t.Git(ctx, t.Dir, "clean", "--force", "-d", "--quiet")
		return err
	})
}

// setting reads a file that is small enough to be one.
func setting(root *os.Root, rel string) (content []byte, ok bool) {
	if info, err := root.Lstat(rel); err != nil || !info.Mode().IsRegular() || info.Size() > maxSetting {
		return nil, false
	}
	content, err := root.ReadFile(rel)
	return content, err == nil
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
	inside := strings.TrimPrefix(rel, s.prefix)
	skipped := s.hides(inside) || slices.Contains(rebuilt, entry.Name())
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
	if err != nil || skipped || s.visited > maxSettings && strings.Contains(inside, "/") {
		return nil
	}
	content, ok := setting(s.from, rel)
	if !ok || s.has(rel) {
		return nil
	}
	return errors.Join(s.to.MkdirAll(path.Dir(rel), 0o777), s.to.WriteFile(rel, content, info.Mode().Perm()))
}

func (s *supplier) has(rel string) bool {
	_, err := s.to.Lstat(rel)
	return err == nil
}

// shareAbove shares the dependencies in the folders above the workspace, where a
// repository of many packages keeps them. Nothing is copied from up there.
func (s *supplier) shareAbove() (err error) {
	for dir := path.Clean(s.prefix); dir != "."; {
		dir = path.Dir(dir)
		for _, name := range dependencies {
			rel := path.Join(dir, name)
			if info, missing := s.from.Stat(rel); missing == nil && info.IsDir() && !s.has(rel) && !strings.HasPrefix(s.prefix, rel+"/") {
				err = errors.Join(err, s.share(rel))
			}
		}
	}
	return err
}

// shareSubmodules stands in for checking them out, which would need the network.
func (s *supplier) shareSubmodules(rels []string) (err error) {
	for _, rel := range rels {
		if _, absent := s.from.Lstat(path.Join(rel, ".git")); absent == nil && !s.hides(strings.TrimPrefix(rel, s.prefix)) {
			err = errors.Join(err, s.share(rel))
		}
	}
	return err
}

const ignoreAll = "*\n"

// share links each entry of a folder, not the folder itself, since tools keep
// caches in there.
func (s *supplier) share(rel string) error {
	entries, _ := fs.ReadDir(s.from.FS(), rel)
	// The links must never be committed, and git reads no rules through a link.
	if err := errors.Join(s.to.MkdirAll(rel, 0o777), s.to.WriteFile(path.Join(rel, ".gitignore"), []byte(ignoreAll), 0o666)); err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(rel, entry.Name())
		// The parent's may be a link too, which goes when the parent is merged.
		target, err := filepath.EvalSymlinks(filepath.Join(s.from.Name(), name))
		if err != nil || s.has(name) || strings.HasPrefix(entry.Name(), ".") && slices.Contains(rebuilt, entry.Name()) {
			continue
		}
		if err := s.to.Symlink(target, name); err != nil {
			return err
		}
	}
	return nil
}
