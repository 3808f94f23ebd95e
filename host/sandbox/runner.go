package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/protect"
)

// Runner starts commands. They share one temporary folder and can reach each
// other's listeners. It is safe for concurrent use.
type Runner struct {
	dirs     config.Dirs
	allowEnv []string
	limits   Limits
	// noNamespaces is set once they have failed.
	noNamespaces atomic.Bool
	// ownsTmp is set once a command has had tmp.
	ownsTmp atomic.Bool
	guard   protect.Guard
	swept   sync.Once

	mu sync.Mutex
	// temp is the commands' to write in, and tmp is what they may see as /tmp. private
	// is out of their reach.
	temp, tmp, private string
}

// launch is a plan, with what only the host needs to know about it.
type launch struct {
	plan.Plan
	streams []*os.File
	// guarded is set if there are protected files that the command could reach.
	guarded *protect.Layout
	// approved says that the command may change them.
	approved bool
	// tracking leaves git's settings to be put back, since a mount would stop every change.
	tracking bool
	wantsTmp bool
}

// NewRunner touches nothing until first use. allowEnv names more variables that
// commands inherit; a name may end in *.
func NewRunner(dirs config.Dirs, allowEnv []string, limits Limits) *Runner {
	r := &Runner{dirs: dirs, allowEnv: allowEnv, limits: limits}
	r.noNamespaces.Store(limits.NoNamespaces)
	return r
}

// Start runs c. Where Probe says that the system does not confine, it runs
// unconfined: asking first is the caller's duty.
func (r *Runner) Start(c Command) (*Tree, error) {
	switch {
	case len(c.Argv) == 0:
		return nil, errors.New("no program to start")
	case (c.Policy == nil) == (c.Jail == nil):
		return nil, errors.New("a process needs either a policy or a jail")
	}
	if c.Dir == "" && c.Policy != nil {
		c.Dir = c.Policy.Workspace
	}
	if info, err := os.Stat(c.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("cannot run %s in %s: there is no such folder", c.Argv[0], c.Dir)
	}
	path, err := findProgram(c.Argv[0], c.Dir)
	if err != nil {
		return nil, err
	}
	p := &launch{
		Plan:    plan.Plan{Path: path, Dir: c.Dir, Argv: c.Argv, Linger: c.Linger},
		streams: []*os.File{c.Stdin, c.Stdout, c.Stderr},
	}
	if c.Jail != nil {
		err = r.planJail(p, c)
	} else {
		err = r.planCommand(p, c)
	}
	if err != nil {
		return nil, err
	}
	if r.limits.Off || !Probe().Confines {
		p.Mode, p.guarded = plan.Unconfined, nil
	}
	return r.start(p)
}

func findProgram(name, dir string) (string, error) {
	if !filepath.IsAbs(name) && strings.ContainsAny(name, "/"+string(filepath.Separator)) {
		var err error
		if name, err = filepath.Abs(filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	return exec.LookPath(name)
}

// AcceptChanges says that the host itself has changed a protected file with
// approval, so that a command which is still running does not have it put back.
func (r *Runner) AcceptChanges() { r.guard.Accept() }

// TempDir is the commands' private temporary folder.
func (r *Runner) TempDir() (string, error) {
	return r.folder(&r.temp, os.TempDir(), "bulkhead-")
}

// OwnTmp names the folder that commands have in place of /tmp, if they have left
// anything there.
func (r *Runner) OwnTmp() (dir string, used bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, _ := os.ReadDir(r.tmp)
	return r.tmp, slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && !plan.IsStub(info)
	})
}

func (r *Runner) privateDir() (string, error) {
	parent := filepath.Join(r.dirs.State, "running")
	r.swept.Do(func() { sweep(parent) })
	return r.folder(&r.private, parent, "")
}

// sweep removes what hosts that were killed have left behind.
func sweep(parent string) {
	const stale = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > stale {
			os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

// folder makes *path on first use, and again if a cleaner has removed it.
func (r *Runner) folder(path *string, parent, prefix string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := os.Lstat(*path); err == nil {
		return *path, nil
	}
	err := os.MkdirAll(parent, 0o700)
	if err == nil {
		*path, err = os.MkdirTemp(resolve(parent), prefix)
	}
	if err != nil {
		return "", fmt.Errorf("cannot make a folder for the sandbox: %w", err)
	}
	return *path, nil
}

// Close removes the runner's folders. Every tree must be gone.
func (r *Runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// What was saved under /tmp may be wanted, and is the system's to clear away.
	plan.RemoveStubs(r.tmp, func(string) bool { return true })
	_ = os.Remove(r.tmp)
	return errors.Join(Remove(r.temp), Remove(r.private))
}
