package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ConflictError means that the branch and the parent changed the same lines, and
// that the worker has yet to settle it.
type ConflictError struct {
	Files []string
	// Command brings the conflict into the worktree. It is empty once that has happened.
	Command string
}

func (e *ConflictError) Error() string {
	files := strings.Join(e.Files, ", ")
	if e.Command == "" {
		return fmt.Sprintf("conflict markers are left in %s; your files are unchanged. Send the worker: resolve them. Then merge again", files)
	}
	return fmt.Sprintf("conflict in %s; your files are unchanged. Send the worker: run `%s` and resolve the conflicts. Then merge again", files, e.Command)
}

// authored puts the stand-in author, if one is needed, before args.
func (t Tree) authored(args ...string) []string { return slices.Concat(t.identity, args) }

// Commit puts on the branch whatever the worker left uncommitted, and concludes a
// merge that it has resolved.
func (t Tree) Commit(ctx context.Context, message string) error {
	if _, err := os.Stat(filepath.Join(t.gitDir(), "MERGE_HEAD")); err == nil {
		if err := t.unmarked(ctx, "MERGE_HEAD"); err != nil {
			return err
		}
	} else if status, err := t.Git(ctx, t.Dir, "status", "--porcelain"); err != nil || status == "" {
		return err
	}
	if _, err := t.Git(ctx, t.Dir, "add", "--all"); err != nil {
		return err
	}
	_, err := t.Git(ctx, t.Dir, t.authored("commit", "--quiet", "--allow-empty", "--message", message)...)
	return err
}

// unmarked fails if the worktree's files have conflict markers that base lacks. Only
// lines from a merge count: a file may well show markers on purpose.
func (t Tree) unmarked(ctx context.Context, base string) error {
	const marker = "^>>>>>>> "
	out, err := t.Git(ctx, t.Dir, "diff", "--name-only", "--diff-filter=d", "-z", "-G"+marker, base, "--")
	if err != nil || out == "" {
		return err
	}
	// A combined diff shows with two plus signs what neither side of a merge had.
	merges, _ := t.Git(ctx, t.Dir, "log", "--merges", "--cc", "--no-color", "--format=", base+"..HEAD", "--")
	pending, _ := t.Git(ctx, t.Dir, "diff", "--no-color", "--no-ext-diff", "HEAD", "--")
	if !strings.Contains(merges, "\n++"+marker[1:]) && !strings.Contains(pending, "\n+"+marker[1:]) {
		return nil
	}
	return &ConflictError{Files: names(out)}
}

// CatchUp merges the parent's last commit into the branch. It happens in the
// worktree, so that a conflict cannot touch the parent's files.
func (t Tree) CatchUp(ctx context.Context) error {
	head, err := t.Git(ctx, t.Workspace, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	head = strings.TrimSpace(head)
	_, err = t.Git(ctx, t.Dir, t.authored("merge", "--quiet", "--ff", "--message", "Merge "+t.Branch, head)...)
	if err == nil {
		return t.unmarked(ctx, head)
	}
	unmerged, _ := t.Git(ctx, t.Dir, "diff", "--name-only", "--diff-filter=U", "-z")
	if unmerged == "" {
		return err
	}
	if _, err := t.Git(context.WithoutCancel(ctx), t.Dir, "merge", "--abort"); err != nil {
		return err
	}
	return &ConflictError{Files: names(unmerged), Command: "git " + strings.Join(t.authored("merge", head[:12]), " ")}
}

// Incoming returns the absolute paths that Land would change, and its diff.
func (t Tree) Incoming(ctx context.Context) (paths []string, diff string, err error) {
	out, err := t.Git(ctx, t.Workspace, "diff", "--name-only", "--no-renames", "--no-relative", "-z", "HEAD", t.Branch, "--")
	if err != nil || out == "" {
		return nil, "", err
	}
	for _, name := range names(out) {
		paths = append(paths, filepath.Join(t.top(), name))
	}
	diff, err = t.Git(ctx, t.Workspace, "diff", "--no-color", "--no-ext-diff", "HEAD", t.Branch, "--")
	return paths, diff, err
}

// Land moves the parent on to a branch that has caught up. Git refuses, changing
// nothing, if that would overwrite anything uncommitted.
func (t Tree) Land(ctx context.Context) error {
	_, err := t.Git(ctx, t.Workspace, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", t.Branch)
	return err
}

// Remove deletes the folder, unless it holds work that no commit has. Git looks
// after that, except in ignored files and submodules.
func (t Tree) Remove(ctx context.Context) error {
	if own, err := t.unmergeable(ctx); err != nil {
		return err
	} else if len(own) > 0 {
		return fmt.Errorf("git ignores, and so did not merge, %s", strings.Join(own, ", "))
	}
	_, err := t.Git(ctx, t.Workspace, "worktree", "remove", t.Dir)
	return err
}

// DeleteBranch deletes the branch. Git refuses unless it has been merged.
func (t Tree) DeleteBranch(ctx context.Context) error {
	_, err := t.Git(ctx, t.Workspace, "branch", "--delete", t.Branch)
	return err
}
