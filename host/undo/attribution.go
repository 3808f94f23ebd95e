package undo

import (
	"context"
	"slices"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
)

// attribution decides whose the changes between two snapshots are:
//
//   - while a command runs, or a job in the turn that started it, the turn's;
//   - while only older jobs run, nobody's: they are strays, which undo names and leaves;
//   - otherwise the user's.
type attribution struct {
	// base is the snapshot up to which every change has been attributed.
	base blob.ID
	// edited holds the states that edits have left since base.
	edited map[string]tree.State

	open     []*Turn
	latest   *Turn // Takes the strays.
	jobs     bool
	jobsTurn *Turn
}

// JobsRunning tells the store whether background jobs may be writing. Call it
// with true between Command and its finish when that command starts a job, and
// with false when the last job has ended.
func (s *Store) JobsRunning(running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !running && s.jobs {
		s.jobsTurn = nil
		// A failure leaves the changes to the next snapshot, or in place.
		_ = s.holding(s.background, func() error { return s.settle(s.background, nil, tree.Doubts{}) })
	}
	s.jobs = running
	for _, t := range s.open {
		if running && t.running > 0 && !t.ended {
			s.jobsTurn = t
		}
	}
}

// claimant returns the turn that changes since base belong to, if any.
func (s *Store) claimant(preferred *Turn) *Turn {
	for _, t := range append([]*Turn{preferred}, s.open...) {
		if t != nil && t.journal.watching != (blob.ID{}) {
			return t
		}
	}
	return nil
}

// settle takes a snapshot and attributes what has changed since the last.
func (s *Store) settle(ctx context.Context, preferred *Turn, doubts tree.Doubts) error {
	now, err := s.scanner.Snapshot(ctx, doubts)
	if err != nil {
		return err
	}
	if t := s.claimant(preferred); t != nil {
		deltas, err := s.changesUpTo(now)
		if err != nil {
			return err
		}
		if err := s.record(t.journal, record{Observed: deltas, Watching: t.nextWatch(now)}); err != nil {
			return err
		}
	} else if s.jobs && s.latest != nil && s.base != (blob.ID{}) {
		// Strays stay in place, so failing to name them loses nothing.
		if deltas, err := s.changesUpTo(now); err == nil && len(deltas) > 0 {
			_ = s.latest.journal.add(record{Strays: deltas})
		}
	}
	s.base, s.edited = now, nil
	for _, t := range s.open {
		if next := t.nextWatch(now); t.journal.watching != *next {
			if err := t.journal.add(record{Watching: next}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Turn) nextWatch(now blob.ID) *blob.ID {
	if t.running == 0 && t.store.jobsTurn != t {
		return new(blob.ID)
	}
	return &now
}

// noteEdits keeps the next snapshot from finding these changes again.
func (s *Store) noteEdits(deltas []tree.Delta) {
	if s.edited == nil {
		s.edited = map[string]tree.State{}
	}
	for _, d := range deltas {
		s.edited[d.Path] = d.After
	}
}

func (s *Store) changesUpTo(now blob.ID) (changes []tree.Delta, err error) {
	deltas, err := s.scanner.Diff(tree.Delta{Path: ".", Before: tree.Top(s.base), After: tree.Top(now)})
	for _, d := range deltas {
		if state, ok := s.edited[d.Path]; ok {
			if d.Before = state; state.Same(d.After) {
				continue
			}
		}
		changes = append(changes, d)
	}
	return changes, err
}

// record adds r to a journal, after the content that it refers to, and with the
// marks of the git folders that it touches.
func (s *Store) record(j *journal, r record) error {
	r.Observed = slices.DeleteFunc(r.Observed, func(d tree.Delta) bool {
		return gitstate.IsLock(d.Path) && d.Before.Kind != tree.Absent || s.sameStaged(d.Path, d.Before, d.After)
	})
	var dirs []string
	for _, d := range slices.Concat(r.Certain, r.Observed) {
		if gitstate.IsCore(d.Path) {
			dirs = append(dirs, gitstate.Dir(d.Path))
		}
	}
	for _, dir := range sortedSet(dirs) {
		r.Marks = append(r.Marks, tree.Delta{Path: dir, After: tree.State{ID: gitstate.Mark(s.root, dir)}})
	}
	if err := s.blobs.Flush(); err != nil {
		return err
	}
	return j.add(r)
}

// sameStaged reports whether rel is a git index whose two states stage the same.
func (s *Store) sameStaged(rel string, a, b tree.State) bool {
	if !gitstate.IsIndex(rel) || !a.IsSavedFile() || !b.IsSavedFile() {
		return false
	}
	contents, err := s.contents(a, b)
	return err == nil && gitstate.Staged(contents[0]) == gitstate.Staged(contents[1])
}

// contents loads saved files and links. Anything else counts as empty.
func (s *Store) contents(states ...tree.State) (all [][]byte, err error) {
	all = make([][]byte, len(states))
	for i, state := range states {
		if err == nil && state.HasContent() {
			all[i], err = s.blobs.Get(state.ID)
		}
	}
	return all, err
}
