// Package process owns every program that Bulkhead starts: plugins, commands
// and background jobs. None outlives its Table.
package process

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox"
)

// ErrClosed is returned by Start after Close.
var ErrClosed = errors.New("nothing more can be started: Bulkhead is shutting down")

// Options configure a Table.
type Options struct {
	Dirs config.Dirs
	// AllowEnv names more variables that commands inherit. A name may end in *.
	AllowEnv []string
	// Limits are for tests alone.
	Limits sandbox.Limits
}

// Spec is a program to start. Exactly one of Policy and Jail is set.
type Spec struct {
	Argv []string
	Dir  string
	// Env is added to the allow-listed environment. A Jail gets only this.
	Env    []string
	Policy *sandbox.Policy
	Jail   *sandbox.Jail
	// Pipes gives the caller the three streams instead of collecting the output.
	Pipes bool
}

// Table is the set of live processes. It is safe for concurrent use.
type Table struct {
	runner *sandbox.Runner

	// gate is held for reading during a start, so that Close misses none.
	gate   sync.RWMutex
	closed bool

	mu   sync.Mutex
	live map[*Process]struct{}

	jobs jobList
}

// NewTable starts nothing and touches no file until first use.
func NewTable(o Options) *Table {
	return &Table{runner: sandbox.NewRunner(o.Dirs, o.AllowEnv, o.Limits), live: map[*Process]struct{}{}}
}

// Shell returns the argv that runs a shell line on this system. Models write
// for Bash, so it is preferred wherever it is installed.
func Shell(line string) []string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return []string{bash, "-c", line}
	}
	if runtime.GOOS == "windows" {
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", line}
	}
	return []string{"/bin/sh", "-c", line}
}

// TempDir is the commands' private temporary folder, which holds spill files.
func (t *Table) TempDir() (string, error) {
	return t.runner.TempDir()
}

// OwnTmp names the folder that commands have in place of /tmp, if they have used it.
func (t *Table) OwnTmp() (dir string, used bool) {
	return t.runner.OwnTmp()
}

// AcceptChanges says that the host has changed .git/hooks, .git/config or
// .bulkhead with approval, so that a running job does not have them put back.
func (t *Table) AcceptChanges() {
	t.runner.AcceptChanges()
}

// Start runs a program. When it exits, whatever it left running is stopped.
func (t *Table) Start(spec Spec) (*Process, error) {
	return t.start(spec, false)
}

func (t *Table) start(spec Spec, job bool) (*Process, error) {
	t.gate.RLock()
	defer t.gate.RUnlock()
	if t.closed {
		return nil, ErrClosed
	}
	p, err := launch(t.runner, spec, job)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.live[p] = struct{}{}
	go func() {
		p.wait()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.live, p)
	}()
	return p, nil
}

// Close stops every process and removes the private temporary folder. Call
// StopAllJobs first to learn how many jobs that ends.
func (t *Table) Close() error {
	t.gate.Lock()
	t.closed = true
	t.gate.Unlock()
	t.mu.Lock()
	live := slices.Collect(maps.Keys(t.live))
	t.mu.Unlock()
	_, err := stopAll(context.Background(), live)
	return errors.Join(err, t.runner.Close())
}

// stopAll stops processes side by side and counts those that are gone.
func stopAll(ctx context.Context, processes []*Process) (int, error) {
	failures := make([]error, len(processes))
	var group sync.WaitGroup
	for i, p := range processes {
		group.Go(func() { failures[i] = p.Stop(ctx) })
	}
	group.Wait()
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	return len(processes) - len(failures), errors.Join(failures...)
}
