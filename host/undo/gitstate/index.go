package gitstate

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"example.com/bulkhead/host/undo/blob"
)

// Staged sums up what an index stages: paths, modes, objects and flags. It leaves
// out the cached file times, which `git status` rewrites. An index that it cannot
// read is summed up by its bytes.
func Staged(index []byte) blob.ID {
	for _, objectSize := range []int{20, 32} { // SHA-1 or SHA-256; the header does not say.
		if id, ok := sumEntries(index, objectSize); ok {
			return id
		}
	}
	return blob.Sum(index)
}

// The layout of an entry, from gitformat-index(5).
const (
	headerSize   = 12
	modeAt       = 24
	objectAt     = 40
	extendedFlag = 0x4000
	lengthMask   = 0x0fff
)

func sumEntries(index []byte, objectSize int) (id blob.ID, ok bool) {
	if len(index) < headerSize || string(index[:4]) != "DIRC" {
		return id, false
	}
	version, count := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:])
	h, rest := sha256.New(), index[headerSize:]
	for range count {
		size := entrySize(rest, objectSize, version)
		if size == 0 {
			return id, false
		}
		h.Write(rest[modeAt : modeAt+4])
		h.Write(rest[objectAt:size])
		rest = rest[size:]
	}
	// Extensions have a name and a length. Those in lower case are not mere caches.
	for len(rest) >= 8+objectSize {
		size := 8 + uint64(binary.BigEndian.Uint32(rest[4:]))
		if size > uint64(len(rest)) {
			return id, false
		}
		if rest[0] >= 'a' {
			h.Write(rest[:size])
		}
		rest = rest[size:]
	}
	return blob.ID(h.Sum(nil)), len(rest) == objectSize
}

// entrySize returns the length of the first entry in b, or zero if it is not one.
func entrySize(b []byte, objectSize int, version uint32) int {
	at := objectAt + objectSize + 2
	if len(b) < at+2 {
		return 0
	}
	flags := binary.BigEndian.Uint16(b[at-2:])
	if flags&extendedFlag != 0 {
		at += 2
	}
	if version == 4 { // A number says how much of the previous name to drop.
		_, n := binary.Uvarint(b[at:])
		at += max(n, 0)
	}
	length := bytes.IndexByte(b[at:], 0)
	size := at + length + 1
	if version != 4 {
		size = (size + 7) &^ 7
	}
	if length < 0 || size > len(b) || version != 4 && min(length, lengthMask) != int(flags&lengthMask) {
		return 0
	}
	return size
}
