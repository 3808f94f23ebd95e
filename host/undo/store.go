// Package undo records what each turn changes in a workspace, and takes it back.
//
// An edit is recorded exactly. Around a command the whole tree is compared. What
// changes at any other time is the user's, and undo works around it.
package undo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"example.com/bulkhead/host/undo/attribute"
	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/tree"
	"example.com/bulkhead/host/workspace"
	"example.com/bulkhead/sdk/paths"
)

// The limits that apply unless Options name others.
const (
	DefaultFileSize  = 100 << 20
	DefaultStoreSize = 4 << 30
	DefaultFiles     = 1_000_000
	DefaultAge       = 30 * 24 * time.Hour
)

// Options configure a Store.
type Options struct {
	// Dir is the store's own folder.
	Dir  string
	Root *workspace.Root
	// Exclude are absolute paths that undo never looks at, should they lie in the
	// workspace: Bulkhead's own folders. Dir is always among them.
	Exclude []string
	Limits  tree.Limits
	// Age is how long a turn can be undone.
	Age time.Duration
}

// Store is the undo history of one workspace. It is safe for concurrent use, and
// several processes may share its folder.
type Store struct {
	opts       Options
	root       *workspace.Root
	blobs      *blob.Store
	attributes *attribute.Book
	scanner    *tree.Scanner

	background context.Context
	stop       context.CancelFunc
	tasks      sync.WaitGroup

	holdMu sync.Mutex // Guards the next three.
	holds  int
	inUse  *flock.Flock
	loaded bool

	mu       sync.Mutex // Guards the rest, and every Turn.
	warmedAt time.Time
	attribution
}

// Open is cheap: it neither looks at the workspace nor creates anything.
func Open(opts Options) (*Store, error) {
	opts.Limits.FileSize = cmp.Or(opts.Limits.FileSize, DefaultFileSize)
	opts.Limits.StoreSize = cmp.Or(opts.Limits.StoreSize, DefaultStoreSize)
	opts.Limits.Files = cmp.Or(opts.Limits.Files, DefaultFiles)
	opts.Age = cmp.Or(opts.Age, DefaultAge)
	s := &Store{opts: opts, root: opts.Root}
	if format := s.readSummary().Format; format > currentFormat {
		return nil, fmt.Errorf("the undo history in %s has format %d, and this Bulkhead reads only %d; upgrade Bulkhead, or delete that folder",
			opts.Dir, format, currentFormat)
	}
	var exclude []string
	for _, dir := range append(slices.Clip(opts.Exclude), opts.Dir) {
		abs, err := paths.Resolve(s.root.Dir(), dir)
		if rel, ok := paths.Within(s.root.Dir(), abs); ok && err == nil {
			exclude = append(exclude, rel)
		}
	}
	s.blobs, s.attributes = blob.New(s.path(blobsDir)), &attribute.Book{File: s.path(attributesFile)}
	s.scanner = tree.NewScanner(s.root.OS(), s.blobs, s.attributes, opts.Limits, exclude)
	s.inUse = flock.New(s.path("use.lock"))
	s.background, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// Warm clears up after a crash and takes a snapshot, in the background, so that
// the next command need not wait for either. That command reports any failure.
func (s *Store) Warm() {
	s.mu.Lock()
	s.warmedAt = time.Now()
	s.mu.Unlock()
	s.tasks.Go(func() {
		_ = s.holding(s.background, func() error {
			if err := s.withJournal(s.background, nil); err != nil {
				return err
			}
			snapshot, err := s.scanner.Snapshot(s.background, tree.Doubts{})
			if err != nil {
				return err
			}
			return s.remember(s.background, snapshot)
		})
	})
}

// Close abandons a warm-up and releases the store. Turns must have ended.
func (s *Store) Close() error {
	s.JobsRunning(false)
	s.stop()
	s.tasks.Wait()
	s.scanner.Close()
	err := s.blobs.Flush()
	s.blobs.Close()
	return err
}

// Unsaved returns what undo could not bring back after a command, at or below
// paths.
func (s *Store) Unsaved(ctx context.Context, paths []string) (unsaved []string, err error) {
	err = s.holding(ctx, func() error {
		snapshot, err := s.scanner.Snapshot(ctx, tree.Doubts{})
		for i := 0; err == nil && i < len(paths); i++ {
			var found []string
			found, err = s.scanner.Unsaved(snapshot, paths[i])
			unsaved = append(unsaved, found...)
		}
		return err
	})
	return sortedSet(unsaved), explain(err)
}

// TooLarge returns the files among paths that Edit could not save. Unlike Unsaved
// it needs no snapshot.
func (s *Store) TooLarge(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(rel string) bool {
		info, err := s.root.OS().Lstat(rel)
		return err != nil || !info.Mode().IsRegular() || info.Size() <= s.opts.Limits.FileSize
	})
}

// The store's folder holds these.
const (
	blobsDir       = "blobs"
	turnsDir       = "turns"
	keptDir        = "kept"
	attributesFile = "attributes.jsonl"
	summaryFile    = "store.json"

	currentFormat = 1
	lockPoll      = 5 * time.Millisecond
)

func (s *Store) path(parts ...string) string {
	return filepath.Join(s.opts.Dir, filepath.Join(parts...))
}

// summary is what one run leaves for the next.
type summary struct {
	Format int `json:"format"`
	// Snapshot is a recent one, which spares the next run from reading every file.
	Snapshot blob.ID `json:"snapshot"`
	// Noted says that the attributes of its files are in the book.
	Noted bool `json:"attributes_noted"`
	// Size is the store's size when it was last tidied.
	Size      int64     `json:"size"`
	Tidied    time.Time `json:"tidied"`
	Compacted time.Time `json:"compacted"`
}

// readSummary returns an empty summary for a missing or damaged one: all that it
// holds can be worked out again.
func (s *Store) readSummary() (sum summary) {
	if data, err := os.ReadFile(s.path(summaryFile)); err == nil {
		_ = json.Unmarshal(data, &sum)
	}
	return sum
}

// writeSummary needs the journal's lock.
func (s *Store) writeSummary(sum summary) error {
	sum.Format = currentFormat
	data, err := json.Marshal(sum)
	if err != nil {
		return err
	}
	draft := s.path(summaryFile + ".new")
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, s.path(summaryFile))
}

func (s *Store) remember(ctx context.Context, snapshot blob.ID) error {
	return s.locked(ctx, func() error {
		sum := s.readSummary()
		if sum.Snapshot == snapshot && sum.Noted {
			return nil
		}
		if sum.Snapshot, sum.Noted = snapshot, true; sum.Size == 0 {
			sum.Size = s.blobs.Size()
		}
		return s.writeSummary(sum)
	})
}

// create makes the store's folders, if this is their first use.
func (s *Store) create() error {
	return errors.Join(os.MkdirAll(s.path(blobsDir), 0o700), os.MkdirAll(s.path(turnsDir), 0o700))
}

// locked runs act while no other process starts a turn, undoes one or tidies.
func (s *Store) locked(ctx context.Context, act func() error) error {
	if err := s.create(); err != nil {
		return err
	}
	lock := flock.New(s.path("journal.lock"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(s.path(summaryFile)); errors.Is(err, fs.ErrNotExist) {
		if err := s.writeSummary(summary{Tidied: time.Now(), Compacted: time.Now()}); err != nil {
			return err
		}
	}
	return act()
}

// hold keeps any process from dropping content until release is called.
func (s *Store) hold(ctx context.Context) error {
	s.holdMu.Lock()
	defer s.holdMu.Unlock()
	if err := s.create(); err != nil {
		return err
	}
	if _, err := s.inUse.TryRLockContext(ctx, lockPoll); err != nil {
		return err
	}
	s.attributes.Refresh()
	shrunk, err := s.blobs.Refresh()
	if shrunk || !s.loaded {
		sum := s.readSummary()
		s.scanner.Reset(sum.Snapshot, sum.Noted)
		s.loaded = true
	}
	if err == nil {
		s.holds++
	} else if s.holds == 0 {
		s.inUse.Close()
	}
	return err
}

func (s *Store) release() {
	s.holdMu.Lock()
	defer s.holdMu.Unlock()
	if s.holds--; s.holds == 0 {
		s.inUse.Close()
	}
}

func (s *Store) holding(ctx context.Context, act func() error) error {
	if err := s.hold(ctx); err != nil {
		return err
	}
	defer s.release()
	return act()
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
