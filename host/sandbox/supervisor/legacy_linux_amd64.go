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

func (s *Supervisor) legacyEntryHandlers() map[uint32]handler {
	first, second := pathArg{position: 0}, pathArg{position: 1}
	return map[uint32]handler{
		unix.SYS_CREAT:   s.write(first),
		unix.SYS_MKDIR:   s.create(first),
		unix.SYS_MKNOD:   s.create(first),
		unix.SYS_SYMLINK: s.create(second),
		unix.SYS_UNLINK:  s.remove(first),
		unix.SYS_RMDIR:   s.remove(first),
		unix.SYS_LINK:    s.move(first, second),
		unix.SYS_RENAME:  s.move(first, second),
	}
}

// openCalls gives each call's path, which its flags follow.
func openCalls() map[uint32]pathArg {
	return map[uint32]pathArg{unix.SYS_OPEN: {position: 0}, unix.SYS_OPENAT: at(1)}
}
