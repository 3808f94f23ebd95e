package supervisor

import (
	"errors"
	"maps"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/seccomp"
)

// Supervisor serves one command's tree.
type Supervisor struct {
	plan     *plan.Plan
	deny     func(kind, target string)
	handlers map[uint32]handler
	ledger   ledger
	names    *names
	started  time.Time
}

// A handler's result is that of the call, unless it is errProceed.
type handler func(*call) (int, error)

var errProceed = errors.New("the kernel may run the call")

// New returns a supervisor that tells deny, from any goroutine, what it blocks.
func New(p *plan.Plan, deny func(kind, target string)) *Supervisor {
	s := &Supervisor{plan: p, deny: deny, ledger: ledger(p.Ledger), names: newNames(p.Hosts, deny), started: time.Now()}
	s.handlers = map[uint32]handler{
		unix.SYS_CONNECT:  s.connect,
		unix.SYS_BIND:     s.bind,
		unix.SYS_LISTEN:   s.listen,
		unix.SYS_SENDTO:   s.sendto,
		unix.SYS_SENDMSG:  s.sendmsg,
		unix.SYS_SENDMMSG: s.sendmmsg,
	}
	maps.Copy(s.handlers, s.metadataHandlers())
	maps.Copy(s.handlers, s.processHandlers())
	for number, name := range openCalls() {
		s.handlers[number] = s.open(name)
	}
	if len(p.Forbid) > 0 {
		maps.Copy(s.handlers, s.entryHandlers())
	}
	return s
}

// Serve answers calls until the tree is gone.
func (s *Supervisor) Serve(listener seccomp.Listener) {
	for {
		request, err := listener.Receive()
		if err != nil {
			return
		}
		go s.answer(&call{Request: request, listener: listener})
	}
}

func (s *Supervisor) answer(c *call) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	value, err := 0, DropCapabilities(true)
	if err == nil {
		value, err = s.handlers[c.Call](c)
	}
	// A copy that outlived the answer would keep a closed socket open.
	c.release()
	errno := unix.EACCES
	switch {
	case err == nil:
		c.listener.Answer(&c.Request, value, 0)
	case errors.Is(err, errProceed):
		c.listener.Proceed(&c.Request)
	default:
		errors.As(err, &errno)
		c.listener.Answer(&c.Request, 0, errno)
	}
}

// DropCapabilities empties the calling thread's sets. With files, root keeps
// what it needs in a workspace that another user owns; Landlock and the
// supervisor still say where that applies.
func DropCapabilities(files bool) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var keep uint32
	if files && os.Geteuid() == 0 {
		keep = sets[0].Permitted & (1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER)
	}
	sets = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return unix.Capset(&header, &sets[0])
}
