// Package protect knows the files of a project that make other programs run
// code later, outside the sandbox: git's hooks and settings, and .bulkhead. It
// puts them back where the system cannot keep a command from changing them.
package protect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/sandbox/plan"
)

// Layout is a workspace and the repository that it belongs to.
type Layout struct {
	Workspace string
	// common holds the repository's objects and settings. It is empty if there is none.
	common string
}

// Inspect finds the repository without running git. It stops short of the home
// folder, which some people keep in a repository of its own.
func Inspect(workspace, home string) Layout {
	for dir := workspace; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
			return Layout{workspace, dotGit}
		} else if err == nil {
			return Layout{workspace, followGitFile(dotGit)}
		}
	}
	return Layout{Workspace: workspace}
}

// MainWorktree returns the checkout that dir is a linked worktree of, if it is one.
func MainWorktree(dir string) string {
	if common := followGitFile(filepath.Join(dir, ".git")); filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return ""
}

// followGitFile believes a .git file only if the repository agrees, since the
// folder that it names becomes writable.
func followGitFile(dotGit string) string {
	gitDir := pathIn(dotGit, "gitdir: ")
	if gitDir == "" || plan.Beneath(gitDir, filepath.Dir(dotGit)) {
		return ""
	}
	if worktrees := filepath.Dir(gitDir); filepath.Base(worktrees) == "worktrees" && pathIn(filepath.Join(gitDir, "gitdir"), "") == dotGit && isRepository(filepath.Dir(worktrees)) {
		return filepath.Dir(worktrees)
	}
	super, _, isModule := strings.Cut(filepath.ToSlash(gitDir), "/.git/modules/")
	if isModule && plan.Beneath(dotGit, filepath.FromSlash(super)) {
		return gitDir
	}
	return ""
}

// pathIn reads a file that holds one path, which may be relative to its folder.
func pathIn(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	text, _ := os.ReadFile(file)
	path, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	if path, err := filepath.EvalSymlinks(path); ok && err == nil {
		return path
	}
	return ""
}

// Project is the same for all worktrees of a repository, and before and after git init.
func (l Layout) Project() string {
	if l.common == "" {
		return l.Workspace
	}
	return strings.TrimSuffix(l.common, string(filepath.Separator)+".git")
}

// GitDirs lists what a commit must write to outside the workspace.
func (l Layout) GitDirs() []string {
	if l.common == "" || plan.Beneath(l.common, l.Workspace) {
		return nil
	}
	return []string{l.common}
}

func (l Layout) dotGit() string { return filepath.Join(l.Workspace, ".git") }

// Paths lists the folders that must not be replaced, and the files and folders
// that must not change. The latter need not exist.
func (l Layout) Paths() (pinned, frozen []string) {
	frozen = []string{filepath.Join(l.Workspace, ".bulkhead")}
	if l.common == "" {
		return nil, frozen
	}
	if l.common == l.dotGit() {
		pinned = []string{l.common}
	} else {
		frozen = append(frozen, l.dotGit())
	}
	for _, dir := range repositories(l.common) {
		frozen = append(frozen, controlFiles(dir)...)
	}
	return pinned, frozen
}

// Mountable is Paths without what a mount cannot hold: links and missing files.
func (l Layout) Mountable() (pinned, frozen []string) {
	pinned, frozen = l.Paths()
	return pinned, slices.DeleteFunc(frozen, func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.IsDir() && !info.Mode().IsRegular()
	})
}

// controlFiles include commondir, which makes git take the others from elsewhere.
func controlFiles(gitDir string) []string {
	var paths []string
	for _, name := range []string{"config", "hooks", "config.worktree", "commondir"} {
		paths = append(paths, filepath.Join(gitDir, name))
	}
	return paths
}

// repositories lists a git folder and those of its submodules, whose names may
// have slashes in them.
func repositories(gitDir string) []string {
	found := []string{gitDir}
	for pending := subfolders(filepath.Join(gitDir, "modules")); len(pending) > 0; pending = pending[1:] {
		if isRepository(pending[0]) {
			found = append(found, repositories(pending[0])...)
		} else {
			pending = append(pending, subfolders(pending[0])...)
		}
	}
	return found
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "HEAD"))
	return err == nil
}

func subfolders(dir string) []string {
	var folders []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}
