package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/trust"
	"example.com/bulkhead/host/undo"
	"example.com/bulkhead/host/workers"
	"example.com/bulkhead/host/workspace"
	"example.com/bulkhead/host/worktree"
	"example.com/bulkhead/sdk/paths"
)

// worktreesDir lies beside Bulkhead's own folders, which no command may read.
func (p *Project) worktreesDir() string {
	return filepath.Join(p.Dirs.Data+"-worktrees", filepath.Base(p.StateDir))
}

// findRepository returns the one that the seat's workspace is in. The host's git
// calls may write to its git folder and to the worktrees.
func (st *seat) findRepository(ctx context.Context) (*worktree.Repository, error) {
	st.session.crew.repository.Lock()
	defer st.session.crew.repository.Unlock()
	if st.repository != nil {
		return st.repository, nil
	}
	var writable []string
	git := func(ctx context.Context, dir string, args ...string) (string, error) {
		return st.gate.Git(ctx, writable, dir, args...)
	}
	found, err := worktree.Find(ctx, git, st.gate.Root.Dir())
	if err != nil {
		return nil, err
	}
	st.repository, writable = found, []string{found.Common, st.session.worktreesDir()}
	return found, os.MkdirAll(st.session.worktreesDir(), 0o700)
}

// worktreeOf returns a child's worktree, making it anew if a merge removed it.
func (st *seat) worktreeOf(ctx context.Context, dir string) (worktree.Tree, error) {
	repository, err := st.findRepository(ctx)
	if err != nil {
		return worktree.Tree{}, err
	}
	st.session.crew.repository.Lock()
	defer st.session.crew.repository.Unlock()
	tree := repository.At(dir)
	return tree, tree.Ensure(ctx, st.gate.Hides)
}

func (st *seat) addWorktree(ctx context.Context, r *workers.Record) (warning string, err error) {
	if r.ReadOnly {
		return "", errors.New("a worktree adds a branch, and this work mode is read-only; start the worker without one")
	}
	// The name is new each time, so that a checkout which a crash cut short is never used.
	dir := filepath.Join(st.session.worktreesDir(), r.Name+"-"+strings.ToLower(rand.Text()[:5]))
	tree, err := st.worktreeOf(ctx, dir)
	if errors.Is(err, worktree.ErrNoCommit) {
		r.State, r.Summary = workers.NeedsCommit, err.Error()
		return "", nil
	} else if err != nil {
		return "", err
	}
	r.Worktree, r.Branch = dir, tree.Branch
	if n := tree.Uncommitted(ctx); n > 0 {
		r.Task += "\n\n(Your worktree starts from the last commit, without your parent's uncommitted changes.)"
		warning = fmt.Sprintf("(Its worktree starts from your last commit, without your uncommitted changes: %d.)", n)
	}
	return warning, nil
}

// Unmerged implements workers.Shop.
func (st *seat) Unmerged(ctx context.Context) []string {
	repository, err := st.findRepository(ctx)
	if err != nil {
		return nil
	}
	return repository.Unmerged(ctx)
}

// enterWorktree gives a worker's seat a gate of its own, for this turn.
func (st *seat) enterWorktree(ctx context.Context) error {
	s := st.session
	tree, err := st.parent.worktreeOf(ctx, st.worker.Worktree)
	if err != nil {
		return err
	}
	root, err := workspace.Open(tree.Home())
	if err != nil {
		return err
	}
	branches, err := tree.Branches(ctx)
	if err == nil {
		err = st.awaitTrust(ctx, root.Dir())
	}
	var shared []string
	if err == nil {
		shared, err = tree.Shared(ctx)
	}
	var store *undo.Store
	if err == nil {
		store, err = s.openUndo(root)
	}
	if err != nil {
		return errors.Join(err, root.Close())
	}
	st.gate = s.newGate(s.gate.Authority, root, store)
	st.gate.GitWritable = tree.Writable()
	st.gate.Pool.Readable = append(st.gate.Pool.Readable, st.parent.lends(shared)...)
	store.Warm()
	st.leave = func() error {
		st.gate.Pool.Keep(nil)
		// An interrupted worker's files stay in its worktree, and a merge commits them.
		if ctx.Err() == nil {
			if err = tree.Verify(ctx, branches); err == nil {
				err = tree.Commit(ctx, commitMessage(st.worker))
			}
		}
		return errors.Join(err, store.Close(), root.Close())
	}
	return nil
}

// lends returns what a worker in a worktree may read beside it: whatever was lent to
// its parent, since links lead on to there, and those of dirs that the parent may read
// whole. A rule hides by the path from a workspace, so it would not hold in them.
func (st *seat) lends(dirs []string) []string {
	within := func(dir, path string) bool {
		_, ok := paths.Within(dir, path)
		return ok
	}
	hidden := sync.OnceValue(st.gate.HiddenPaths)
	return slices.Concat(st.gate.Pool.Readable[1:], slices.DeleteFunc(dirs, func(dir string) bool {
		return !within(st.gate.Root.Dir(), dir) ||
			slices.ContainsFunc(hidden(), func(path string) bool { return within(dir, path) || within(path, dir) })
	}))
}

func commitMessage(r workers.Record) string {
	return terminal.Line(cmp.Or(r.Purpose, "Work of "+r.Name), 72)
}

// awaitTrust holds a worker until a person has trusted its worktree's settings.
func (st *seat) awaitTrust(ctx context.Context, dir string) error {
	s := st.session
	status, err := trust.CheckCopy(s.Dirs, dir, s.Root.Dir())
	if err != nil || !status.HasProject || status.Trusted {
		return err
	}
	if status, err = trust.Check(s.Dirs, dir); err != nil || status.Trusted {
		return err
	}
	files := strings.Join(status.Files, ", ")
	if s.options.Ask == nil {
		return fmt.Errorf("%s: its worktree holds project settings that are not trusted (%s), and nobody can be asked here; the user must commit them and run `bulkhead trust`", workers.NeedsTrust, files)
	}
	grant, err := trust.Offer(s.Dirs, dir)
	if err != nil {
		return err
	}
	st.tree.Update(st.worker.Name, func(r *workers.Record) { r.State = workers.NeedsTrust })
	question := event.Question{Worker: st.worker.Name, Text: "trusting the project settings in this worker's worktree (" + files + ")", Choices: []event.Choice{event.Once}}
	answer, err := st.gate.Question(ctx, question, "")
	if err != nil {
		return err
	}
	if !slices.Contains(question.Choices, answer.Choice) {
		return fmt.Errorf("the user did not trust the settings in its worktree, so it never started. %s", answer.Text)
	}
	st.tree.Update(st.worker.Name, func(r *workers.Record) { r.State = workers.Running })
	return grant()
}

// Merge implements workers.Shop.
func (st *seat) Merge(ctx context.Context, r workers.Record) (workers.State, string, error) {
	tree, err := st.worktreeOf(ctx, r.Worktree)
	if err != nil {
		return "", "", err
	}
	var conflict *worktree.ConflictError
	if err = tree.Verify(ctx, nil); err == nil {
		err = tree.Commit(ctx, commitMessage(r))
	}
	if err == nil {
		err = tree.CatchUp(ctx)
	}
	if errors.As(err, &conflict) {
		return workers.Conflict, conflict.Error(), nil
	} else if err != nil {
		return "", "", err
	}
	paths, diff, err := tree.Incoming(ctx)
	if err != nil {
		return "", "", err
	}
	summary := workers.MergedSummary
	if len(paths) == 0 {
		summary = "Its branch had nothing new for you."
	}
	err = st.Turn.Merge(ctx, r.Name, paths, diff, func() error {
		// Once begun, a merge is not left half done.
		ctx := context.WithoutCancel(ctx)
		st.session.crew.repository.Lock()
		defer st.session.crew.repository.Unlock()
		if err := tree.Land(ctx); err != nil {
			return fmt.Errorf("your files are unchanged; commit your own changes, then merge again (%w)", err)
		}
		st.tree.Update(r.Name, func(r *workers.Record) { r.MergedIn = st.undoableTurn() })
		if err := tree.Remove(ctx); err != nil {
			summary += fmt.Sprintf(" Its worktree %s was kept: %v.", tree.Home(), err)
			return nil
		}
		return errors.Join(tree.DeleteBranch(ctx), os.RemoveAll(st.session.Dirs.Project(tree.Home())))
	})
	return workers.Merged, summary, err
}

// undoableTurn is the number of the person's turn whose undo takes back what the
// seat changes. It is zero in a worktree.
func (st *seat) undoableTurn() int {
	switch {
	case st.gate != st.session.gate:
		return 0
	case st.parent != nil:
		return st.parent.undoableTurn()
	}
	return st.Scope.Turn
}
