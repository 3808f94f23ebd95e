package keeper

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/seccomp"
	"example.com/bulkhead/host/sandbox/supervisor"
)

// becomePlugin returns only on failure. It runs on the main thread, which holds
// the parent-death signal, and the exec ends the other, unrestricted threads.
func becomePlugin(p *plan.Plan, streams []uintptr) error {
	path, errPath := syscall.BytePtrFromString(p.Path)
	argv, errArgv := syscall.SlicePtrFromStrings(p.Argv)
	env, errEnv := syscall.SlicePtrFromStrings(p.Env)
	// The filter admits the one exec that carries this number in an unused register.
	var ticket uint64
	_, errTicket := unix.Getrandom(unsafe.Slice((*byte)(unsafe.Pointer(&ticket)), 8), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Best effort: let a plugin go before the user's programs.
	err := errors.Join(errPath, errArgv, errEnv, errTicket,
		// Files can be made in the socket's folder, but nothing can be put in them.
		unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{}), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
	for number, fd := range streams {
		err = errors.Join(err, unix.Dup3(int(fd), number, 0))
	}
	if err == nil && p.Dir != "" {
		err = os.Chdir(p.Dir)
	}
	if err == nil {
		err = restrict(p)
	}
	if err == nil {
		_, err = pluginFilter(p.ABI, ticket).Install(seccomp.Refuse, false)
	}
	if err != nil {
		return err
	}
	_, _, errno := unix.RawSyscall6(unix.SYS_EXECVE,
		uintptr(unsafe.Pointer(path)), uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&env[0])), 0, 0, uintptr(ticket))
	return fmt.Errorf("cannot run %s: %w", p.Path, errno)
}

// pluginFilter lists what a plugin may do; everything else is refused.
func pluginFilter(abi int, ticket uint64) *seccomp.Filter {
	f := &seccomp.Filter{}
	if abi < supervisor.ABITruncate {
		supervisor.RefuseBlindTruncation(f)
	}
	f.Always(seccomp.Allow, harmlessCalls()...)
	f.Always(seccomp.Allow, harmlessLegacyCalls()...)
	f.When(seccomp.Allow, unix.SYS_EXECVE, seccomp.Is64(5, ticket)...)
	f.When(seccomp.Allow, unix.SYS_CLONE, seccomp.Has(0, unix.CLONE_THREAD))
	f.Always(seccomp.Missing, unix.SYS_CLONE3, unix.SYS_OPENAT2, unix.SYS_IO_URING_SETUP)
	for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TGKILL} {
		f.When(seccomp.Allow, call, seccomp.Is(0, uint32(os.Getpid())))
	}
	// Without connect, a Unix stream can only be listened on.
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		f.When(seccomp.Allow, call, seccomp.Is(0, unix.AF_UNIX), seccomp.Masked(1, supervisor.SocketTypeMask, unix.SOCK_STREAM))
	}
	f.When(seccomp.Allow, unix.SYS_PRLIMIT64, seccomp.Is(0, 0))
	for _, command := range []uint32{unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL} {
		f.When(seccomp.Allow, unix.SYS_FCNTL, seccomp.Is(1, command))
	}
	const fionbio, fionclex, fioclex = 0x5421, 0x5450, 0x5451
	for _, request := range []uint32{unix.TCGETS, unix.TIOCGWINSZ, unix.TIOCINQ, fionbio, fionclex, fioclex} {
		f.When(seccomp.Allow, unix.SYS_IOCTL, seccomp.Is(1, request))
	}
	for _, option := range []uint32{unix.PR_SET_NAME, unix.PR_GET_NAME, unix.PR_SET_VMA} {
		f.When(seccomp.Allow, unix.SYS_PRCTL, seccomp.Is(0, option))
	}
	return f
}

// harmlessCalls touch only the process itself, or paths, which Landlock judges.
func harmlessCalls() []uint32 {
	return []uint32{
		// Descriptors and paths.
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_LSEEK,
		unix.SYS_OPENAT, unix.SYS_CLOSE, unix.SYS_CLOSE_RANGE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_PIPE2, unix.SYS_FADVISE64,
		unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS, unix.SYS_FSTATFS, unix.SYS_GETDENTS64,
		unix.SYS_READLINKAT, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_UNLINKAT,
		unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR, unix.SYS_UMASK,
		// The listening socket.
		unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT, unix.SYS_ACCEPT4, unix.SYS_SHUTDOWN,
		unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT,
		unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_RECVFROM, unix.SYS_RECVMSG,
		// Waiting and time.
		unix.SYS_FUTEX, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2,
		unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EVENTFD2, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP,
		unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_GETTIMEOFDAY, unix.SYS_SETITIMER, unix.SYS_TIMES,
		unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_DELETE, unix.SYS_TIMERFD_CREATE, unix.SYS_TIMERFD_SETTIME,
		// Memory.
		unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MINCORE,
		unix.SYS_BRK, unix.SYS_MEMBARRIER,
		// Threads and signal handlers.
		unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_SET_TID_ADDRESS, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ,
		unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SCHED_GETPARAM, unix.SYS_SCHED_GETSCHEDULER,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_RT_SIGSUSPEND,
		unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
		// Facts about itself.
		unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_GETPPID, unix.SYS_GETPGID, unix.SYS_GETUID, unix.SYS_GETEUID,
		unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETGROUPS, unix.SYS_GETRLIMIT, unix.SYS_GETRUSAGE, unix.SYS_CAPGET,
		unix.SYS_GETCPU, unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRANDOM,
	}
}
