// Package tree walks the files of a project as its owner sees them: without
// what is ignored, hidden or not a plain file.
package tree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/paths"
)

// batchSize is how many entries of a folder one goroutine takes, so that a flat
// folder is shared out too.
const batchSize = 128

// File is a regular file, or a link to one that the call may read.
type File struct {
	// Abs is the path to open.
	Abs string
	// Path is the path to show, as [sdk.Call.Relative] gives it.
	Path string
}

// Walk calls visit, from several goroutines and in no order, for each file in
// or below name, which is a path from the model; "" is the workspace.
//
// It honours .gitignore, .ignore and .git/info/exclude at every level, and the
// user's rules. It leaves out version control and other agents' state, and enters
// no linked folder. If name itself is ignored, it was asked for on purpose, and
// the ignore files above it do not apply.
func Walk(ctx context.Context, call *sdk.Call, name string, visit func(File)) (Skipped, error) {
	top, info, err := Stat(call, name)
	if err != nil {
		return Skipped{}, err
	}
	if !info.IsDir() {
		visit(top)
		return Skipped{}, nil
	}
	w := &walker{ctx: ctx, call: call, visit: visit, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	w.fork(func() { w.enter(start(call, top.Abs)) })
	w.running.Wait()
	slices.Sort(w.skipped.Ignored)
	slices.Sort(w.skipped.Unreadable)
	slices.Sort(w.skipped.Special)
	return w.skipped, ctx.Err()
}

// Files returns what [Walk] visits, sorted by path.
func Files(ctx context.Context, call *sdk.Call, name string) ([]File, Skipped, error) {
	var (
		mu    sync.Mutex
		files []File
	)
	skipped, err := Walk(ctx, call, name, func(f File) {
		mu.Lock()
		defer mu.Unlock()
		files = append(files, f)
	})
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, skipped, err
}

type folder struct {
	abs    string
	prefix string // of its entries' paths: empty, or ending in a slash
	rules  *rules
}

// start gathers the rules that reach abs from the folders above it.
func start(call *sdk.Call, abs string) folder {
	rel, inside := paths.Within(call.Workspace, abs)
	if !inside {
		return folder{abs: abs, prefix: strings.TrimSuffix(call.Relative(abs), "/") + "/"}
	}
	f := folder{abs: call.Workspace}
	if rel == "." {
		return f
	}
	for name := range strings.SplitSeq(rel, "/") {
		f.rules = f.rules.below(f.abs, f.prefix, func(string) bool { return true })
		if f.rules.ignore(f.prefix+name, true) {
			f.rules = nil
		}
		f.abs, f.prefix = filepath.Join(f.abs, name), f.prefix+name+"/"
	}
	return f
}

type walker struct {
	ctx     context.Context
	call    *sdk.Call
	visit   func(File)
	slots   chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	skipped Skipped
}

// fork gives work to an idle processor if there is one, and otherwise does it.
func (w *walker) fork(work func()) {
	select {
	case w.slots <- struct{}{}:
		w.running.Go(func() {
			work()
			<-w.slots
		})
	default:
		work()
	}
}

func (w *walker) enter(f folder) {
	entries, err := readUnsorted(f.abs)
	if err != nil {
		w.skip(&w.skipped.Unreadable, f.prefix)
	}
	f.rules = f.rules.below(f.abs, f.prefix, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	for len(entries) > batchSize {
		batch := entries[:batchSize]
		entries = entries[batchSize:]
		w.fork(func() { w.takeAll(f, batch) })
	}
	w.takeAll(f, entries)
}

// readUnsorted is [os.ReadDir] without the sorting, which a walk has no use for.
func readUnsorted(abs string) ([]fs.DirEntry, error) {
	// O_NONBLOCK spares system calls, and a wait if a pipe has taken the folder's place.
	dir, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

func (w *walker) takeAll(f folder, entries []fs.DirEntry) {
	for _, entry := range entries {
		if w.ctx.Err() == nil && !isHistory(entry.Name()) {
			w.take(f, entry)
		}
	}
}

func (w *walker) take(f folder, entry fs.DirEntry) {
	file := File{Abs: f.abs + string(filepath.Separator) + entry.Name(), Path: f.prefix + entry.Name()}
	shown := file.Path
	if entry.IsDir() {
		shown += "/"
	}
	switch {
	case w.call.Hides(file.Path):
		w.mu.Lock()
		defer w.mu.Unlock()
		w.skipped.Hidden++
	case isAgentState(entry.Name()) || f.rules.ignore(file.Path, entry.IsDir()):
		w.skip(&w.skipped.Ignored, shown)
	case entry.IsDir():
		w.fork(func() { w.enter(folder{abs: file.Abs, prefix: shown, rules: f.rules}) })
	case entry.Type().IsRegular() || w.leadsToFile(file.Abs):
		w.visit(file)
	default:
		w.skip(&w.skipped.Special, shown)
	}
}

func (w *walker) leadsToFile(link string) bool {
	_, info, err := Stat(w.call, link)
	return err == nil && info.Mode().IsRegular()
}

func (w *walker) skip(list *[]string, path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, path)
}
