package tree

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"

	"example.com/bulkhead/host/undo/gitstate"
)

// ErrTooMany is wrapped by the error for a workspace past Limits.Files.
var ErrTooMany = errors.New("the workspace has too many files")

// Limits bound what a snapshot holds.
type Limits struct {
	// FileSize is the size of the largest file that is saved.
	FileSize int64
	// StoreSize bounds the store. As it fills, large files are left out first.
	StoreSize int64
	// Files is the most files and folders that a workspace may have.
	Files int
}

// fits decides whether a file is saved.
func (w *walk) fits(rel string, size int64) bool {
	room := w.limits.StoreSize
	switch {
	case size > w.limits.FileSize && !inGit(rel): // A repository is no use without its largest pack.
		return false
	case size > math.MaxUint32:
		return false
	case size > 1<<20:
		room /= 2
	case size > 64<<10:
		room = room / 4 * 3
	}
	return w.insist || w.blobs.Size()+size <= room
}

func inGit(rel string) bool { return gitstate.Dir(rel) != "" }

// isBulk recognises a folder that a package manager or a compiler fills. A name
// that people also give to their own work needs that tool's marker inside.
func (s *Scanner) isBulk(rel string) bool {
	var marker string
	switch path.Base(rel) {
	case "node_modules", ".venv", ".tox", ".nox", ".gradle", ".next", ".nuxt", ".mypy_cache", ".zig-cache":
		return !inGit(rel)
	case "venv", "env":
		marker = "pyvenv.cfg"
	case "target":
		marker = "CACHEDIR.TAG"
	case "build":
		marker = "CMakeCache.txt"
	default:
		return false
	}
	_, err := s.root.Lstat(join(rel, marker))
	return err == nil
}

// isDatabase recognises files that running programs write through a memory map,
// which raises no notification and updates the times only now and then.
func isDatabase(name string) bool {
	switch path.Ext(name) {
	case ".db", ".sqlite", ".sqlite3", ".mdb", ".lmdb", ".bolt":
		return true
	}
	return false
}

func (s *Scanner) tooMany() error {
	return fmt.Errorf("%w (over %d); start Bulkhead in a smaller folder", ErrTooMany, s.limits.Files)
}

// checkCount refuses an oversized workspace by its names alone, before anything
// is copied.
func (s *Scanner) checkCount(ctx context.Context, rel string, count *int) error {
	// os.Root would stat each name, and a count needs no confining. What cannot be
	// read is for the snapshot to deal with.
	names, _ := os.ReadDir(filepath.Join(s.root.Name(), rel))
	if *count += len(names); *count > s.limits.Files {
		return s.tooMany()
	}
	for _, e := range names {
		if e.IsDir() && ctx.Err() == nil && !slices.Contains(s.exclude, join(rel, e.Name())) {
			if err := s.checkCount(ctx, join(rel, e.Name()), count); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}
