package tree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/bulkhead/host/undo/blob"
)

// watchAbove is the size from which watching beats walking. Below it a walk is
// quicker than the kernel's clearing up of the watches at exit.
const watchAbove = 1000

// folder is what stays in memory of one folder.
type folder struct {
	id    blob.ID // Its listing, or zero if it is unreadable.
	sub   map[string]*folder
	count int
	watch watchID // Zero if it is not watched.
	bulk  bool
	// doubtful is set until a folder that an audit named has been listed again.
	doubtful bool
	// quiet are the files that can change without a notification.
	quiet []string
}

func (f *folder) describe(state State) State {
	state.ID, state.Unsaved = f.id, f.bulk || f.id == blob.ID{}
	return state
}

// mustList reports whether notifications cannot be relied on for f.
func (f *folder) mustList() bool { return f.watch == 0 || f.doubtful }

// at returns the folder at rel below f, or nil.
func (f *folder) at(rel string) *folder {
	for name := range strings.SplitSeq(rel, "/") {
		if f != nil && name != "." {
			f = f.sub[name]
		}
	}
	return f
}

// doubt makes the next walk look at more than notifications named.
func (f *folder) doubt(doubts Doubts, touched notices) {
	for _, rel := range doubts.Files {
		if at, name := f.at(path.Dir(rel)), path.Base(rel); at != nil && at.watch != 0 && at.sub[name] == nil {
			touched.add(at.watch, name)
		}
	}
	for _, rel := range doubts.Folders {
		if at := f.at(rel); at != nil {
			at.doubtful = true
		}
	}
}

type watchID int32

// notices holds the names that changed in each watched folder.
type notices map[watchID]map[string]bool

func (n notices) add(watch watchID, name string) {
	if n[watch] == nil {
		n[watch] = map[string]bool{}
	}
	n[watch][name] = true
}

// walk is one pass over the folders.
type walk struct {
	*Scanner
	ctx      context.Context
	crew     crew
	touched  notices
	watching bool // Folders get watches as they are listed.
	insist   bool // The store's size is no reason to leave a file out.
	reread   bool // Files are read whatever their times say.

	seen    atomic.Int64
	newLink atomic.Bool
}

// folder brings f up to date. With all, it trusts no notification below f.
func (w *walk) folder(f *folder, rel string, all bool) (err error) {
	var entries []entry
	touched, list := w.touched[f.watch], all || f.mustList()
	changed := list || len(touched)+len(f.quiet) > 0
	if changed {
		entries, err = w.read(f, rel, list, touched)
		if errors.Is(err, errUnreadable) {
			*f = folder{bulk: f.bulk}
			return nil
		} else if err != nil {
			return err
		}
		f.adopt(entries)
	}
	if w.seen.Add(int64(f.count)) > int64(w.limits.Files) {
		return w.tooMany()
	}
	below, err := w.children(f, rel, all, touched)
	if err != nil || !changed && !below {
		return err
	}
	if !changed {
		if entries, err = w.list(f.id); err != nil {
			return err
		}
	}
	for i, e := range entries {
		if e.Kind == Folder {
			entries[i].State = f.sub[e.name].describe(e.State)
		}
	}
	f.id, err = w.blobs.Put(encode(entries))
	return err
}

// adopt makes f's outline match its entries.
func (f *folder) adopt(entries []entry) {
	old := f.sub
	f.sub, f.quiet, f.count, f.doubtful = nil, nil, len(entries), false
	for _, e := range entries {
		switch {
		case e.Kind == Folder:
			child, bulk := old[e.name], f.bulk || e.bulk
			if child == nil || child.bulk != bulk {
				child = &folder{id: e.ID, bulk: bulk}
			}
			if f.sub == nil {
				f.sub = map[string]*folder{}
			}
			f.sub[strings.Clone(e.name)] = child // The name is a slice of the whole listing.
		case !f.bulk && (e.Inode != 0 || isDatabase(e.name)):
			f.quiet = append(f.quiet, strings.Clone(e.name))
		}
	}
}

// children updates f's folders, side by side where there is work to do, and
// reports whether any listing changed.
func (w *walk) children(f *folder, rel string, all bool, touched map[string]bool) (changed bool, err error) {
	if len(f.sub) == 0 {
		return false, nil
	}
	var (
		group sync.WaitGroup
		mu    sync.Mutex
	)
	visit := func(child *folder, name string) {
		before := child.id
		// A notification about a folder may mean that it is another one now.
		failure := w.folder(child, join(rel, name), all || touched[name])
		mu.Lock()
		defer mu.Unlock()
		if changed = changed || child.id != before; err == nil {
			err = failure
		}
	}
	for name, child := range f.sub {
		if all || child.mustList() {
			w.crew.do(&group, func() { visit(child, name) })
		} else {
			visit(child, name)
		}
	}
	group.Wait()
	return changed, err
}

var errUnreadable = errors.New("its folder cannot be read")

// read returns f's entries: all of them anew, or only the touched ones.
func (w *walk) read(f *folder, rel string, list bool, touched map[string]bool) ([]entry, error) {
	if w.ctx.Err() != nil {
		return nil, context.Cause(w.ctx)
	}
	old, err := w.list(f.id)
	list = list || err != nil // A lost listing only costs the time to make it again.
	d, err := openDir(w.root, rel)
	if err != nil {
		f.watch = 0
		return nil, folderError(err)
	}
	defer d.Close()
	var names []string
	var entries []entry
	if list {
		if names, err = w.names(f, d); err != nil {
			return nil, folderError(err)
		}
		entries = make([]entry, 0, len(names))
	} else {
		names = slices.AppendSeq(slices.Clone(f.quiet), maps.Keys(touched))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		i, known := search(old, name)
		if !list {
			entries = append(entries, old[:i]...)
		}
		e := entry{name: name}
		if known {
			e, i = old[i], i+1
		}
		old, e.fresh = old[i:], e.fresh || touched[name]
		if e, err = w.entry(d, rel, e, f.bulk); err != nil {
			return nil, err
		}
		if e.Kind != Absent && e.Kind != Special {
			entries = append(entries, e)
		}
	}
	if !list {
		entries = append(entries, old...)
	}
	return entries, nil
}

// names lists a folder. The watch comes first, so that no change falls between.
func (w *walk) names(f *folder, d dir) ([]string, error) {
	if w.watching && w.watcher.active() {
		f.watch = w.watcher.add(d)
	}
	names, err := d.Readdirnames(-1)
	if w.watching && int(w.seen.Load())+len(names) > watchAbove && w.watcher.start() {
		if _, err := d.Seek(0, 0); err != nil {
			return nil, err
		}
		return w.names(f, d)
	}
	return names, err
}

func folderError(err error) error {
	switch {
	case gone(err):
		return nil // It went while we looked, and counts as empty.
	case errors.Is(err, fs.ErrPermission):
		return errUnreadable
	}
	return err
}
