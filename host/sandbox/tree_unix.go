//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"

	"example.com/bulkhead/host/sandbox/plan"
)

// errNoNamespaces asks for another try without them.
var errNoNamespaces = errors.New("namespaces are not available")

// Tree is a program and its descendants.
type Tree struct {
	*helper
	plan plan.Plan
	pid  int
	// after runs once the tree is gone, unless its keeper has become a plugin.
	after func() []Denial
	// memory bounds a keeper that has become a plugin; it is 0 for any other.
	memory int

	mu      sync.Mutex
	denials []Denial
}

// keep has a keeper start the program, and waits until it has.
func keep(l *launch, h *helper, memory int) (*Tree, error) {
	t := &Tree{helper: h, plan: l.Plan, memory: memory}
	var first plan.Report
	err := h.send(l)
	if err == nil {
		err = h.reports.Decode(&first)
	}
	switch {
	case first.PID != 0:
		t.pid = first.PID
		return t, nil
	case memory != 0 && errors.Is(err, io.EOF): // The exec closed the socket.
		t.pid = h.process.Pid
		return t, nil
	case first.NoNamespaces:
		err = fmt.Errorf("%w: %s", errNoNamespaces, first.Error)
	case err == nil:
		err = errors.New(first.Error)
	default:
		err = fmt.Errorf("the sandbox's helper ended early: %w", err)
	}
	h.dismiss()
	return nil, err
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
		_ = t.process.Signal(syscall.SIGTERM)
	} else {
		_ = t.orders.Encode(true)
	}
}

// Kill sends KILL to the whole tree. A tree that is gone ignores it.
func (t *Tree) Kill() {
	if t.memory != 0 {
		_ = t.process.Kill()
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
