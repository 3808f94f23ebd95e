package worktree

import (
	"context"
	"fmt"
	"strings"
)

// identified puts a stand-in author before args, where the user has set none.
func (t Tree) identified(ctx context.Context, args ...string) []string {
	if _, err := t.Git(ctx, t.Dir, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"); err != nil {
		return append([]string{"-c", "user.name=Bulkhead", "-c", "user.email=bulkhead@localhost"}, args...)
	}
	return args
}

// Commit puts on the branch whatever the worker left uncommitted.
func (t Tree) Commit(ctx context.Context, message string) error {
	if problems, _ := t.Git(ctx, t.Dir, "diff", "--check", "--diff-filter=U"); strings.Contains(problems, "conflict marker") {
		return fmt.Errorf("its merge still has conflict markers:\n%s", problems)
	}
	status, err := t.Git(ctx, t.Dir, "status", "--porcelain")
	if err != nil || status == "" {
		return err
	}
	if _, err := t.Git(ctx, t.Dir, "add", "--all"); err != nil {
		return err
	}
	_, err = t.Git(ctx, t.Dir, t.identified(ctx, "commit", "--quiet", "--allow-empty", "--message", message)...)
	return err
}

// ConflictError means that the branch and the parent changed the same lines.
type ConflictError struct {
	Files []string
	// Commit is the parent's, which the worker can merge to settle the conflict.
	Commit string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("conflict in %s; your files are unchanged. Send the worker: run `git merge %.12s`, resolve the conflicts and commit. Then merge again",
		strings.Join(e.Files, ", "), e.Commit)
}

// CatchUp merges the parent's last commit into the branch. It happens in the
// worktree, so that a conflict cannot touch the parent's files.
func (t Tree) CatchUp(ctx context.Context) error {
	head, err := t.Git(ctx, t.Workspace, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	head = strings.TrimSpace(head)
	_, err = t.Git(ctx, t.Dir, t.identified(ctx, "merge", "--quiet", "--ff", "--message", "Merge "+t.Branch, head)...)
	if err == nil {
		return nil
	}
	unmerged, _ := t.Git(ctx, t.Dir, "diff", "--name-only", "--diff-filter=U", "-z")
	if unmerged == "" {
		return err
	}
	if _, err := t.Git(context.WithoutCancel(ctx), t.Dir, "merge", "--abort"); err != nil {
		return err
	}
	return &ConflictError{Files: strings.Split(strings.TrimSuffix(unmerged, "\x00"), "\x00"), Commit: head}
}

// Incoming returns the paths that Land would change, from the top of the repository,
// and its diff.
func (t Tree) Incoming(ctx context.Context) (paths []string, diff string, err error) {
	names, err := t.Git(ctx, t.Workspace, "diff", "--name-only", "--no-renames", "--no-relative", "-z", "HEAD", t.Branch, "--")
	if err != nil || names == "" {
		return nil, "", err
	}
	diff, err = t.Git(ctx, t.Workspace, "diff", "--no-color", "--no-ext-diff", "HEAD", t.Branch, "--")
	return strings.Split(strings.TrimSuffix(names, "\x00"), "\x00"), diff, err
}

// Land moves the parent on to a branch that has caught up. Git refuses, changing
// nothing, if that would overwrite anything uncommitted.
func (t Tree) Land(ctx context.Context) error {
	_, err := t.Git(ctx, t.Workspace, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", t.Branch)
	return err
}

// Remove deletes the folder. Git refuses if it holds anything uncommitted.
func (t Tree) Remove(ctx context.Context) error {
	_, err := t.Git(ctx, t.Workspace, "worktree", "remove", t.Dir)
	return err
}

// DeleteBranch deletes the branch. Git refuses unless it has been merged.
func (t Tree) DeleteBranch(ctx context.Context) error {
	_, err := t.Git(ctx, t.Workspace, "branch", "--delete", t.Branch)
	return err
}
