package blob

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Compact drops all content but live. No other process may be using the store,
// and each must call Refresh before it does again.
func (s *Store) Compact(live map[ID]struct{}) error {
	if err := s.Flush(); err != nil {
		return err
	}
	next, name := New(s.dir), rand.Text()
	err := next.tryClaim(name)
	if err == nil {
		err = s.copyTo(next, live)
	}
	next.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget()
	// Whichever copy is whole stays: the new one, or after a failure the old.
	files, listErr := os.ReadDir(s.dir)
	for _, f := range files {
		if isNew := strings.HasPrefix(f.Name(), name); isNew == (err != nil) {
			listErr = errors.Join(listErr, os.Remove(filepath.Join(s.dir, f.Name())))
		}
	}
	_, refreshErr := s.refresh()
	return errors.Join(err, listErr, refreshErr)
}

func (s *Store) copyTo(next *Store, live map[ID]struct{}) error {
	for _, id := range s.inOrder(live) {
		if err := s.copyOne(next, id); err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
	}
	// The old packs are about to go, so this copy must survive a power cut.
	return errors.Join(next.Flush(), next.packs[0].data.Sync(), next.own.index.Sync())
}

// inOrder sorts content as it lies on the disk.
func (s *Store) inOrder(ids map[ID]struct{}) []ID {
	s.mu.RLock()
	defer s.mu.RUnlock()
	type located struct {
		id ID
		at place
	}
	all := make([]located, 0, len(ids))
	for id := range ids {
		all = append(all, located{id, s.places[id]})
	}
	slices.SortFunc(all, func(a, b located) int {
		return cmp.Or(cmp.Compare(a.at.pack, b.at.pack), cmp.Compare(a.at.offset, b.at.offset))
	})
	sorted := make([]ID, len(all))
	for i, l := range all {
		sorted[i] = l.id
	}
	return sorted
}

func (s *Store) copyOne(next *Store, id ID) error {
	if size, _ := s.Len(id); size > maxTail {
		_, err := next.PutReader(s.Open(id))
		return err
	}
	data, err := s.Get(id)
	if err == nil {
		_, err = next.Put(data)
	}
	return err
}
