package protect

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/sandbox/plan"
)

// largestInMemory is far above any hook or settings file. A project's plugins
// are larger, and are copied to disk once instead.
const largestInMemory = 1 << 20

type snapshot struct {
	layout      Layout
	mounted     []string
	store, keep string
	users       int

	// watched holds the top of each protected tree, nil where there was nothing.
	watched map[string]*node
}

// node is a file, folder or link as it was.
type node struct {
	mode fs.FileMode
	// content is a link's target or a small file's bytes.
	content []byte
	// copy holds a large file, and is named after its identity.
	copy     string
	children map[string]*node
}

func (s *snapshot) take() error {
	if info, err := os.Lstat(s.layout.dotGit()); err == nil && info.IsDir() {
		s.layout.common = s.layout.dotGit()
	}
	_, paths := s.layout.Paths()
	if s.layout.common == "" {
		paths = append(paths, s.layout.dotGit())
	} else {
		// Not mounted, so that a worktree can still be removed.
		for _, dir := range subfolders(filepath.Join(s.layout.common, "worktrees")) {
			paths = append(paths, controlFiles(dir)...)
		}
	}
	watched := map[string]*node{}
	for _, path := range paths {
		if slices.Contains(s.mounted, path) {
			continue
		}
		n, err := s.record(path)
		if err != nil {
			return err
		}
		watched[path] = n
	}
	s.watched = watched
	return nil
}

func (s *snapshot) record(path string) (*node, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, nil //nolint:nilerr // What we cannot see, a command cannot reach.
	}
	n := &node{mode: info.Mode(), children: map[string]*node{}}
	switch {
	case info.IsDir():
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if err == nil && !inert(filepath.Join(path, entry.Name())) {
				n.children[entry.Name()], err = s.record(filepath.Join(path, entry.Name()))
			}
		}
		return n, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		n.content = []byte(target)
		return n, err
	case info.Size() > largestInMemory:
		n.copy = s.copyName(info)
		if _, err := os.Stat(n.copy); err == nil {
			return n, nil
		}
		return n, copyOut(os.Open, path, n.copy)
	case info.Mode().IsRegular():
		n.content, err = os.ReadFile(path)
	}
	return n, err
}

// inert is true of the examples that git never runs.
func inert(path string) bool {
	return strings.HasSuffix(path, ".sample") && filepath.Base(filepath.Dir(path)) == "hooks"
}

func (s *snapshot) copyName(info fs.FileInfo) string {
	return filepath.Join(s.store, fmt.Sprintf("original-%x", sha256.Sum256([]byte(identity(info)))))
}

func copyOut(open func(string) (*os.File, error), from, to string) error {
	source, err := open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Close()); err != nil {
		os.Remove(to)
	}
	return err
}

// base is the folder that a command cannot replace, from which path is reached
// without following a link out of it.
func (s *snapshot) base(path string) string {
	if plan.Beneath(path, s.layout.Workspace) {
		return s.layout.Workspace
	}
	return s.layout.common
}

func (n *node) open() (io.ReadCloser, error) {
	if n.copy != "" {
		return os.Open(n.copy)
	}
	return io.NopCloser(bytes.NewReader(n.content)), nil
}
