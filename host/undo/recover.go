package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
	"example.com/bulkhead/host/workspace"
)

// withJournal finishes what killed processes left, then runs act, if there is
// one, with the journal's lock still held. The store must be held.
func (s *Store) withJournal(ctx context.Context, act func() error) error {
	return s.locked(ctx, func() error {
		numbers, err := s.numbers(markerSuffix)
		for _, n := range numbers {
			if err := s.recoverTurn(ctx, s.journalBase(n)); err != nil && !errors.Is(err, errBusy) {
				return err
			}
		}
		if err != nil || act == nil {
			return err
		}
		return act()
	})
}

func (s *Store) recoverTurn(ctx context.Context, base string) error {
	info, err := os.Stat(base + markerSuffix)
	if err != nil {
		return nil // Its owner has just finished.
	}
	m, err := mark(base)
	if err != nil {
		return err
	}
	j, err := readJournal(base, true)
	defer m.release(j)
	if errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist) {
		return nil // It must not block new turns. An undo that reaches it says so.
	}
	if err == nil {
		_, err = s.blobs.Refresh()
	}
	if err != nil {
		return err
	}
	// Commands die with their host, so the turn wrote nothing after its last beats.
	err = s.answer(ctx, j, info.ModTime().Add(3*heartbeat))
	if errors.Is(err, blob.ErrMissing) || errors.Is(err, tree.ErrTooMany) {
		return j.add(record{Done: true, Watching: new(blob.ID), Unrecorded: []string{"."}})
	}
	return err
}

// answer settles each announcement in j: an edit or a command is recorded as far
// as it got, and an undo or a redo is taken back.
func (s *Store) answer(ctx context.Context, j *journal, deadline time.Time) error {
	for _, d := range j.writing {
		if err := s.root.Recover(d.Path); err != nil {
			return err
		}
	}
	if _, err := s.finishEdit(ctx, j, deadline); err != nil {
		return err
	}
	if j.restoring != nil {
		return s.rollBack(ctx, j)
	}
	if j.watching == (blob.ID{}) {
		return nil
	}
	now, err := s.scanner.Snapshot(ctx, tree.Doubts{})
	if err != nil {
		return err
	}
	deltas, err := s.scanner.Diff(tree.Delta{Path: ".", Before: tree.Top(j.watching), After: tree.Top(now)})
	if err != nil {
		return err
	}
	r := record{Watching: new(blob.ID)}
	r.Observed, r.Strays = s.splitAt(deadline, deltas)
	return s.record(j, r)
}

// rollBack takes back those of the announced steps that were carried out.
func (s *Store) rollBack(ctx context.Context, j *journal) error {
	var changes []change
	for _, d := range j.restoring {
		if err := s.root.Recover(d.Path); err != nil {
			return err
		}
		if info, err := s.root.OS().Lstat(d.Path); err == nil && info.IsDir() && d.Before.Kind != tree.Folder {
			d.After.Mode = info.Mode() & workspace.ModeBits // A new folder gets its mode in a second step.
		}
		changes = append(changes, change{Delta: d})
	}
	p := s.newPlan(ctx, &Result{})
	if err := p.reverse(chains(changes)); err != nil {
		return err
	}
	if _, err := p.carryOut(); err != nil {
		return err
	}
	return j.add(record{Done: true})
}

// splitAt parts the paths last written by deadline from those written after it.
// A git folder goes as a whole. A zero deadline never passes.
func (s *Store) splitAt(deadline time.Time, deltas []tree.Delta) (early, late []tree.Delta) {
	if deadline.IsZero() {
		return deltas, nil
	}
	isLate := map[string]bool{}
	for _, d := range deltas {
		info, err := s.root.OS().Lstat(d.Path)
		if err == nil && !info.IsDir() && !gitstate.IsIndex(d.Path) && info.ModTime().After(deadline) {
			isLate[displayPath(d.Path)] = true
		}
	}
	for _, d := range deltas {
		if isLate[displayPath(d.Path)] {
			late = append(late, d)
		} else {
			early = append(early, d)
		}
	}
	return early, late
}
