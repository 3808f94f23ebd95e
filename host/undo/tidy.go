package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/tree"
)

// tidy drops old turns and the content that only they needed. It does so daily,
// or when the store has grown, and only while nobody else uses the store.
func (s *Store) tidy(ctx context.Context) error {
	sum, limit := s.readSummary(), s.opts.Limits.StoreSize
	grown := s.blobs.Size()-sum.Size > min(max(sum.Size, 64<<20), limit/16)
	if !grown && time.Since(sum.Tidied) < min(24*time.Hour, s.opts.Age) {
		return nil
	}
	s.holdMu.Lock()
	defer s.holdMu.Unlock()
	if s.holds > 0 {
		return nil
	}
	if alone, err := s.inUse.TryLock(); !alone {
		return err
	}
	defer s.inUse.Close()
	return s.locked(ctx, func() error {
		if unfinished, err := s.numbers(markerSuffix); err != nil || len(unfinished) > 0 {
			return err
		}
		s.loaded = false // The scanner's listings may go.
		if _, err := s.blobs.Refresh(); err != nil {
			return err
		}
		return errors.Join(s.dropKept(), s.dropContent(s.readSummary()))
	})
}

// liveSet is the content that is still needed.
type liveSet struct {
	blobs *blob.Store
	ids   map[blob.ID]struct{}
	size  int64
}

func (l *liveSet) add(state tree.State) {
	if _, known := l.ids[state.ID]; !known {
		if size, ok := l.blobs.Len(state.ID); ok {
			l.ids[state.ID], l.size = struct{}{}, l.size+size
		}
	}
}

func (s *Store) dropContent(sum summary) error {
	live := &liveSet{blobs: s.blobs, ids: map[blob.ID]struct{}{}}
	// What a lost listing would have named is saved again by the next snapshot.
	_ = s.scanner.Visit(".", tree.Top(sum.Snapshot), func(_ string, state tree.State) bool {
		live.add(state)
		return true
	})
	if err := s.dropTurns(live); err != nil {
		return err
	}
	// Copying what is live takes time, so a little waste may stay for a while.
	if waste := s.blobs.Size() - live.size; waste > live.size/8 || waste > 0 && time.Since(sum.Compacted) > s.opts.Age/4 {
		if err := s.blobs.Compact(live.ids); err != nil {
			return err
		}
		if err := s.attributes.Keep(s.blobs.Has); err != nil {
			return err
		}
		sum.Compacted = time.Now()
	}
	sum.Size, sum.Tidied = s.blobs.Size(), time.Now()
	return s.writeSummary(sum)
}

// dropTurns keeps the newest turn, and those before it that are young enough and
// fit in a quarter of the store. It adds their content to live.
func (s *Store) dropTurns(live *liveSet) error {
	numbers, err := s.numbers(journalSuffix)
	room := live.size + s.opts.Limits.StoreSize/4
	for i, n := range numbers {
		base := s.journalBase(n)
		if i > 0 && (live.size > room || s.expired(base+journalSuffix)) {
			err = errors.Join(err, os.Remove(base+journalSuffix))
			continue
		}
		room -= sizeOf(base + journalSuffix)
		j, err := readJournal(base, false)
		if errors.Is(err, errDamaged) {
			continue
		} else if err != nil {
			return err
		}
		for _, c := range j.changes {
			live.add(c.Before)
			live.add(c.After)
		}
	}
	return err
}

// dropKept does for the kept copies what dropTurns does for turns.
func (s *Store) dropKept() (err error) {
	folders, _ := os.ReadDir(s.path(keptDir)) // Absent until the first undo.
	room := s.opts.Limits.StoreSize / 8
	for _, folder := range slices.Backward(folders) {
		dir := s.path(keptDir, folder.Name())
		if room < 0 || s.expired(dir) {
			err = errors.Join(err, os.RemoveAll(dir))
		} else {
			room -= sizeOf(dir)
		}
	}
	return err
}

func (s *Store) expired(name string) bool { return time.Since(modified(name)) > s.opts.Age }

// modified is when a file was last written or, if that cannot be told, now.
func modified(name string) time.Time {
	if info, err := os.Stat(name); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error { // The function never fails.
		if info, err := os.Lstat(name); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
