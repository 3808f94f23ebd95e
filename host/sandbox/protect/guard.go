package protect

import (
	"fmt"
	"sync"
)

// Change is a protected file that a command changed.
type Change struct {
	Path string
	// Outcome says what was done about it.
	Outcome string
}

// Guard puts protected files back. Commands that overlap in a workspace share
// one snapshot, so that what one of them plants is never another's original.
// The zero value is ready for use.
type Guard struct {
	mu        sync.Mutex
	snapshots map[string]*snapshot
}

// Watch records the protected files, except the mounted ones. The function that
// it returns is for when the command is gone. Originals are copied to store, and
// what is displaced is kept under keep.
func (g *Guard) Watch(l Layout, mounted []string, store, keep string) (restore func() []Change, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.snapshots[l.Workspace]
	if s == nil {
		s = &snapshot{layout: l, mounted: mounted, store: store, keep: keep}
		if err := s.take(); err != nil {
			return nil, fmt.Errorf("cannot record the protected files before the command: %w", err)
		}
		if g.snapshots == nil {
			g.snapshots = map[string]*snapshot{}
		}
		g.snapshots[l.Workspace] = s
	}
	s.users++
	return func() []Change { return g.release(s) }, nil
}

func (g *Guard) release(s *snapshot) []Change {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(g.snapshots, s.layout.Workspace)
	}
	return s.restore()
}

// Accept takes the files as they are now for the originals.
func (g *Guard) Accept() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.snapshots {
		_ = s.take() // The older originals stay in force.
	}
}
