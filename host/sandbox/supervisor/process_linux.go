package supervisor

import (
	"errors"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

// tuningCalls take a process id first, with 0 for the caller. A limit set on
// another process can kill it as surely as a signal.
func tuningCalls() []uint32 {
	return []uint32{
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER,
		unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR,
	}
}

// processHandlers decide by registers alone, so the kernel can run the call.
func (s *Supervisor) processHandlers() map[uint32]handler {
	const ioprioWhoProcess = 1
	handlers := map[uint32]handler{
		unix.SYS_KILL:              s.signal(1),
		unix.SYS_TKILL:             s.signal(1),
		unix.SYS_RT_SIGQUEUEINFO:   s.signal(1),
		unix.SYS_TGKILL:            s.signal(2),
		unix.SYS_RT_TGSIGQUEUEINFO: s.signal(2),
		unix.SYS_FCNTL:             func(c *call) (int, error) { return 0, reach(c.int(2)) },
		unix.SYS_SETPRIORITY:       prioritise(unix.PRIO_PROCESS),
		unix.SYS_IOPRIO_SET:        prioritise(ioprioWhoProcess),
	}
	for _, number := range tuningCalls() {
		handlers[number] = func(c *call) (int, error) { return 0, reach(c.int(0)) }
	}
	return handlers
}

func (s *Supervisor) signal(signalArg int) handler {
	return func(c *call) (int, error) {
		err := reach(c.int(0))
		// Signal 0 only asks whether the process exists.
		if errors.Is(err, unix.EPERM) && c.int(signalArg) != 0 {
			s.deny(plan.Signal, strconv.Itoa(c.int(0)))
		}
		return 0, err
	}
}

func prioritise(oneProcess int) handler {
	return func(c *call) (int, error) {
		if c.int(0) != oneProcess {
			return 0, unix.EPERM
		}
		return 0, reach(c.int(1))
	}
}

// reach judges a target as kill reads it. The tree has sessions of its own, so
// a group with one member inside has none outside.
func reach(target int) error {
	inGroup := func(pid int) bool {
		group, err := unix.Getpgid(pid)
		return err == nil && group == -target
	}
	switch {
	case target == -1:
		return unix.EPERM
	case target == 0, target > 0 && descends(target), target < 0 && slices.ContainsFunc(Descendants(), inGroup):
		return errProceed
	}
	if err := unix.Kill(target, 0); err != nil {
		return err
	}
	return unix.EPERM
}

// descends relies on this process being a subreaper, which no child can leave.
func descends(pid int) bool {
	self := os.Getpid()
	for at := pid; at > 1; {
		parent := statusField(at, "PPid")
		if parent == self {
			return true
		}
		if parent == 0 && at != pid && errors.Is(unix.Kill(at, 0), unix.ESRCH) {
			parent = pid // An ancestor has just exited, so the line has changed.
		}
		at = parent
	}
	return false
}

// Descendants lists the processes below this one, parents first.
func Descendants() []int {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := statusField(pid, "PPid")
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
