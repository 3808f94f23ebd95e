//go:build !linux

package tree

// watcher watches nothing here, so every snapshot walks the tree.
type watcher struct{}

func (*watcher) start() bool            { return false }
func (*watcher) active() bool           { return false }
func (*watcher) add(dir) watchID        { return 0 }
func (*watcher) drain() (notices, bool) { return nil, true }
func (*watcher) close()                 {}
