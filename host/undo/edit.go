package undo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/bulkhead/host/undo/tree"
)

// Edit saves paths and all below them, calls act to change them, and records the
// result. If they cannot be saved, act is not called.
func (t *Turn) Edit(ctx context.Context, paths []string, act func() error) ([]Change, error) {
	s := t.store
	s.mu.Lock()
	defer s.mu.Unlock()
	defer t.closeIfIdle()
	if err := t.beginEdit(ctx, paths); err != nil {
		return nil, fmt.Errorf("nothing was changed, because %s could not be saved for undo: %w", strings.Join(paths, " and "), explain(err))
	}
	first := len(t.journal.changes)
	err := act()
	ctx = context.WithoutCancel(ctx)
	recordErr := t.finishEdit(ctx)
	changes := summarise(t.journal.changes[first:]).Changes
	if recordErr == nil {
		recordErr = t.settleOthers(ctx)
	}
	return changes, errors.Join(err, notRecorded(recordErr))
}

// settleOthers keeps an edit in order with the commands and jobs that run beside it.
func (t *Turn) settleOthers(ctx context.Context) error {
	if s := t.store; s.jobs || s.claimant(t) != nil {
		return s.settle(ctx, t, tree.Doubts{})
	}
	return nil
}

func (t *Turn) beginEdit(ctx context.Context, paths []string) error {
	s := t.store
	if err := t.open(ctx); err != nil {
		return err
	}
	if err := t.settleOthers(ctx); err != nil {
		return err
	}
	var r record
	for _, rel := range paths {
		r.Writing = append(r.Writing, tree.Delta{Path: rel})
	}
	for _, rel := range s.tops(paths) {
		before, err := s.scanner.Capture(ctx, rel)
		if err != nil {
			return err
		}
		r.Editing = append(r.Editing, tree.Delta{Path: rel, Before: before})
	}
	return s.record(t.journal, r)
}

// tops returns the fewest paths that cover paths and the folders that writing
// them would create.
func (s *Store) tops(paths []string) []string {
	var tops []string
	for _, rel := range paths {
		for dir := path.Dir(rel); dir != rel; dir = path.Dir(dir) {
			if _, err := s.root.OS().Lstat(dir); err == nil {
				break
			}
			rel = dir
		}
		tops = append(tops, rel)
	}
	tops = sortedSet(tops)
	return slices.DeleteFunc(slices.Clone(tops), func(rel string) bool {
		return slices.ContainsFunc(tops, func(top string) bool { return strings.HasPrefix(rel, top+"/") })
	})
}

func (t *Turn) finishEdit(ctx context.Context) error {
	deltas, err := t.store.finishEdit(ctx, t.journal, time.Time{})
	t.store.noteEdits(deltas)
	return err
}

// finishEdit records the edit that j announces, if there is one. What was written
// after a non-zero deadline is not the edit's doing.
func (s *Store) finishEdit(ctx context.Context, j *journal, deadline time.Time) (all []tree.Delta, err error) {
	if j.editing == nil {
		return nil, nil
	}
	for _, d := range j.editing {
		if d.After, err = s.scanner.Capture(ctx, d.Path); err != nil {
			return nil, err
		}
		deltas, err := s.scanner.Diff(d)
		if err != nil {
			return nil, err
		}
		all = append(all, deltas...)
	}
	r := record{Done: true}
	r.Certain, r.Strays = s.splitAt(deadline, all)
	return r.Certain, s.record(j, r)
}
