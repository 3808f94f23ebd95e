package supervisor

import "golang.org/x/sys/unix"

// legacyHandlers serve the calls that newer architectures do without.
func (s *Supervisor) legacyHandlers() map[uint32]handler {
	fromMicroseconds := func(t [2]unix.Timeval) [2]unix.Timespec {
		return [2]unix.Timespec{{Sec: t[0].Sec, Nsec: t[0].Usec * 1000}, {Sec: t[1].Sec, Nsec: t[1].Usec * 1000}}
	}
	fromSeconds := func(t unix.Utimbuf) [2]unix.Timespec { return [2]unix.Timespec{{Sec: t.Actime}, {Sec: t.Modtime}} }
	return map[uint32]handler{
		unix.SYS_CHMOD:     s.alter(byPath(true), setMode(1)),
		unix.SYS_CHOWN:     s.alter(byPath(true), setOwner(1)),
		unix.SYS_LCHOWN:    s.alter(byPath(false), setOwner(1)),
		unix.SYS_UTIME:     s.alter(byPath(true), setTimes(1, fromSeconds)),
		unix.SYS_UTIMES:    s.alter(byPath(true), setTimes(1, fromMicroseconds)),
		unix.SYS_FUTIMESAT: s.alter(orDescriptor(byFolder(noFlags)), setTimes(2, fromMicroseconds)),
	}
}

// openCalls gives the position of each call's flags.
func openCalls() map[uint32]int { return map[uint32]int{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2} }
