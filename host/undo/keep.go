package undo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
)

// keepCopies sets aside the files that the plan replaces and that may hold the
// user's work: nothing can tell a save in an editor from a write by the command
// that was running at the time.
func (p *plan) keepCopies() error {
	staying := map[blob.ID]bool{} // What is only renamed, or gets another mode, is not at risk.
	for _, step := range p.steps {
		staying[step.After.ID] = staying[step.After.ID] || step.After.IsSavedFile() && gitstate.Dir(step.Path) == ""
	}
	for _, step := range p.steps {
		if step.observed && step.Before.IsSavedFile() && !staying[step.Before.ID] && gitstate.Dir(step.Path) == "" {
			if _, err := p.keep(step.Before, step.Path); err != nil {
				return err
			}
			p.result.Kept = append(p.result.Kept, step.Path)
		}
	}
	return nil
}

// offerEarlier sets aside what the files that were left alone should have become,
// which would otherwise be out of the user's reach.
func (p *plan) offerEarlier(j *journal, left []Left) (err error) {
	if len(left) == 0 {
		return nil
	}
	all := chains(j.changes)
	for i := 0; err == nil && i < len(left); i++ {
		if at, ok := slices.BinarySearchFunc(all, left[i].Path, byPath); ok {
			if before := all[at].net().Before; before.IsSavedFile() && p.intact(before) {
				left[i].Earlier, err = p.keep(before, left[i].Path)
			}
		}
	}
	return err
}

// keep writes a plain copy of a saved file, and returns its name.
func (p *plan) keep(state tree.State, rel string) (name string, err error) {
	if p.result.KeptIn == "" {
		p.result.KeptIn = p.path(keptDir, time.Now().Format("2006-01-02T150405.000000"))
	}
	name = filepath.Join(p.result.KeptIn, rel)
	if err = p.copyOut(state, name); err != nil && !diskFull(err) {
		// One undo covers several turns, and another's version of this path is in the way.
		if name, err = os.MkdirTemp(p.result.KeptIn, "also-"); err == nil {
			name = filepath.Join(name, rel)
			err = p.copyOut(state, name)
		}
	}
	return name, err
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
