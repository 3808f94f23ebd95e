package blob

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A pack is two files: the contents end to end, and an index with one record
// (ID, offset, length) for each. A record is written after its content.
type pack struct {
	name    string
	data    *os.File
	indexed int64 // Bytes of the index that are known.
	end     int64 // Where the last known content ends.
}

const (
	dataSuffix  = ".pack"
	indexSuffix = ".index"
	lockSuffix  = ".lock"
	recordSize  = 16 + 8 + 4
)

func (s *Store) path(name, suffix string) string { return filepath.Join(s.dir, name+suffix) }

// Refresh learns what other processes have stored. It reports whether content
// has gone, in which case IDs from before may be missing.
func (s *Store) Refresh() (shrunk bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refresh()
}

func (s *Store) refresh() (shrunk bool, err error) {
	files, err := os.ReadDir(s.dir)
	if err != nil {
		return false, err
	}
	var names []string
	for _, f := range files {
		if name, ok := strings.CutSuffix(f.Name(), indexSuffix); ok {
			names = append(names, name)
		}
	}
	if shrunk = slices.ContainsFunc(s.packs, func(p *pack) bool { return !slices.Contains(names, p.name) }); shrunk {
		s.forget()
	}
	for _, name := range names {
		if _, err := s.load(name); err != nil {
			return shrunk, err
		}
	}
	return shrunk, nil
}

// load reads the new records of a pack and returns its number.
func (s *Store) load(name string) (uint32, error) {
	n := slices.IndexFunc(s.packs, func(p *pack) bool { return p.name == name })
	if n < 0 {
		data, err := os.OpenFile(s.path(name, dataSuffix), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return 0, err
		}
		n, s.packs = len(s.packs), append(s.packs, &pack{name: name, data: data})
	}
	return uint32(n), s.readIndex(uint32(n))
}

func (s *Store) readIndex(n uint32) error {
	p := s.packs[n]
	index, err := os.Open(s.path(p.name, indexSuffix))
	if err != nil {
		return err
	}
	defer index.Close()
	info, err := p.data.Stat()
	if err != nil {
		return err
	}
	if whole, err := index.Stat(); err == nil && len(s.places) == 0 {
		s.places = make(map[ID]place, whole.Size()/recordSize) // Growing it would take twice as long.
	}
	records := bufio.NewReader(io.NewSectionReader(index, p.indexed, math.MaxInt64-p.indexed))
	var record [recordSize]byte
	for {
		if _, err := io.ReadFull(records, record[:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		at := place{int64(binary.LittleEndian.Uint64(record[16:])), binary.LittleEndian.Uint32(record[24:]), n}
		if at.offset != p.end || at.offset+int64(at.size) > info.Size() {
			return nil // The rest did not reach the disk.
		}
		p.indexed += recordSize
		s.remember(ID(record[:]), at)
	}
}

func (s *Store) remember(id ID, at place) {
	s.places[id] = at
	s.packs[at.pack].end += int64(at.size)
	s.size += int64(at.size)
}

func appendRecord(records []byte, id ID, at place) []byte {
	records = append(records, id[:]...)
	records = binary.LittleEndian.AppendUint64(records, uint64(at.offset))
	return binary.LittleEndian.AppendUint32(records, at.size)
}

func (s *Store) forget() {
	if s.own != nil {
		s.own.index.Close()
		s.own.lock.Close()
	}
	for _, p := range s.packs {
		p.data.Close()
	}
	s.places, s.packs, s.own, s.size = map[ID]place{}, nil, nil, 0
}

// Close releases the files. What was not flushed is dropped.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget()
}
