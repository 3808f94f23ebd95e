package workspace

import (
	"io/fs"
	"os"
	"path"
)

// A draft holds a file's next content until it is complete. Where the system
// allows, it has no name until then, so that a kill leaves nothing behind.
type draft struct {
	root    *os.Root
	file    *os.File
	name    string
	unnamed bool
}

// newDraft starts the next content of rel. A private draft stays unreadable to
// others until it is given its mode.
func (r *Root) newDraft(rel string, private bool) (*draft, error) {
	perm := fs.FileMode(0o666)
	if private {
		perm = 0o600
	}
	d := &draft{root: r.os, name: draftName(rel)}
	discard(r.os, d.name) // A kill may have left one.
	var err error
	if d.file, d.unnamed = openUnnamed(r.os, path.Dir(rel), perm); !d.unnamed {
		d.file, err = r.os.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	}
	return d, err
}

func (d *draft) publish(rel string) error {
	if d.unnamed {
		if giveName(d.root, d.file, rel) == nil {
			return nil
		}
		// A link cannot replace a file; only a rename can.
		if err := giveName(d.root, d.file, d.name); err != nil {
			return err
		}
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	return d.root.Rename(d.name, rel)
}

func (d *draft) close() {
	d.file.Close()
	discard(d.root, d.name)
}

// discard removes a helper file, which is usually gone already.
func discard(root *os.Root, name string) { _ = root.Remove(name) }
