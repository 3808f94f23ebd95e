// Package worktree gives a worker a git worktree and a branch of its own, and
// brings its work back. Nothing here deletes work that has not been merged.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// branchPrefix begins every worker's branch. Each branch has a folder of its own
// below it, so that the sandbox can open that one branch and no other.
const branchPrefix = "bulkhead/"

// Git runs git in a folder and returns its standard output. It must be sandboxed:
// git runs filters and drivers that a command may have planted.
type Git func(ctx context.Context, dir string, args ...string) (string, error)

// ErrNoCommit means that there is nothing for a worktree to start from.
var ErrNoCommit = errors.New("the repository has no commit yet, so commit something first or work without a worktree")

// Repository is the one that a parent works in.
type Repository struct {
	Git Git
	// Workspace is the parent's folder, and Prefix its place in the repository.
	Workspace, Prefix string
	// Common is the git folder that all worktrees share.
	Common string
	// identity holds git's options for a stand-in author, where the user has set none.
	identity []string
}

// Find returns the repository around a workspace.
func Find(ctx context.Context, git Git, workspace string) (*Repository, error) {
	out, err := git(ctx, workspace, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("a worktree needs a git repository; work without one (%w)", err)
	}
	common, prefix, _ := strings.Cut(out, "\n")
	r := &Repository{Git: git, Workspace: workspace, Prefix: strings.TrimRight(prefix, "\n"), Common: common}
	if _, err := git(ctx, workspace, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"); err != nil {
		r.identity = []string{"-c", "user.name=Bulkhead", "-c", "user.email=bulkhead@localhost"}
	}
	return r, ctx.Err()
}

// top is the root of the parent's checkout.
func (r *Repository) top() string {
	return filepath.Join(r.Workspace, strings.Repeat("../", strings.Count(r.Prefix, "/")))
}

// names splits what git prints with -z.
func names(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Tree is one worker's worktree.
type Tree struct {
	*Repository
	Dir, Branch string
}

// BranchFor names the branch of a worktree, after its folder.
func BranchFor(dir string) string { return branchPrefix + filepath.Base(dir) + "/work" }

// At returns the worktree in dir, which need not exist yet.
func (r *Repository) At(dir string) Tree { return Tree{r, dir, BranchFor(dir)} }

// Home is the worker's workspace: the parent's place, in the worktree.
func (t Tree) Home() string { return filepath.Join(t.Dir, t.Prefix) }

// gitDir holds the worktree's own HEAD and index.
func (t Tree) gitDir() string { return filepath.Join(t.Common, "worktrees", filepath.Base(t.Dir)) }

// Writable lists what a commit on the branch writes in the shared git folder.
func (t Tree) Writable() []string {
	own := filepath.FromSlash(strings.TrimSuffix(t.Branch, "/work"))
	return []string{
		filepath.Join(t.Common, "objects"),
		t.gitDir(),
		filepath.Join(t.Common, "refs", "heads", own),
		filepath.Join(t.Common, "logs", "refs", "heads", own),
	}
}

// Ensure creates the worktree unless it is there: from its branch if that exists,
// or else from the parent's last commit. hides names what is not to be copied.
func (t Tree) Ensure(ctx context.Context, hides func(rel string) bool) error {
	if _, err := os.Stat(filepath.Join(t.Dir, ".git")); err != nil {
		if err := t.create(ctx, hides); err != nil {
			return err
		}
	}
	// Packing references removes their folders, and the sandbox opens only what exists.
	for _, dir := range append(t.Writable(), t.Home()) {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}

func (t Tree) create(ctx context.Context, hides func(rel string) bool) error {
	args := []string{"worktree", "add", "--quiet", "--no-track", "-b", t.Branch, t.Dir, "HEAD"}
	if _, err := t.Git(ctx, t.Workspace, "rev-parse", "--verify", "refs/heads/"+t.Branch); err == nil {
		args = []string{"worktree", "add", "--quiet", "--force", t.Dir, t.Branch}
	}
	// Zero has git write the files on every processor.
	if _, err := t.Git(ctx, t.Workspace, append([]string{"-c", "checkout.workers=0"}, args...)...); err != nil {
		if _, unborn := t.Git(ctx, t.Workspace, "rev-parse", "--verify", "HEAD"); unborn != nil && ctx.Err() == nil {
			return ErrNoCommit
		}
		return fmt.Errorf("cannot create the worktree: %w", err)
	}
	return t.supply(ctx, hides)
}

// Uncommitted counts the parent's changes that a new worktree does not have.
func (r *Repository) Uncommitted(ctx context.Context) int {
	out, _ := r.Git(ctx, r.Workspace, "--no-optional-locks", "status", "--porcelain")
	return strings.Count(out, "\n")
}

// Unmerged lists the workers' branches that have commits which the parent lacks.
func (r *Repository) Unmerged(ctx context.Context) []string {
	out, _ := r.Git(ctx, r.Workspace, "for-each-ref", "--no-merged=HEAD", "--format=%(refname:lstrip=2)", "refs/heads/"+branchPrefix)
	return strings.Fields(out)
}

// Branches maps each branch that is not a worker's to its commit.
func (r *Repository) Branches(ctx context.Context) (map[string]string, error) {
	out, err := r.Git(ctx, r.Workspace, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.HasPrefix(name, branchPrefix) {
			branches[name] = commit
		}
	}
	return branches, err
}

// Verify checks that the worktree is still on its branch, and that no other has
// moved since before, except by work done in a folder that has it checked out.
func (t Tree) Verify(ctx context.Context, before map[string]string) error {
	if head, _ := t.Git(ctx, t.Dir, "symbolic-ref", "--quiet", "HEAD"); strings.TrimSpace(head) != "refs/heads/"+t.Branch {
		return fmt.Errorf("its worktree is no longer on the branch %s", t.Branch)
	}
	if len(before) == 0 {
		return nil
	}
	now, err := t.Branches(ctx)
	if err != nil {
		return err
	}
	for name, commit := range before {
		if now[name] != commit && (now[name] == "" || !t.checkedOutElsewhere(now[name])) {
			return fmt.Errorf("the branch %s moved while it worked, from %.12s; check that before you merge", name, commit)
		}
	}
	return nil
}

// checkedOutElsewhere reports whether any other worktree has stood on a commit. A
// commit, merge or reset there leaves that mark in its HEAD's log.
func (t Tree) checkedOutElsewhere(commit string) bool {
	common := os.DirFS(t.Common)
	logs, _ := fs.Glob(common, "worktrees/*/logs/HEAD")
	return slices.ContainsFunc(append(logs, "logs/HEAD"), func(name string) bool {
		log, _ := fs.ReadFile(common, name)
		return !strings.HasPrefix(name, "worktrees/"+filepath.Base(t.Dir)+"/") && bytes.Contains(log, []byte(commit))
	})
}
