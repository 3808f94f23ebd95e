package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/sandbox/plan"
)

// Options set up a Lab.
type Options struct {
	// Dirs are the user's own, which are hidden and never written to.
	Dirs   config.Dirs
	Config *config.Config
	// Hide lists more absolute paths that neither agent nor grader may read.
	Hide []string
	// TimeLimit bounds an agent on one task, and GradeLimit a grader.
	TimeLimit, GradeLimit time.Duration
	// Keep, if set, is a folder that gets each task's files and logs.
	Keep string
}

// Lab runs tasks, one at a time, in a temporary folder.
type Lab struct {
	Options
	dir, self     string
	agent, grader bench
}

// bench is where one side works. The sides share no cache, so neither can plant
// code for the other. Every task has the same path, so build caches carry over.
type bench struct {
	dirs      config.Dirs
	dir       string
	workspace string
	warmed    bool
}

// Open makes the temporary folder, which Close removes.
func Open(o Options) (*Lab, error) {
	if support := sandbox.Probe(); !support.Confines {
		return nil, fmt.Errorf("graders run code that a model wrote, and there is no sandbox here (%s); use Linux with Landlock (WSL 2 on Windows), or macOS", support.Summary)
	}
	for _, open := range slices.Concat(o.Config.AllowRead, o.Config.AllowWrite) {
		open, _ = filepath.EvalSymlinks(open)
		for _, hidden := range o.Hide {
			if open != "" && (plan.Beneath(hidden, open) || plan.Beneath(open, hidden)) {
				return nil, fmt.Errorf("allow_read or allow_write opens %s, so the agent could read %s; narrow it, or move that folder", open, hidden)
			}
		}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	l := &Lab{Options: o, self: self}
	if l.dir, err = os.MkdirTemp(temp, "bulkhead-eval-"); err != nil {
		return nil, err
	}
	l.Hide = slices.Concat(o.Hide, []string{o.Dirs.State, o.Dirs.Cache})
	l.agent, l.grader = l.newBench("work"), l.newBench("grading")
	return l, nil
}

func (l *Lab) newBench(name string) bench {
	dir := filepath.Join(l.dir, name)
	b := bench{dirs: l.Dirs, dir: dir, workspace: filepath.Join(dir, "project")}
	b.dirs.State, b.dirs.Cache = filepath.Join(dir, "state", "bulkhead"), filepath.Join(dir, "cache", "bulkhead")
	return b
}

// Close leaves nothing behind.
func (l *Lab) Close() error { return sandbox.Remove(l.dir) }

// begin forgets the last task and lays out the parts of this one.
func (l *Lab) begin(task *Task, parts ...string) error {
	err := errors.Join(sandbox.Remove(l.agent.workspace), sandbox.Remove(l.agent.dirs.State), sandbox.Remove(l.grader.workspace),
		os.MkdirAll(l.agent.workspace, 0o700), os.MkdirAll(l.grader.dir, 0o700))
	for _, part := range parts {
		err = errors.Join(err, overlay(l.agent.workspace, task, part, nil))
	}
	return err
}

// overlay copies a part of a task into dir, through edit if that is set. Whatever
// is in the way is replaced, and no link is followed.
func overlay(dir string, task *Task, part string, edit func([]byte) []byte) error {
	if !task.has(part) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(task.files, part, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || source == part {
			return err
		}
		name := source[len(part)+1:]
		if there, err := root.Lstat(name); err == nil && there.IsDir() && entry.IsDir() {
			return nil
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		} else if entry.IsDir() {
			return root.Mkdir(name, 0o755)
		}
		info, infoErr := entry.Info()
		content, err := fs.ReadFile(task.files, source)
		if err = errors.Join(err, infoErr); err != nil {
			return err
		} else if edit != nil {
			content = edit(content)
		}
		return root.WriteFile(name, content, 0o644|info.Mode()&0o111)
	})
}

// warm compiles Go's standard library once, so that no clock counts it. An agent
// needs that most: the user's build cache is read through this program, which is hidden.
func (b *bench) warm(ctx context.Context, task *Task, hide []string) error {
	if b.warmed || !slices.Contains(task.Needs, "go") {
		return nil
	}
	b.warmed = true
	_, err := b.run(ctx, command{
		argv: []string{"go", "build", "testing/internal/testdeps"}, policy: sandbox.Policy{ReadOnly: true, Hide: hide},
		limit: 10 * time.Minute, stdout: io.Discard, stderr: io.Discard,
	})
	return err
}

// command is a program to run on a bench.
type command struct {
	argv, env, allowEnv []string
	policy              sandbox.Policy
	limit               time.Duration
	// stdout and stderr are written to at the same time.
	stdout, stderr io.Writer
}

// exit is how a command ended.
type exit struct {
	code    int
	late    bool
	elapsed time.Duration
}

// run returns once the command and all that it started are gone.
func (b *bench) run(ctx context.Context, c command) (exit, error) {
	table := process.NewTable(process.Options{Dirs: b.dirs, AllowEnv: c.allowEnv})
	c.policy.Workspace = b.workspace
	p, err := table.Start(process.Spec{Argv: c.argv, Env: c.env, Policy: &c.policy, Pipes: true})
	if err != nil {
		return exit{}, errors.Join(err, table.Close())
	}
	p.Stdin.Close()
	var copying sync.WaitGroup
	for from, to := range map[io.ReadCloser]io.Writer{p.Stdout: c.stdout, p.Stderr: c.stderr} {
		copying.Go(func() {
			defer from.Close()
			_, _ = io.Copy(to, from) // A broken pipe is the end of the output.
		})
	}
	var ended exit
	select {
	case <-p.Done():
	case <-ctx.Done():
	case <-time.After(c.limit):
		ended.late = true
	}
	ended.elapsed = p.Elapsed()
	if err := table.Close(); err != nil {
		return ended, err
	}
	copying.Wait()
	ended.code = p.ExitCode()
	return ended, ctx.Err()
}
