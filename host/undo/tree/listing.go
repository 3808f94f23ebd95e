package tree

import (
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"

	"example.com/bulkhead/host/undo/blob"
)

// entry is one name in a listing, which is sorted by name.
type entry struct {
	name string
	State
	stamp uint64
	// fresh marks a file that was read so soon after a write that another write
	// could have left the stamp as it was.
	fresh bool
	// bulk marks a dependency or build folder.
	bulk bool
}

const (
	fixedSize   = 16 + 4*8 + 4 + 1 + 2
	bulkFlag    = 1 << 5
	unsavedFlag = 1 << 6
	freshFlag   = 1 << 7
)

func encode(entries []entry) []byte {
	size := 0
	for _, e := range entries {
		size += fixedSize + len(e.name)
	}
	b, le := make([]byte, 0, size), binary.LittleEndian
	for _, e := range entries {
		flags := byte(e.Kind)
		if e.Unsaved {
			flags |= unsavedFlag
		}
		if e.bulk {
			flags |= bulkFlag
		}
		if e.fresh {
			flags |= freshFlag
		}
		b = append(b, e.ID[:]...)
		b = le.AppendUint64(le.AppendUint64(le.AppendUint64(b, uint64(e.Size)), e.Inode), e.stamp)
		b = append(le.AppendUint32(le.AppendUint64(b, uint64(e.Owner)), uint32(e.Mode)), flags)
		b = append(le.AppendUint16(b, uint16(len(e.name))), e.name...)
	}
	return b
}

func decode(b []byte) ([]entry, error) {
	entries, le := make([]entry, 0, len(b)/(fixedSize+8)), binary.LittleEndian
	text := string(b) // One allocation for all the names.
	for len(b) >= fixedSize {
		end := fixedSize + int(le.Uint16(b[53:]))
		if end > len(b) {
			break
		}
		flags := b[52]
		entries = append(entries, entry{
			name: text[fixedSize:end],
			State: State{
				ID: blob.ID(b), Size: int64(le.Uint64(b[16:])), Inode: le.Uint64(b[24:]),
				Owner: Owner(le.Uint64(b[40:])), Mode: fs.FileMode(le.Uint32(b[48:])),
				Kind: Kind(flags &^ (bulkFlag | unsavedFlag | freshFlag)), Unsaved: flags&unsavedFlag != 0,
			},
			stamp: le.Uint64(b[32:]),
			bulk:  flags&bulkFlag != 0,
			fresh: flags&freshFlag != 0,
		})
		b, text = b[end:], text[end:]
	}
	if len(b) > 0 {
		return nil, blob.ErrMissing
	}
	return entries, nil
}

// list returns the entries of a listing. The zero ID is an empty one.
func (s *Scanner) list(id blob.ID) ([]entry, error) {
	if id == (blob.ID{}) {
		return nil, nil
	}
	data, err := s.blobs.Get(id)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

func search(entries []entry, name string) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

// find returns the entry called name, or an absent one.
func find(entries []entry, name string) entry {
	if i, ok := search(entries, name); ok {
		return entries[i]
	}
	return entry{name: name}
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
