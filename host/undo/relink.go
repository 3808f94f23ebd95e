package undo

import (
	"io/fs"
	"maps"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/tree"
)

// linkedFile is what the names of one hard-linked file had in common.
type linkedFile struct {
	inode   uint64
	content blob.ID
	mode    fs.FileMode
}

// relink joins the files that came back as copies to their other names in the
// workspace. Where that fails, the copy stays, and has the right content.
// ended is when the turn, or its last undo or redo, did.
func (p *plan) relink(done []change, ended time.Time) {
	copies, inPlace := map[linkedFile][]string{}, map[linkedFile]string{}
	for _, c := range done {
		switch file := (linkedFile{c.After.Inode, c.After.ID, c.After.Mode}); {
		case !c.After.IsSavedFile() || file.inode == 0:
		case c.Before.Inode == file.inode:
			inPlace[file] = c.Path
		default:
			copies[file] = append(copies[file], c.Path)
		}
	}
	if len(copies) == 0 {
		return
	}
	survivors := p.survivors(copies, ended)
	maps.Copy(survivors, inPlace)
	for file, names := range copies {
		original, ok := survivors[file]
		if !ok {
			original, names = names[0], names[1:]
		}
		for _, rel := range names {
			_ = p.withAccess(rel, func() error { return p.root.Link(original, rel) })
		}
	}
}

// survivors finds a name that each file has kept. An inode's number is used again
// once its last name has gone, so a file written since the turn does not count.
func (p *plan) survivors(wanted map[linkedFile][]string, ended time.Time) map[linkedFile]string {
	found, contents := map[linkedFile]string{}, map[blob.ID]bool{}
	for file := range wanted {
		contents[file.content] = true
	}
	// A lost listing only hides some candidates.
	_ = p.scanner.Visit(".", tree.Top(p.readSummary().Snapshot), func(rel string, then tree.State) bool {
		if then.IsSavedFile() && contents[then.ID] {
			inode, written := p.scanner.Inode(rel)
			if file := (linkedFile{inode, then.ID, then.Mode}); wanted[file] != nil && !written.After(ended) {
				if now, err := p.scanner.Look(p.ctx, rel); err == nil && now.Same(then) {
					found[file] = rel
				}
			}
		}
		return !then.Unsaved
	})
	return found
}
