package blob

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"

	"github.com/gofrs/flock"
)

// writer appends to the one pack that this process has locked.
type writer struct {
	pack  uint32
	index *os.File
	lock  *flock.Flock
	// tail is the end of the pack, and records the end of its index, until they are flushed.
	tail, records []byte
}

// These bound what waits for a flush, and so how much work a kill throws away.
const (
	maxTail    = 256 << 10
	maxRecords = 1024 * recordSize
)

// Put stores data. Other processes see it after Flush.
func (s *Store) Put(data []byte) (ID, error) {
	id := Sum(data)
	if s.Has(id) {
		return id, nil
	} else if len(data) > maxTail {
		return s.PutReader(bytes.NewReader(data))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.claim()
	if err == nil && (len(s.own.tail)+len(data) > maxTail || len(s.own.records) >= maxRecords) {
		err = s.flush()
	}
	if _, known := s.places[id]; err == nil && !known {
		s.own.tail = append(s.own.tail, data...)
		s.appended(id, int64(len(data)))
	}
	return id, err
}

// PutReader stores what r holds, which must be under 4 GiB.
func (s *Store) PutReader(r io.Reader) (ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.claim(), s.flush()); err != nil {
		return ID{}, err
	}
	p := s.packs[s.own.pack]
	id, size, err := SumReader(io.TeeReader(r, io.NewOffsetWriter(p.data, p.end)))
	if _, known := s.places[id]; err != nil || known {
		return id, errors.Join(err, p.data.Truncate(p.end))
	}
	s.appended(id, size)
	return id, nil
}

// appended notes the content that the pack now ends in.
func (s *Store) appended(id ID, size int64) {
	at := place{s.packs[s.own.pack].end, uint32(size), s.own.pack}
	s.remember(id, at)
	s.own.records = appendRecord(s.own.records, id, at)
}

// Flush makes what was put survive this process.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flush()
}

func (s *Store) flush() error {
	w := s.own
	if w == nil || len(w.records) == 0 {
		return nil
	}
	p := s.packs[w.pack]
	if _, err := p.data.WriteAt(w.tail, p.end-int64(len(w.tail))); err != nil {
		return err
	}
	w.tail = w.tail[:0]
	if _, err := w.index.WriteAt(w.records, p.indexed); err != nil {
		return err
	}
	p.indexed += int64(len(w.records))
	w.records = w.records[:0]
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
