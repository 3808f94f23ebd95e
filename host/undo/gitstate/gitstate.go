// Package gitstate knows just enough of a git folder's layout to tell whether a
// repository has moved. It never runs git, which may be absent, and which would
// run whatever hooks a command has planted.
package gitstate

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/workspace"
)

// Dir returns the git folder that rel is or lies in, or "".
func Dir(rel string) string {
	i := strings.Index("/"+rel+"/", "/.git/")
	if i < 0 {
		return ""
	}
	return rel[:i+len(".git")]
}

// inside returns the part of rel below its git folder, between slashes.
func inside(rel string) string {
	if dir := Dir(rel); dir != "" {
		return rel[len(dir):] + "/"
	}
	return ""
}

// IsObject reports whether rel belongs to an object database, where a file that
// nothing refers to does no harm and a missing one does.
func IsObject(rel string) bool {
	return strings.Contains(inside(rel), "/objects/") && !isRef(rel)
}

func isRef(rel string) bool {
	return strings.Contains(inside(rel), "/refs/") || strings.Contains(inside(rel), "/reftable/")
}

// IsIndex reports whether rel is a staging area.
func IsIndex(rel string) bool { return strings.HasSuffix(inside(rel), "/index/") && !isRef(rel) }

// IsLock reports whether rel is a lock, which would block git if it came back.
func IsLock(rel string) bool { return strings.HasSuffix(inside(rel), ".lock/") }

// IsForeign reports whether rel belongs to another worktree or to a worker's
// branch. Those move on their own, also while a command runs here.
func IsForeign(rel string) bool {
	in := inside(rel)
	return strings.HasPrefix(in, "/worktrees/") || strings.Contains(in, "/refs/heads/bulkhead/")
}

// IsCore reports whether rel is among the files that must agree with each other.
func IsCore(rel string) bool {
	if IsForeign(rel) {
		return false
	}
	in := inside(rel)
	return in == "/" || IsIndex(rel) || strings.HasSuffix(in, "/HEAD/") || strings.HasSuffix(in, "/packed-refs/") ||
		isRef(rel) && !strings.Contains(in, "/refs/remotes/")
}

// Mark sums up HEAD, the branches, the stash and what is staged. A fetch or a
// look at the status leaves it as it was.
func Mark(root *workspace.Root, dir string) blob.ID {
	h := sha256.New()
	for _, name := range []string{"HEAD", "index", "packed-refs", "refs/heads", "refs/stash", "reftable/tables.list"} {
		// What cannot be read is left out, which also changes the mark.
		_ = fs.WalkDir(root.OS().FS(), path.Join(dir, name), func(rel string, _ fs.DirEntry, _ error) error {
			switch data, err := root.ReadFile(rel); {
			case err != nil || IsForeign(rel):
			case IsIndex(rel):
				fmt.Fprintf(h, "%q %x\n", rel, Staged(data))
			default:
				fmt.Fprintf(h, "%q %x\n", rel, blob.Sum(data))
			}
			return nil
		})
	}
	return blob.ID(h.Sum(nil))
}

// Outer returns the git folder of a workspace that does not contain it: a linked
// worktree, a submodule, or a folder within a repository. Otherwise it returns "".
func Outer(workspaceDir string) string {
	for dir := workspaceDir; ; dir = filepath.Dir(dir) {
		git := filepath.Join(dir, ".git")
		info, err := os.Stat(git)
		switch {
		case err == nil && info.Mode().IsRegular():
			pointer, _ := os.ReadFile(git) // An unreadable one leads nowhere.
			if git = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")); !filepath.IsAbs(git) {
				git = filepath.Join(dir, git)
			}
			return git
		case err == nil && dir != workspaceDir:
			return git
		case err == nil || dir == filepath.Dir(dir):
			return ""
		}
	}
}

// Position changes whenever HEAD moves in the git folder at the absolute path dir.
func Position(dir string) (position string) {
	for _, name := range []string{"HEAD", "logs/HEAD"} {
		if info, err := os.Stat(filepath.Join(dir, name)); dir != "" && err == nil {
			position += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return position
}
