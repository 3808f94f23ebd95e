package keeper

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/seccomp"
	"example.com/bulkhead/host/sandbox/supervisor"
)

func (k *keeper) start() (pid int, err error) {
	if k.plan.Mode == plan.Plugin {
		return 0, becomePlugin(&k.plan, k.streams)
	}
	// Not being dumpable keeps ptrace and /proc/PID/mem shut while one of our
	// threads shares the command's Landlock domain.
	err = errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	if err == nil && k.plan.Namespaces {
		err = mountAll(&k.plan)
	}
	if err != nil {
		return 0, err
	}
	defer ignoreRequestsToEnd()
	if k.plan.Mode == plan.Unconfined {
		return k.spawn()
	}
	done := make(chan struct{})
	s := supervisor.New(&k.plan, func(kind, target string) { k.report(plan.Report{Denied: kind, Target: target}) })
	var listener seccomp.Listener
	go func() {
		defer close(done)
		// Restrictions bind one thread, and the child inherits them from it.
		// The thread stays locked, so it ends with this goroutine.
		runtime.LockOSThread()
		if err = restrict(&k.plan); err != nil {
			return
		}
		if listener, err = s.Filter().Install(seccomp.Allow, true); err == nil {
			pid, err = k.spawn()
		}
	}()
	if <-done; err == nil {
		go s.Serve(listener)
	}
	return pid, err
}

// ignoreRequestsToEnd makes the keeper outlast its tree at a logout or shutdown.
// Package os/signal would cost a thread and delay the takeover.
func ignoreRequestsToEnd() {
	const ignore, maskSize = 1, 8
	action := [4]uintptr{ignore}
	for _, signal := range []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGTERM} {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	}
}

// signalAll returns how many processes it reached.
func (*keeper) signalAll(signal unix.Signal) (count int) {
	for _, pid := range supervisor.Descendants() {
		// One KILL to a group also catches what forks faster than we can list.
		if group, err := unix.Getpgid(pid); err == nil && signal == unix.SIGKILL {
			_ = unix.Kill(-group, signal)
		}
		if unix.Kill(pid, signal) == nil {
			count++
		}
	}
	return count
}

// empty reaps what has ended. Orphans come to a subreaper, so no child means no tree.
func (*keeper) empty() bool {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); pid <= 0 {
			return errors.Is(err, unix.ECHILD)
		}
	}
}
