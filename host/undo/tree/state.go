// Package tree takes snapshots of a workspace and compares them.
//
// A snapshot is the ID of the top folder's listing. Listings are blobs that name
// their files' contents and their folders' listings, so snapshots share all that
// did not change, and memory holds only the outline of the folders.
package tree

import (
	"encoding/binary"
	"fmt"
	"io/fs"

	"example.com/bulkhead/host/undo/blob"
)

// Kind is what a path holds.
type Kind uint8

// The kinds. Pipes, sockets and devices hold no data and are left out of listings.
const (
	Absent Kind = iota
	File
	Folder
	Link
	Special
)

// Owner is a user and a group. Zero is unknown.
type Owner uint64

// IDs returns the user and the group.
func (o Owner) IDs() (uid, gid int) { return int(o>>32) - 1, int(uint32(o)) }

// State is a path at one moment.
type State struct {
	// ID names a file's content, a link's target or a folder's listing. For an
	// unsaved file it is a fingerprint.
	ID   blob.ID
	Size int64
	// Inode is set for a file with several hard links.
	Inode uint64
	// Owner is given back to a path that is made anew. A change of it alone is not recorded.
	Owner Owner
	Mode  fs.FileMode
	Kind  Kind
	// Unsaved marks what is watched but not copied: it is too large, unreadable,
	// or a dependency folder.
	Unsaved bool
}

// SameContent reports whether the states are equal apart from their modes. All
// saved folders are: their entries count for themselves.
func (s State) SameContent(o State) bool {
	switch {
	case s.Kind != o.Kind || s.Unsaved != o.Unsaved:
		return false
	case s.Unsaved:
		return s.Identity() == o.Identity()
	}
	return s.Kind == Folder || s.ID == o.ID
}

// Identity is the part of an unsaved state's ID that a move leaves as it is.
func (s State) Identity() [8]byte { return [8]byte(s.ID[:]) }

// Same reports whether the states have equal content and mode.
func (s State) Same(o State) bool { return s.Mode == o.Mode && s.SameContent(o) }

// IsSavedFile reports whether s is a file whose content is in the store.
func (s State) IsSavedFile() bool { return s.Kind == File && !s.Unsaved }

// HasContent reports whether ID names a file's content or a link's target.
func (s State) HasContent() bool { return s.IsSavedFile() || s.Kind == Link }

// Delta is the change of one path.
type Delta struct {
	Path          string
	Before, After State
}

// Reversed is the change that takes d back.
func (d Delta) Reversed() Delta { return Delta{d.Path, d.After, d.Before} }

const deltaFormat = "%d %o %d %d %x %t %x > %d %o %d %d %x %t %x %q"

// MarshalText quotes the path, which JSON would damage unless it is UTF-8.
func (d Delta) MarshalText() ([]byte, error) {
	b, a := d.Before, d.After
	return fmt.Appendf(nil, deltaFormat,
		b.Kind, uint32(b.Mode), b.Size, b.Inode, b.Owner, b.Unsaved, b.ID[:],
		a.Kind, uint32(a.Mode), a.Size, a.Inode, a.Owner, a.Unsaved, a.ID[:], d.Path), nil
}

// UnmarshalText reads what MarshalText wrote.
func (d *Delta) UnmarshalText(text []byte) error {
	b, a := &d.Before, &d.After
	var beforeID, afterID []byte
	_, err := fmt.Sscanf(string(text), deltaFormat,
		&b.Kind, &b.Mode, &b.Size, &b.Inode, &b.Owner, &b.Unsaved, &beforeID,
		&a.Kind, &a.Mode, &a.Size, &a.Inode, &a.Owner, &a.Unsaved, &afterID, &d.Path)
	copy(b.ID[:], beforeID)
	copy(a.ID[:], afterID)
	return err
}

// meta is what the file system says about a path without reading it.
type meta struct {
	kind         Kind
	mode         fs.FileMode
	size         int64
	inode        uint64
	owner        Owner
	linked       bool
	mtime, ctime int64
}

// identity stays the same when a file is moved.
func (m meta) identity() uint64 { return mix(mix(mix(0, m.inode), uint64(m.size)), uint64(m.mtime)) }

// stamp changes with every write, because no program can set the change time.
func (m meta) stamp() uint64 { return mix(m.identity(), uint64(m.ctime)) }

func (m meta) fingerprint() (id blob.ID) {
	binary.LittleEndian.PutUint64(id[:], m.identity())
	binary.LittleEndian.PutUint64(id[8:], m.stamp())
	return id
}

// mix folds v into h. For a given h, different values give different results.
func mix(h, v uint64) uint64 {
	h = (h ^ v) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}
