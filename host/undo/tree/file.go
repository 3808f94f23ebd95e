package tree

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/workspace"
)

// entry returns the present state of old.name, and reads it only if it must.
func (w *walk) entry(d dir, dirPath string, old entry, bulk bool) (entry, error) {
	e := entry{name: old.name}
	m, err := d.stat(old.name)
	if err != nil {
		return e, folderError(err)
	}
	e.Kind, e.Mode, e.Owner = m.kind, m.mode, m.owner
	if m.kind == File {
		e.Size, e.stamp = m.size, m.stamp()
		if m.linked {
			e.Inode = m.inode
		}
		if !bulk && !w.reread && w.holds(old, m) {
			return old, nil
		}
	}
	rel := join(dirPath, old.name)
	switch m.kind {
	case Folder:
		if slices.Contains(w.exclude, rel) {
			return entry{}, nil
		}
		if e.bulk = bulk || w.isBulk(rel); old.Kind == Folder {
			e.ID = old.ID
		}
		e.Unsaved = e.bulk
	case Link:
		target, err := w.root.Readlink(rel)
		if err != nil {
			return entry{}, nil // Replaced since the stat; the next look finds what by.
		}
		e.Mode = 0
		e.ID, err = w.blobs.Put([]byte(target))
		return e, err
	case File:
		if m.linked && old.Inode != m.inode && !bulk {
			w.newLink.Store(true)
		}
		// What was saved and has the same stamp needs no room, only a check.
		if !bulk && (old.IsSavedFile() && old.stamp == e.stamp || w.fits(rel, m.size)) {
			if f, err := d.open(old.name); err == nil {
				defer f.Close()
				e.fresh = isFresh(old.name, m)
				if e.ID, err = w.save(f, m.size); err == nil {
					err = w.attributes.Note(rel, e.ID, f.attributes())
				}
				return e, err
			} else if err = folderError(err); err != errUnreadable { //nolint:errorlint // Never wrapped.
				return entry{}, err
			}
		}
		e.ID, e.Unsaved = m.fingerprint(), true
	}
	return e, nil
}

// isFresh reports whether another write now could leave the file's times alone.
func isFresh(name string, m meta) bool {
	tick := 20 * time.Millisecond
	switch {
	case isDatabase(name):
		tick = time.Minute // A mapped page updates the times again once it has been written back.
	case m.ctime%int64(time.Millisecond) == 0:
		tick = 2 * time.Second // A file system with a coarse clock.
	}
	return time.Since(time.Unix(0, m.ctime)) < tick
}

// smallFile is the most that is read into memory at once.
const smallFile = 256 << 10

var buffers sync.Pool

// content is an open file.
type content interface {
	io.ReaderAt
	io.Closer
	attributes() workspace.Attributes
}

func (w *walk) save(f content, size int64) (blob.ID, error) {
	fromStart := func() io.Reader { return cancellable{w.ctx, io.NewSectionReader(f, 0, size)} }
	if size > smallFile {
		// Hashing first spares a write of what is already there.
		id, _, err := blob.SumReader(fromStart())
		if err != nil || w.blobs.Has(id) {
			return id, err
		}
		return w.blobs.PutReader(fromStart())
	}
	buf, ok := buffers.Get().(*bytes.Buffer)
	if !ok {
		buf = new(bytes.Buffer)
	}
	defer buffers.Put(buf)
	buf.Reset()
	if _, err := buf.ReadFrom(fromStart()); err != nil {
		return blob.ID{}, err
	}
	return w.blobs.Put(buf.Bytes())
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.Reader.Read(p)
}
