package undo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
	"example.com/bulkhead/host/workspace"
)

// keepCopies sets aside the files that the plan replaces and that may hold the
// user's work: nothing can tell a save in an editor from a write by the command
// that was running at the time.
func (p *plan) keepCopies() error {
	for _, step := range p.steps {
		if !step.observed || !step.Before.IsSavedFile() || step.Before.SameContent(step.After) ||
			gitstate.Dir(step.Path) != "" {
			continue
		}
		if p.result.KeptIn == "" {
			p.result.KeptIn = p.path(keptDir, time.Now().Format("2006-01-02T150405.000000"))
		}
		name := filepath.Join(p.result.KeptIn, filepath.FromSlash(step.Path))
		err := p.copyOut(step.Before, name)
		if err != nil && !diskFull(err) {
			// A later turn's version of this path is in the way.
			aside := filepath.Join(p.result.KeptIn, "earlier-"+time.Now().Format("150405.000000000"))
			err = p.copyOut(step.Before, filepath.Join(aside, filepath.FromSlash(step.Path)))
		}
		if err != nil {
			return err
		}
		p.result.Kept = append(p.result.Kept, step.Path)
	}
	return nil
}

func (s *Store) copyOut(state tree.State, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, s.blobs.Open(state.ID))
	return errors.Join(err, f.Close())
}

var (
	errChanged  = errors.New("it changed while it was being restored")
	errNotEmpty = errors.New("it is a folder that holds other files")
)

// carryOut takes the steps and returns those that it could. It stops only for a
// full disk; a path with any other trouble is left alone.
func (p *plan) carryOut() (done []change, err error) {
	p.ctx = context.WithoutCancel(p.ctx)
	failed := map[string]bool{}
	try := func(rel string, act func() error) {
		if err != nil || failed[rel] {
			return
		}
		failure := p.withAccess(rel, act)
		if failed[rel] = failure != nil; diskFull(failure) {
			err = failure
		} else if failure != nil && (!errors.Is(failure, errNotEmpty) || p.goal[rel].Kind != tree.Absent) {
			p.leave(rel, failure.Error())
		}
	}
	moved := map[string]bool{}
	for to, from := range moves(deltasOf(p.steps)) {
		try(from, func() error { return p.root.Rename(from, to) })
		moved[from], moved[to], failed[to] = true, true, failed[from]
	}
	for _, step := range slices.Backward(p.steps) {
		if !moved[step.Path] && (step.After.Kind == tree.Absent || swapsFolder(step.Delta)) {
			try(step.Path, func() error { return p.remove(step.Delta) })
		}
	}
	for _, step := range p.steps {
		if !moved[step.Path] && step.After.Kind != tree.Absent {
			failed[step.Path] = failed[step.Path] || failed[path.Dir(step.Path)] && p.now[path.Dir(step.Path)].Kind != tree.Folder
			try(step.Path, func() error { return p.write(step.Delta) })
		}
	}
	return slices.DeleteFunc(slices.Clone(p.steps), func(c change) bool { return failed[c.Path] }), err
}

// withAccess runs act, if need be with rel's folder writable for that moment.
func (p *plan) withAccess(rel string, act func() error) error {
	err := act()
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	root, dir := p.root.OS(), path.Dir(rel)
	info, statErr := root.Lstat(dir)
	if statErr != nil || root.Chmod(dir, info.Mode()|0o700) != nil {
		return err
	}
	return errors.Join(act(), root.Chmod(dir, info.Mode()&workspace.ModeBits))
}

func (p *plan) remove(d tree.Delta) error {
	switch now, err := p.scanner.Look(p.ctx, d.Path); {
	case err != nil || now.Kind == tree.Absent:
		return err
	case !now.SameContent(d.Before) && (now.Kind != tree.Folder || d.Before.Kind != tree.Folder):
		return errChanged
	}
	err := p.root.Remove(d.Path)
	if errors.Is(err, fs.ErrExist) {
		return errNotEmpty
	}
	return err
}

func (p *plan) write(d tree.Delta) error {
	root, goal := p.root.OS(), d.After
	now, err := p.scanner.Look(p.ctx, d.Path)
	switch {
	case err != nil || now.Same(goal):
		return err
	case now.Kind == tree.Folder && goal.Kind == tree.Folder:
	case now.Kind != tree.Absent && !now.SameContent(d.Before) && !now.SameContent(goal):
		return errChanged
	case goal.Kind == tree.Folder:
		err = root.Mkdir(d.Path, 0o700)
	case goal.Kind == tree.Link:
		target, err := p.blobs.Get(goal.ID)
		if err != nil {
			return err
		}
		return p.root.Symlink(string(target), d.Path)
	case !now.SameContent(goal) || !goal.Unsaved && now.Inode != goal.Inode:
		// A hard link that was not there before belongs to another file, which must not change.
		return p.root.Restore(d.Path, p.blobs.Open(goal.ID), goal.Mode, now.Inode == goal.Inode)
	}
	if err != nil {
		return err
	}
	return root.Chmod(d.Path, goal.Mode)
}
