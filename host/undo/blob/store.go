// Package blob keeps content by its hash, once, in append-only pack files.
//
// Several processes may use one folder: each appends to a pack that it has
// locked, and reads everyone's. Nothing is synced, because a killed process
// loses nothing that it wrote; what a power cut damages fails its hash.
package blob

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"
)

// ErrMissing is wrapped by the error for content that is absent or damaged.
var ErrMissing = errors.New("the saved copy is missing or damaged")

// ID names content: the first half of its SHA-256.
type ID [16]byte

// Sum returns the ID of data.
func Sum(data []byte) ID {
	sum := sha256.Sum256(data)
	return ID(sum[:len(ID{})])
}

// SumReader returns the ID and the length of what r holds.
func SumReader(r io.Reader) (ID, int64, error) {
	h := sha256.New()
	n, err := io.Copy(h, r)
	return ID(h.Sum(nil)), n, err
}

// MarshalText writes the ID in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(id) {
		return fmt.Errorf("%q is not a content ID", text)
	}
	*id = ID(raw)
	return nil
}

// Store is a folder of packs. It is safe for concurrent use.
type Store struct {
	dir string

	mu     sync.RWMutex
	places map[ID]place
	packs  []*pack
	own    *writer
	size   int64
}

// place is kept small and free of pointers: there is one per file in the workspace.
type place struct {
	offset int64
	size   uint32
	pack   uint32
}

// New returns the store in dir, which must exist before Refresh is called.
func New(dir string) *Store { return &Store{dir: dir, places: map[ID]place{}} }

// Len returns the length of the content, and whether the store has it.
func (s *Store) Len(id ID) (int64, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	p, ok := s.places[id]
	return int64(p.size), ok
}

// Has reports whether the store has the content.
func (s *Store) Has(id ID) bool {
	_, ok := s.Len(id)
	return ok
}

// Size is the number of bytes in all packs.
func (s *Store) Size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.size
}

// Get returns content that fits in memory.
func (s *Store) Get(id ID) ([]byte, error) {
	size, _ := s.Len(id)
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buf.ReadFrom(s.Open(id))
	return buf.Bytes(), err
}

// Open returns a reader that ends in ErrMissing, in place of io.EOF, unless it
// delivered exactly the content.
func (s *Store) Open(id ID) io.Reader {
	s.mu.RLock()
	defer s.mu.RUnlock()
	v := &verifier{store: s, want: id, hash: sha256.New(), source: bytes.NewReader(nil)}
	if p, ok := s.places[id]; ok {
		v.source = s.section(p)
	}
	return v
}

func (s *Store) section(at place) io.Reader {
	p := s.packs[at.pack]
	if w := s.own; w != nil && w.pack == at.pack {
		if start := at.offset - (p.end - int64(len(w.tail))); start >= 0 {
			return bytes.NewReader(bytes.Clone(w.tail[start:][:at.size]))
		}
	}
	return io.NewSectionReader(p.data, at.offset, int64(at.size))
}

type verifier struct {
	store  *Store
	source io.Reader
	hash   hash.Hash
	want   ID
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.source.Read(p)
	v.hash.Write(p[:n])
	if err == io.EOF && ID(v.hash.Sum(nil)) != v.want {
		v.store.mu.Lock()
		defer v.store.mu.Unlock()
		delete(v.store.places, v.want) // So that the next Put stores a good copy.
		return n, ErrMissing
	}
	return n, err
}
