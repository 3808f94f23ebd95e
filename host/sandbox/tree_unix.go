//go:build unix

package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"example.com/bulkhead/host/sandbox/keeper"
	"example.com/bulkhead/host/sandbox/plan"
)

// errNoNamespaces asks for another try without them.
var errNoNamespaces = errors.New("namespaces are not available")

// Tree is a program and its descendants.
type Tree struct {
	plan   plan.Plan
	pid    int
	keeper *os.Process
	// reaped delivers the keeper's own status.
	reaped  chan int
	control *os.File
	orders  *gob.Encoder
	reports *gob.Decoder
	// after runs once the tree is gone.
	after func() []Denial
	// memory bounds a keeper that has become a plugin; it is 0 for any other.
	memory int

	mu      sync.Mutex
	denials []Denial
}

// keep starts a keeper and waits until it has started the program.
func keep(l *launch, attributes *syscall.SysProcAttr, memory int) (*Tree, error) {
	t := &Tree{plan: l.Plan, reaped: make(chan int, 1), memory: memory, after: func() []Denial { return nil }}
	if err := t.startKeeper(l.streams, attributes); err != nil {
		if l.Namespaces {
			err = fmt.Errorf("%w: %w", errNoNamespaces, err)
		}
		return nil, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	var first plan.Report
	err := t.orders.Encode(&t.plan)
	if err == nil {
		err = t.reports.Decode(&first)
	}
	switch {
	case first.PID != 0:
		t.pid = first.PID
		return t, nil
	case memory != 0 && errors.Is(err, io.EOF): // The exec closed the socket.
		t.pid = t.keeper.Pid
		return t, nil
	case first.NoNamespaces:
		err = fmt.Errorf("%w: %s", errNoNamespaces, first.Error)
	case err == nil:
		err = errors.New(first.Error)
	default:
		err = fmt.Errorf("the sandbox's helper ended early: %w", err)
	}
	t.control.Close()
	<-t.reaped
	return nil, err
}

func (t *Tree) startKeeper(streams []*os.File, attributes *syscall.SysProcAttr) error {
	self, err := executable()
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	t.control, t.orders, t.reports = ours, gob.NewEncoder(ours), gob.NewDecoder(ours)
	attributes.Setsid = true // Keys pressed in the terminal are for the host alone.
	started := make(chan error)
	go func() {
		// A parent-death signal is sent when the thread that forked ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		t.keeper, err = os.StartProcess(self, []string{keeper.Name}, &os.ProcAttr{
			Env: []string{"GOMAXPROCS=4"}, Files: append(slices.Clone(streams), theirs), Sys: attributes,
		})
		if started <- err; err != nil {
			return
		}
		code := -1
		if state, err := t.keeper.Wait(); err == nil {
			code = keeper.ExitCode(state.Sys().(syscall.WaitStatus))
		}
		t.reaped <- code
	}()
	if err = <-started; err != nil {
		ours.Close()
	}
	return err
}

func socketPair() (ours, theirs *os.File, err error) {
	// macOS cannot mark descriptors as it makes them.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "keeper"), os.NewFile(uintptr(fds[1]), "host"), nil
}

// PID identifies the program.
func (t *Tree) PID() int { return t.pid }

// Wait returns once the whole tree is gone. Call it once.
func (t *Tree) Wait() Exit {
	defer t.control.Close()
	if t.memory != 0 {
		return t.watchMemory()
	}
	defer func() { t.record(t.after()...) }()
	for {
		var report plan.Report
		if t.reports.Decode(&report) != nil {
			// Somebody killed the keeper. The process group is all that we can still find.
			_ = syscall.Kill(-t.pid, syscall.SIGKILL)
			return Exit{Code: <-t.reaped}
		}
		if report.Gone {
			return Exit{Code: report.Code, Abandoned: report.Abandoned}
		}
		t.record(Denial{Kind: DenialKind(report.Denied), Target: report.Target})
	}
}

// Terminate sends TERM to the whole tree. A tree that is gone ignores it.
func (t *Tree) Terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.memory != 0 {
		_ = t.keeper.Signal(syscall.SIGTERM)
	} else {
		_ = t.orders.Encode(true)
	}
}

// Kill sends KILL to the whole tree. A tree that is gone ignores it.
func (t *Tree) Kill() {
	if t.memory != 0 {
		_ = t.keeper.Kill()
	} else if conn, err := t.control.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
	}
}

func (t *Tree) record(denials ...Denial) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.denials = append(t.denials, denials...)
}

// Denials lists what was blocked, each action once. The kernel does not say
// which paths it refused, so those are found in the command's output.
func (t *Tree) Denials(output []byte) []Denial {
	t.mu.Lock()
	denials := slices.Clone(t.denials)
	t.mu.Unlock()
	if t.plan.Mode != plan.Command {
		return denials
	}
	for _, d := range refusedPaths(&t.plan, string(output)) {
		if len(denials) < plan.MostDenials && !slices.ContainsFunc(denials, func(e Denial) bool { return e.Target == d.Target }) {
			denials = append(denials, d)
		}
	}
	return denials
}
