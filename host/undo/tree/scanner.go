package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"sync/atomic"
	"syscall"

	"example.com/bulkhead/host/undo/blob"
)

// Scanner takes the snapshots of one workspace. It is safe for concurrent use.
type Scanner struct {
	root    *os.Root
	blobs   *blob.Store
	limits  Limits
	exclude []string

	distrust atomic.Bool
	turn     chan struct{} // A lock that can be given up on. It guards what follows.
	top      *folder
	watcher  watcher
}

// NewScanner returns a scanner that never looks at the paths in exclude.
func NewScanner(root *os.Root, blobs *blob.Store, limits Limits, exclude []string) *Scanner {
	return &Scanner{root: root, blobs: blobs, limits: limits, exclude: exclude, turn: make(chan struct{}, 1), top: &folder{}}
}

// Reset starts again from an earlier snapshot, which spares the next one from
// reading the files that have not changed since.
func (s *Scanner) Reset(earlier blob.ID) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.top = &folder{id: earlier}
}

// Distrust makes the next snapshot check every saved file, for the writes that
// raise no notification: through a memory map, or a hard link made elsewhere.
// It reports whether the scanner relies on notifications at all.
func (s *Scanner) Distrust() bool {
	s.distrust.Store(true)
	return s.watcher.active()
}

// Snapshot saves the workspace as it is now. The files in suspects are read
// again whatever their times say.
func (s *Scanner) Snapshot(ctx context.Context, suspects []string) (blob.ID, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return blob.ID{}, context.Cause(ctx)
	}
	if s.top.id == (blob.ID{}) {
		if err := s.checkCount(ctx, ".", new(0)); err != nil {
			return blob.ID{}, err
		}
	}
	touched, complete := s.watcher.drain()
	s.top.touch(touched, suspects)
	w := s.newWalk(ctx)
	w.touched, w.watching, w.audit = touched, true, s.distrust.Swap(false)
	err := w.folder(s.top, ".", !complete)
	if err == nil && w.newLink.Load() && !w.audit && s.watcher.active() {
		// The link's other names changed too, and raised no notification.
		w = s.newWalk(ctx)
		w.watching, w.audit = true, true
		err = w.folder(s.top, ".", false)
	}
	if err == nil && s.top.id == (blob.ID{}) {
		err = errors.New("the workspace cannot be listed; check its permissions")
	}
	if err != nil {
		s.top = &folder{id: s.top.id} // The notifications are spent, so look at everything next time.
		return blob.ID{}, err
	}
	return s.top.id, s.blobs.Flush()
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
	return &walk{Scanner: s, ctx: ctx, slots: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)}
}

func gone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
