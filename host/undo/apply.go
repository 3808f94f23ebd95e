package undo

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"example.com/bulkhead/host/undo/tree"
	"example.com/bulkhead/host/workspace"
)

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
		var target []byte
		if target, err = p.blobs.Get(goal.ID); err == nil {
			err = p.root.Symlink(string(target), d.Path)
		}
	case !now.SameContent(goal) || !goal.Unsaved && now.Inode != goal.Inode:
		err = p.restoreFile(d.Path, now, goal)
	}
	if err == nil && now.Kind != goal.Kind && goal.Owner != 0 {
		uid, gid := goal.Owner.IDs()
		_ = root.Lchown(d.Path, uid, gid) // Only root may give a file away.
	}
	if err != nil || goal.Kind == tree.Link {
		return err
	}
	if info, err := root.Lstat(d.Path); err != nil || info.Mode()&workspace.ModeBits == goal.Mode {
		return err
	}
	return root.Chmod(d.Path, goal.Mode)
}

func (p *plan) restoreFile(rel string, now, goal tree.State) error {
	attributes, err := p.attributes.Of(rel, goal.ID)
	if err != nil {
		return err
	}
	return p.root.Replace(rel, workspace.Version{
		Content: p.blobs.Open(goal.ID), Mode: new(goal.Mode.Perm()), Attributes: attributes,
		// A hard link that was not there before belongs to another file, which must not change.
		Shared: now.Inode == goal.Inode,
	})
}
