package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/bulkhead/host/undo/attribute"
	"example.com/bulkhead/host/undo/blob"
)

// Scanner takes the snapshots of one workspace. It is safe for concurrent use.
type Scanner struct {
	root       *os.Root
	blobs      *blob.Store
	attributes *attribute.Book
	limits     Limits
	exclude    []string

	distrust atomic.Bool
	lock     chan struct{} // Unlike a mutex, it can be given up on. It guards what follows.
	top      *folder
	watcher  watcher
	// unnoted is set while top's files may have attributes that the book lacks.
	unnoted bool
}

// NewScanner returns a scanner that never looks at the paths in exclude.
func NewScanner(root *os.Root, blobs *blob.Store, attributes *attribute.Book, limits Limits, exclude []string) *Scanner {
	return &Scanner{root: root, blobs: blobs, attributes: attributes, limits: limits, exclude: exclude, lock: make(chan struct{}, 1), top: &folder{}}
}

// Reset starts again from an earlier snapshot, which spares the next one from
// reading the files that have not changed since, if it noted their attributes.
func (s *Scanner) Reset(earlier blob.ID, noted bool) {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	s.top, s.unnoted = &folder{id: earlier}, !noted
}

// Watching reports whether snapshots rely on notifications, and so need audits.
func (s *Scanner) Watching() bool { return s.watcher.active() }

// Distrust makes the next snapshot begin with an audit.
func (s *Scanner) Distrust() { s.distrust.Store(true) }

// Doubts are what a snapshot looks at although no notification named it.
type Doubts struct {
	// Files are read again, whatever their times say.
	Files []string
	// Folders are listed again.
	Folders []string
}

// Snapshot saves the workspace as it is now.
func (s *Scanner) Snapshot(ctx context.Context, doubts Doubts) (blob.ID, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return blob.ID{}, context.Cause(ctx)
	}
	if s.top.id == (blob.ID{}) {
		if err := s.checkCount(ctx, ".", new(0)); err != nil {
			return blob.ID{}, err
		}
	}
	audit := s.distrust.Swap(false)
	newLink, err := s.update(ctx, doubts, audit)
	if err == nil && newLink && !audit && s.Watching() {
		// The link's other names changed too, and raised no notification.
		_, err = s.update(ctx, Doubts{}, true)
	}
	if err == nil && s.top.id == (blob.ID{}) {
		err = errors.New("the workspace cannot be listed; check its permissions")
	}
	if err != nil {
		s.top = &folder{id: s.top.id} // The notifications are spent, so look at everything next time.
		return blob.ID{}, err
	}
	s.unnoted = false
	return s.top.id, s.blobs.Flush()
}

// update brings the outline up to date, and reports whether a file has gained a hard link.
func (s *Scanner) update(ctx context.Context, doubts Doubts, audit bool) (newLink bool, err error) {
	walked := s.top.count > 0
	if audit && walked && s.Watching() {
		doubts.Folders = slices.Concat(doubts.Folders, s.Audit(ctx, s.top.id))
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	touched, complete := s.watcher.drain()
	s.top.doubt(doubts, touched)
	w := s.newWalk(ctx)
	w.touched, w.watching, w.reread = touched, true, s.unnoted
	err = w.folder(s.top, ".", !complete)
	return walked && w.newLink.Load(), err
}

// Look saves one path as it is now: for a folder, its mode alone. A file within
// the size limit is saved however full the store is.
func (s *Scanner) Look(ctx context.Context, rel string) (State, error) {
	d, err := openDir(s.root, path.Dir(rel))
	if gone(err) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	defer d.Close()
	w := s.newWalk(ctx)
	w.insist = true
	e, err := w.entry(d, path.Dir(rel), entry{name: path.Base(rel)}, false)
	return e.State, err
}

// Inode returns a file's number and when it was last written, or zeros.
func (s *Scanner) Inode(rel string) (number uint64, written time.Time) {
	d, err := openDir(s.root, path.Dir(rel))
	if err != nil {
		return 0, time.Time{}
	}
	defer d.Close()
	m, _ := d.stat(path.Base(rel))
	return m.inode, time.Unix(0, m.mtime)
}

// Capture saves one path and all that lies below it.
func (s *Scanner) Capture(ctx context.Context, rel string) (State, error) {
	state, err := s.Look(ctx, rel)
	if err != nil || state.Kind != Folder {
		return state, err
	}
	f := &folder{bulk: state.Unsaved}
	err = s.newWalk(ctx).folder(f, rel, true)
	return f.describe(state), err
}

// Close stops watching.
func (s *Scanner) Close() { s.watcher.close() }

func (s *Scanner) newWalk(ctx context.Context) *walk {
	return &walk{Scanner: s, ctx: ctx, crew: newCrew()}
}

func gone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
