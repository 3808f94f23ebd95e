package sandbox

import (
	"os"
	"os/exec"
	"sync"

	"example.com/bulkhead/config"
)

// Main must be the first call in main and in TestMain.
func Main() {}

// Probe reports what this system enforces.
func Probe() Support { return Support{Summary: "this build does not confine"} }

// Runner starts commands.
type Runner struct {
	once sync.Once
	temp string
	err  error
}

// NewRunner starts nothing.
func NewRunner(config.Dirs, []string) *Runner { return &Runner{} }

// TempDir is the commands' private temporary folder.
func (r *Runner) TempDir() (string, error) {
	r.once.Do(func() { r.temp, r.err = os.MkdirTemp("", "bulkhead-") })
	return r.temp, r.err
}

// Close removes the temporary folder.
func (r *Runner) Close() error { return os.RemoveAll(r.temp) }

// Tree is a program and its descendants.
type Tree struct{ cmd *exec.Cmd }

// Start runs c.
func (r *Runner) Start(c Command) (*Tree, error) {
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, c.Stdout, c.Stderr
	cmd.Env = append([]string{}, c.Env...)
	if c.Jail == nil {
		cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME"))
	}
	return &Tree{cmd}, cmd.Start()
}

// PID identifies the program.
func (t *Tree) PID() int { return t.cmd.Process.Pid }

// Exit is how a tree ended.
type Exit struct {
	Code      int
	Abandoned int
}

// Wait returns once the tree is gone.
func (t *Tree) Wait() Exit {
	_ = t.cmd.Wait()
	return Exit{Code: t.cmd.ProcessState.ExitCode()}
}

// Terminate asks the tree to end.
func (t *Tree) Terminate() { t.Kill() }

// Kill ends the tree.
func (t *Tree) Kill() { _ = t.cmd.Process.Kill() }

// Denials lists what was blocked.
func (t *Tree) Denials([]byte) []Denial { return nil }
