//go:build unix

package sandbox

import (
	"encoding/gob"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"example.com/bulkhead/host/sandbox/keeper"
)

// helper is the host's end of a keeper process.
type helper struct {
	process *os.Process
	// reaped delivers the keeper's own status.
	reaped  chan int
	control *os.File
	orders  *gob.Encoder
	reports *gob.Decoder
}

func startHelper(attributes *syscall.SysProcAttr) (*helper, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	h := &helper{reaped: make(chan int, 1), control: ours, orders: gob.NewEncoder(ours), reports: gob.NewDecoder(ours)}
	attributes.Setsid = true // Keys pressed in the terminal are for the host alone.
	started := make(chan error)
	// With fewer processors, a keeper's blocked calls would hold up its other work.
	go h.run(self, &os.ProcAttr{Env: []string{"GOMAXPROCS=4"}, Files: []*os.File{keeper.ControlFD: theirs}, Sys: attributes}, started)
	if err := <-started; err != nil {
		ours.Close()
		return nil, fmt.Errorf("cannot start the sandbox's helper: %w", err)
	}
	return h, nil
}

func (h *helper) run(self string, attributes *os.ProcAttr, started chan<- error) {
	// A parent-death signal is sent when the thread that forked ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	h.process, err = os.StartProcess(self, []string{keeper.Name}, attributes)
	if started <- err; err != nil {
		return
	}
	code := -1
	if state, err := h.process.Wait(); err == nil {
		code = keeper.ExitCode(state.Sys().(syscall.WaitStatus))
	}
	h.reaped <- code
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

func (h *helper) send(l *launch) error {
	var fds []int
	for _, stream := range l.streams {
		fds = append(fds, int(stream.Fd()))
	}
	if err := syscall.Sendmsg(int(h.control.Fd()), []byte{0}, syscall.UnixRights(fds...), nil, 0); err != nil {
		return err
	}
	return h.orders.Encode(&l.Plan)
}

// dismiss ends a keeper that has no program.
func (h *helper) dismiss() {
	h.control.Close()
	<-h.reaped
}

// keepCommand starts a keeper, and has it start a command. after runs once its tree is gone.
func keepCommand(l *launch, after func() []Denial) (*Tree, error) {
	h, err := startHelper(helperAttributes(l.Namespaces))
	if err != nil && l.Namespaces {
		return nil, fmt.Errorf("%w: %w", errNoNamespaces, err)
	} else if err != nil {
		return nil, err
	}
	t, err := keep(l, h, 0)
	if err == nil {
		t.after = after
	}
	return t, err
}
