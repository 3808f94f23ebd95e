package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"example.com/bulkhead/host/sandbox"
)

// InterruptGrace lets git remove its lock files, and is too short for a person to notice.
const InterruptGrace = 100 * time.Millisecond

const (
	// termGrace is how long a tree has between TERM and KILL.
	termGrace = 2 * time.Second
	// killGrace is how long a killed tree may take before it counts as a survivor.
	killGrace = 5 * time.Second
	// drainGrace bounds the wait for a pipe that something outside the tree holds.
	drainGrace = time.Second
)

// Process is a program together with everything that it started.
type Process struct {
	// Stdin, Stdout and Stderr are set with Spec.Pipes. The caller closes them.
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser
	Started        time.Time

	tree    *sandbox.Tree
	output  *Output
	drained chan struct{}
	done    chan struct{}
	exit    sandbox.Exit

	ended   time.Time
	stopped atomic.Bool
}

func launch(runner *sandbox.Runner, spec Spec, job bool) (*Process, error) {
	ours, theirs, err := openStreams(spec.Pipes)
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	tree, err := runner.Start(sandbox.Command{
		Argv: spec.Argv, Dir: spec.Dir, Env: spec.Env, Policy: spec.Policy, Jail: spec.Jail, Linger: job,
		Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2],
	})
	if err != nil {
		ours.close()
		return nil, err
	}
	p := &Process{tree: tree, output: &Output{}, drained: make(chan struct{}), done: make(chan struct{}), Started: time.Now()}
	if spec.Pipes {
		p.Stdin, p.Stdout, p.Stderr = ours[0], ours[1], ours[2]
		close(p.drained)
		return p, nil
	}
	if !job {
		p.output.spillDir = runner.TempDir
	}
	go func() {
		defer close(p.drained)
		defer ours.close()
		_, _ = io.Copy(p.output, ours[1]) // A broken pipe is the end of the output.
	}()
	return p, nil
}

// streams are standard input, output and error.
type streams [3]*os.File

func (s streams) close() {
	for _, f := range s {
		f.Close()
	}
}

// openStreams gives output and error one pipe unless separate is set, which
// keeps them in the order that they were written.
func openStreams(separate bool) (ours, theirs streams, err error) {
	if separate {
		theirs[0], ours[0], err = os.Pipe()
	} else {
		theirs[0], err = os.Open(os.DevNull)
	}
	if err == nil {
		ours[1], theirs[1], err = os.Pipe()
		theirs[2] = theirs[1]
	}
	if err == nil && separate {
		ours[2], theirs[2], err = os.Pipe()
	}
	if err != nil {
		ours.close()
		theirs.close()
	}
	return ours, theirs, err
}

func (p *Process) wait() {
	p.exit = p.tree.Wait()
	select {
	case <-p.drained:
	case <-time.After(drainGrace):
	}
	p.output.finish()
	p.ended = time.Now()
	close(p.done)
}

// PID is the id of the program that was started.
func (p *Process) PID() int { return p.tree.PID() }

// Done is closed once the whole tree is gone and its output is collected.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether Done is still open.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// ExitCode is -1 until Done. Death by a signal gives 128 plus its number.
func (p *Process) ExitCode() int {
	if p.Running() {
		return -1
	}
	return p.exit.Code
}

// Stopped reports that the process was running when Stop was called, and is gone.
func (p *Process) Stopped() bool { return !p.Running() && p.stopped.Load() }

// Elapsed is how long the process has run, or ran.
func (p *Process) Elapsed() time.Duration {
	if p.Running() {
		return time.Since(p.Started)
	}
	return p.ended.Sub(p.Started)
}

// Abandoned counts the processes that were still running when the program
// exited, and were stopped for that reason.
func (p *Process) Abandoned() int {
	if p.Running() {
		return 0
	}
	return p.exit.Abandoned
}

// OverMemory reports that a plugin was killed for passing sandbox.PluginMemory.
func (p *Process) OverMemory() bool { return !p.Running() && p.exit.OverMemory }

// Output is standard output and error, interleaved. It is empty with Spec.Pipes.
func (p *Process) Output() *Output { return p.output }

// Denials lists what the sandbox has blocked so far, each action once.
func (p *Process) Denials() []sandbox.Denial {
	return p.tree.Denials(p.output.Read(0, KeptOutput).Data)
}

// Kill ends the whole tree without warning. It does not wait.
func (p *Process) Kill() { p.tree.Kill() }

// Stop sends TERM to the whole tree, then KILL after a grace that ctx can cut
// short. It returns nil only once the tree is gone.
func (p *Process) Stop(ctx context.Context) error {
	if p.Running() {
		p.stopped.Store(true)
	}
	p.tree.Terminate()
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
	case <-time.After(termGrace):
	}
	p.Kill()
	select {
	case <-p.done:
		return nil
	case <-time.After(killGrace):
		return fmt.Errorf("process %d or one of its children is still running after KILL", p.PID())
	}
}
