package blob

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// writer appends to the one pack that this process has locked.
type writer struct {
	pack    uint32
	index   *os.File
	lock    *flock.Flock
	pending []byte
}

// maxPending bounds how much work a kill throws away.
const maxPending = 1024 * recordSize

func (s *Store) add(write func(io.Writer) (ID, int64, error)) (ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.claim(); err != nil {
		return ID{}, err
	}
	p := s.packs[s.own.pack]
	id, size, err := write(io.NewOffsetWriter(p.data, p.end))
	if _, known := s.places[id]; err != nil || known {
		return id, errors.Join(err, p.data.Truncate(p.end))
	}
	at := place{p.end, uint32(size), s.own.pack}
	s.remember(id, at)
	if s.own.pending = appendRecord(s.own.pending, id, at); len(s.own.pending) >= maxPending {
		return id, s.flush()
	}
	return id, nil
}

// Flush makes what was put survive this process.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flush()
}

func (s *Store) flush() error {
	if s.own == nil || len(s.own.pending) == 0 {
		return nil
	}
	p := s.packs[s.own.pack]
	if _, err := s.own.index.WriteAt(s.own.pending, p.indexed); err != nil {
		return err
	}
	p.indexed += int64(len(s.own.pending))
	s.own.pending = s.own.pending[:0]
	return nil
}

// claim takes a pack that no other process writes to, so that there are only as
// many packs as there have been processes at one time.
func (s *Store) claim() error {
	for _, p := range s.packs {
		if s.own != nil {
			break
		}
		if err := s.tryClaim(p.name); err != nil {
			return err
		}
	}
	if s.own != nil {
		return nil
	}
	return s.tryClaim(rand.Text())
}

func (s *Store) tryClaim(name string) error {
	w := &writer{lock: flock.New(s.path(name, lockSuffix))}
	locked, err := w.lock.TryLock()
	if !locked {
		return err
	}
	if w.index, err = os.OpenFile(s.path(name, indexSuffix), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		w.pack, err = s.load(name)
	}
	if err == nil { // Cut off what a killed writer left unfinished.
		p := s.packs[w.pack]
		err = errors.Join(w.index.Truncate(p.indexed), p.data.Truncate(p.end))
	}
	if err != nil {
		w.index.Close()
		w.lock.Close()
		return err
	}
	s.own = w
	return nil
}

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
	for id := range live {
		if _, err := next.PutReader(s.Open(id)); err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
	}
	// The old packs are about to go, so this copy must survive a power cut.
	return errors.Join(next.Flush(), next.packs[0].data.Sync(), next.own.index.Sync())
}
