package supervisor

import (
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/seccomp"
)

// Landlock versions that take work off the filter.
const (
	ABITruncate = 3
	ABIScopes   = 6
)

// SocketTypeMask takes the flags out of a socket's type.
const SocketTypeMask = 0xf

// Filter returns the rules for the command. Calls that they do not name are allowed.
func (s *Supervisor) Filter() *seccomp.Filter {
	f := &seccomp.Filter{}
	s.processRules(f)
	socketRules(f)
	ioctlRules(f)
	if s.plan.ABI < ABITruncate {
		RefuseBlindTruncation(f)
	}
	s.openRules(f)
	// The first two take arguments in memory. Queued operations bypass the
	// filter, and a pidfd could name the keeper.
	f.Always(seccomp.Missing, unix.SYS_CLONE3, unix.SYS_OPENAT2,
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_PIDFD_SEND_SIGNAL)
	f.When(seccomp.Refuse, unix.SYS_CLONE, seccomp.Has(0, unix.CLONE_NEWUSER))
	f.When(seccomp.Refuse, unix.SYS_UNSHARE, seccomp.Has(0, unix.CLONE_NEWUSER))
	f.Always(seccomp.Refuse, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SETNS, unix.SYS_BPF,
		unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_MOUNT_SETATTR)
	if !s.plan.Namespaces {
		f.Always(seccomp.Refuse, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP,
			unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
	}
	f.Always(seccomp.Notify, slices.Collect(maps.Keys(s.handlers))...)
	return f
}

// RefuseBlindTruncation stops O_TRUNC where the file is not opened for writing,
// which Landlock overlooks before ABITruncate.
func RefuseBlindTruncation(f *seccomp.Filter) {
	for call, name := range openCalls() {
		for _, access := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			f.When(seccomp.Refuse, call, seccomp.Masked(name.position+1, unix.O_ACCMODE|unix.O_TRUNC, access|unix.O_TRUNC))
		}
	}
}

func (s *Supervisor) processRules(f *seccomp.Filter) {
	// One thread of the keeper shares the command's Landlock domain for a moment.
	// Otherwise the kernel can judge these, which runtimes use to preempt threads.
	for _, call := range []uint32{unix.SYS_TGKILL, unix.SYS_RT_TGSIGQUEUEINFO} {
		f.When(seccomp.Refuse, call, seccomp.Is(0, uint32(os.Getpid())))
		if s.plan.ABI >= ABIScopes {
			f.Always(seccomp.Allow, call)
		}
	}
	for _, call := range tuningCalls() {
		f.When(seccomp.Allow, call, seccomp.Is(0, 0))
	}
	// The owner of a descriptor is sent a signal of the caller's choice.
	f.When(seccomp.Refuse, unix.SYS_FCNTL, seccomp.Is(1, unix.F_SETOWN_EX))
	f.When(seccomp.Notify, unix.SYS_FCNTL, seccomp.Is(1, unix.F_SETOWN))
	f.Always(seccomp.Allow, unix.SYS_FCNTL)
}

func socketRules(f *seccomp.Filter) {
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		f.When(seccomp.Allow, call, seccomp.Is(0, unix.AF_UNIX))
	}
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		for _, kind := range [][2]uint32{
			{unix.SOCK_STREAM, 0}, {unix.SOCK_STREAM, unix.IPPROTO_TCP}, {unix.SOCK_DGRAM, 0}, {unix.SOCK_DGRAM, unix.IPPROTO_UDP},
		} {
			f.When(seccomp.Allow, unix.SYS_SOCKET, seccomp.Is(0, family), seccomp.Masked(1, SocketTypeMask, kind[0]), seccomp.Is(2, kind[1]))
		}
	}
	// Programs list interfaces and open ports through these.
	for _, protocol := range []uint32{unix.NETLINK_ROUTE, unix.NETLINK_SOCK_DIAG} {
		f.When(seccomp.Allow, unix.SYS_SOCKET, seccomp.Is(0, unix.AF_NETLINK), seccomp.Is(2, protocol))
	}
	f.Always(seccomp.Refuse, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR)
	// A source route sends a packet elsewhere than to its address.
	for _, option := range [][2]uint32{
		{unix.SOL_IP, unix.IP_OPTIONS}, {unix.SOL_IPV6, unix.IPV6_RTHDR}, {unix.SOL_IPV6, unix.IPV6_2292PKTOPTIONS},
	} {
		f.When(seccomp.Refuse, unix.SYS_SETSOCKOPT, seccomp.Is(1, option[0]), seccomp.Is(2, option[1]))
	}
	f.When(seccomp.Allow, unix.SYS_SENDTO, seccomp.Is64(4, 0)...)
}

// ioctlRules refuse the file systems' families of requests, some of which change
// a file through a descriptor that was opened for reading.
func ioctlRules(f *seccomp.Filter) {
	const (
		fiemap     = 0xc020660b
		fsGetXattr = 0x801c581f
		fioSetOwn  = 0x8901
		familyMask = 0xff00
		btrfs      = 0x94
		f2fs       = 0xf5
		bcachefs   = 0xbc
	)
	for _, request := range []uint32{unix.FICLONE, unix.FICLONERANGE, unix.FS_IOC_GETFLAGS, fiemap, fsGetXattr} {
		f.When(seccomp.Allow, unix.SYS_IOCTL, seccomp.Is(1, request))
	}
	for _, request := range []uint32{unix.TIOCSTI, unix.TIOCLINUX, unix.SIOCSPGRP, fioSetOwn} {
		f.When(seccomp.Refuse, unix.SYS_IOCTL, seccomp.Is(1, request))
	}
	for _, family := range []uint32{'f', 'v', 'r', 'X', btrfs, f2fs, bcachefs} {
		f.When(seccomp.Refuse, unix.SYS_IOCTL, seccomp.Masked(1, familyMask, family<<8))
	}
	f.When(seccomp.Notify, unix.SYS_IOCTL, seccomp.Is(1, unix.TIOCGPTPEER))
	f.Always(seccomp.Allow, unix.SYS_IOCTL)
}
