// Package undo records what each turn changes in a workspace.
package undo

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"example.com/bulkhead/host/workspace"
)

// Options configure a Store.
type Options struct {
	// Dir is the store's own folder, outside the workspace.
	Dir  string
	Root *workspace.Root
}

// Store is the undo history of one workspace. So far it only finds changes.
type Store struct{ opts Options }

// Open is cheap: it does not look at the workspace.
func Open(opts Options) (*Store, error) { return &Store{opts}, nil }

// Warm starts the first snapshot in the background.
func (s *Store) Warm() {}

// Close stops background work.
func (s *Store) Close() error { return nil }

// JobsRunning tells the store whether background jobs may be writing.
func (s *Store) JobsRunning(bool) {}

// Unsaved returns what undo could not bring back, at or below paths.
func (s *Store) Unsaved(context.Context, []string) []string { return nil }

// Turn records one turn. It is safe for concurrent use.
type Turn struct {
	store   *Store
	mu      sync.Mutex
	changes []Change
}

// Begin starts a turn.
func (s *Store) Begin(TurnInfo) *Turn { return &Turn{store: s} }

// Edit records what act does to paths.
func (t *Turn) Edit(_ context.Context, paths []string, act func() error) ([]Change, error) {
	before := t.look(paths)
	err := act()
	return t.compare(before, t.look(paths)), err
}

// Command is called before a command starts, and finish after it has ended.
func (t *Turn) Command(context.Context, CommandInfo) (finish func() (Report, error), err error) {
	all := []string{"."}
	before := t.look(all)
	return func() (Report, error) { return Report{Changes: t.compare(before, t.look(all))}, nil }, nil
}

// Changed lists the turn's changes so far.
func (t *Turn) Changed() []Change {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.changes)
}

// End finishes the turn.
func (t *Turn) End() (Report, error) { return Report{Changes: t.Changed()}, nil }

func (t *Turn) look(paths []string) map[string][3]int64 {
	seen := map[string][3]int64{}
	for _, p := range paths {
		_ = fs.WalkDir(t.store.opts.Root.OS().FS(), p, func(name string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				if info, err := d.Info(); err == nil {
					seen[name] = [3]int64{info.Size(), info.ModTime().UnixNano(), int64(info.Mode())}
				}
			}
			return nil
		})
	}
	return seen
}

func (t *Turn) compare(before, after map[string][3]int64) (changes []Change) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, was := before[name]
		now, is := after[name]
		switch {
		case !was:
			changes = append(changes, Change{name, Created})
		case !is:
			changes = append(changes, Change{name, Deleted})
		case old != now:
			changes = append(changes, Change{name, Modified})
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changes = append(t.changes, changes...)
	return changes
}
