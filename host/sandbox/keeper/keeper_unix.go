//go:build unix

package keeper

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"example.com/bulkhead/host/sandbox/plan"
)

const (
	// settle lets a child such as the reader in >(tee log) finish by itself.
	settle = 100 * time.Millisecond
	// abandonedGrace is the time between TERM and KILL for those that do not.
	abandonedGrace = 500 * time.Millisecond
)

var errNoNamespaces = errors.New("cannot mount in a namespace")

// Taking over here skips the initialisation of every package that needs net, such
// as gRPC. This package and those below it must not import it.
func init() { TakeOver() }

// TakeOver never returns if this process was started as a keeper.
func TakeOver() {
	if len(os.Args) != 1 || os.Args[0] != Name {
		return
	}
	syscall.CloseOnExec(ControlFD)
	control := os.NewFile(ControlFD, "control")
	k := &keeper{control: control, reports: gob.NewEncoder(control), denied: map[plan.Report]bool{}}
	if err := k.run(); err != nil {
		k.report(plan.Report{Error: err.Error(), NoNamespaces: errors.Is(err, errNoNamespaces)})
	}
	// os.Exit would run the hooks of the race detector and of coverage.
	syscall.Exit(0)
}

type keeper struct {
	control *os.File
	plan    plan.Plan
	streams []uintptr
	child   int

	mu      sync.Mutex
	reports *gob.Encoder
	denied  map[plan.Report]bool
}

func (k *keeper) run() (err error) {
	if k.streams, err = receiveStreams(); err != nil {
		return err
	}
	orders := gob.NewDecoder(k.control)
	if err := orders.Decode(&k.plan); err != nil {
		return err
	}
	// No denial may be reported before the start is.
	k.mu.Lock()
	if k.child, err = k.start(); err == nil {
		_ = k.reports.Encode(plan.Report{PID: k.child}) // A host that is gone is noticed below.
	}
	k.mu.Unlock()
	if err != nil {
		return err
	}
	// The host must see the end of the output when the tree is gone.
	for _, fd := range k.streams {
		syscall.Close(int(fd))
	}
	go k.obey(orders)
	k.report(k.wait())
	return nil
}

// spawn starts the program in a session of its own, so with no terminal.
func (k *keeper) spawn() (int, error) {
	attributes := &syscall.ProcAttr{Dir: k.plan.Dir, Env: k.plan.Env, Files: k.streams, Sys: &syscall.SysProcAttr{Setsid: true}}
	pid, err := syscall.ForkExec(k.plan.Path, k.plan.Argv, attributes)
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", k.plan.Path, err)
	}
	return pid, nil
}

func receiveStreams() ([]uintptr, error) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, size, _, _, err := syscall.Recvmsg(ControlFD, make([]byte, 1), control, 0)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.New("the host sent no streams")
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	streams := make([]uintptr, len(fds))
	for i, fd := range fds {
		syscall.CloseOnExec(fd)
		streams[i] = uintptr(fd)
	}
	return streams, err
}

// obey sends TERM for each order. The end of the orders, whether the host chose
// it or died, means KILL.
func (k *keeper) obey(orders *gob.Decoder) {
	for orders.Decode(new(bool)) == nil {
		k.terminate()
	}
	k.kill()
}

func (k *keeper) terminate() int {
	count := k.signalAll(syscall.SIGTERM)
	k.signalAll(syscall.SIGCONT)
	return count
}

// kill repeats until the keeper exits, since a process can fork during a sweep.
func (k *keeper) kill() {
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		k.signalAll(syscall.SIGKILL)
		time.Sleep(pause)
	}
}

func (k *keeper) wait() plan.Report {
	var status syscall.WaitStatus
	for {
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == k.child || errors.Is(err, syscall.ECHILD) {
			break
		}
	}
	end := plan.Report{Gone: true, Code: ExitCode(status)}
	if !k.plan.Linger && !k.awaitEmpty(time.Now().Add(settle)) {
		end.Abandoned = k.terminate()
		time.AfterFunc(abandonedGrace, k.kill)
	}
	k.awaitEmpty(time.Time{})
	return end
}

// awaitEmpty reports whether the tree ended before the deadline, if there is one.
func (k *keeper) awaitEmpty(deadline time.Time) bool {
	for pause := time.Millisecond; !k.empty(); pause = min(2*pause, settle/2) {
		if !deadline.IsZero() && time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// ExitCode is the status as a shell shows it.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func (k *keeper) report(r plan.Report) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r.Denied != "" {
		if k.denied[r] || len(k.denied) == plan.MostDenials {
			return
		}
		k.denied[r] = true
	}
	_ = k.reports.Encode(r) // obey notices a host that is gone.
}
