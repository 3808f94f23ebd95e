package supervisor

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

// A locator finds the file that a call names, and a change applies the call to it.
type (
	locator func(*call) (file, error)
	change  func(*call, file) error
)

const noFlags = -1

func (s *Supervisor) metadataHandlers() map[uint32]handler {
	handlers := s.legacyHandlers()
	for number, h := range map[uint32]handler{
		unix.SYS_FCHMOD:       s.alter(byDescriptor, setMode(1)),
		unix.SYS_FCHMODAT:     s.alter(byFolder(noFlags), setMode(2)),
		unix.SYS_FCHMODAT2:    s.alter(byFolder(3), setMode(2)),
		unix.SYS_FCHOWN:       s.alter(byDescriptor, setOwner(1)),
		unix.SYS_FCHOWNAT:     s.alter(byFolder(4), setOwner(2)),
		unix.SYS_UTIMENSAT:    s.alter(orDescriptor(byFolder(3)), setTimes(2, func(t [2]unix.Timespec) [2]unix.Timespec { return t })),
		unix.SYS_SETXATTR:     s.alter(byPath(true), setAttribute),
		unix.SYS_LSETXATTR:    s.alter(byPath(false), setAttribute),
		unix.SYS_FSETXATTR:    s.alter(byDescriptor, setAttribute),
		unix.SYS_REMOVEXATTR:  s.alter(byPath(true), removeAttribute),
		unix.SYS_LREMOVEXATTR: s.alter(byPath(false), removeAttribute),
		unix.SYS_FREMOVEXATTR: s.alter(byDescriptor, removeAttribute),
		unix.SYS_TRUNCATE:     s.alter(byPath(true), setSize),
		unix.SYS_IOCTL:        openTerminalPeer,
	} {
		handlers[number] = h
	}
	return handlers
}

func (s *Supervisor) alter(locate locator, apply change) handler {
	return func(c *call) (int, error) {
		f, err := locate(c)
		if err != nil {
			return 0, err
		}
		path, err := os.Readlink(f.link())
		if err != nil {
			return 0, err
		}
		if (!s.plan.Writable(path) || s.forbidden(path)) && !nameless(f, path) {
			// A device is not worth a question: copying to /dev/null sets its mode.
			if !strings.HasPrefix(path, "/dev/") {
				s.deny(plan.Write, path)
			}
			return 0, unix.EPERM
		}
		return 0, apply(c, f)
	}
}

// nameless is true of pipes, sockets and files that no folder lists.
func nameless(f file, path string) bool {
	var info unix.Stat_t
	return !strings.HasPrefix(path, "/") || unix.Fstat(int(f), &info) == nil && info.Nlink == 0
}

func byDescriptor(c *call) (file, error) {
	if c.int(0) < 0 {
		return -1, unix.EBADF
	}
	return c.open(c.int(0), "", true)
}

func byPath(follow bool) locator {
	return func(c *call) (file, error) { return c.openArgument(unix.AT_FDCWD, 0, follow, false) }
}

func byFolder(flagsArg int) locator {
	return func(c *call) (file, error) {
		flags := 0
		if flagsArg != noFlags {
			flags = c.int(flagsArg)
		}
		return c.openArgument(c.int(0), 1, flags&unix.AT_SYMLINK_NOFOLLOW == 0, flags&unix.AT_EMPTY_PATH != 0)
	}
}

// orDescriptor is for the calls in which a null path means the descriptor.
func orDescriptor(locate locator) locator {
	return func(c *call) (file, error) {
		if c.Args[1] == 0 {
			return byDescriptor(c)
		}
		return locate(c)
	}
}

func (c *call) openArgument(dir, arg int, follow, mayBeEmpty bool) (file, error) {
	path, err := c.text(c.Args[arg])
	if err != nil {
		return -1, err
	}
	if path == "" && !mayBeEmpty {
		return -1, unix.ENOENT
	}
	return c.open(dir, path, follow)
}

func setMode(arg int) change {
	return func(c *call, f file) error { return unix.Chmod(f.link(), uint32(c.Args[arg])) }
}

func setOwner(arg int) change {
	return func(c *call, f file) error {
		return unix.Fchownat(int(f), "", c.int(arg), c.int(arg+1), unix.AT_EMPTY_PATH)
	}
}

func setSize(c *call, f file) error { return unix.Truncate(f.link(), int64(c.Args[1])) }

func setTimes[T any](arg int, convert func(T) [2]unix.Timespec) change {
	return func(c *call, f file) error {
		times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
		if c.Args[arg] != 0 {
			var given T
			if err := c.fill(c.Args[arg], bytesOf(&given)); err != nil {
				return err
			}
			times = convert(given)
		}
		return unix.UtimesNanoAt(int(f), "", times[:], unix.AT_EMPTY_PATH)
	}
}

func setAttribute(c *call, f file) error {
	const largestValue = 64 << 10
	name, err := c.text(c.Args[1])
	if err != nil {
		return err
	}
	value, err := c.read(c.Args[2], c.Args[3], largestValue)
	if err != nil {
		return err
	}
	return unix.Setxattr(f.link(), name, value, c.int(4))
}

func removeAttribute(c *call, f file) error {
	name, err := c.text(c.Args[1])
	if err != nil {
		return err
	}
	return unix.Removexattr(f.link(), name)
}

// openTerminalPeer opens the other end of a pseudo-terminal that the command
// made. Landlock cannot grant that without the user's own terminals.
func openTerminalPeer(c *call) (int, error) {
	master, err := c.descriptor(c.int(0))
	if err != nil {
		return 0, err
	}
	flags := uint32(c.Args[2])
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, uintptr(flags|unix.O_NOCTTY))
	if errno != 0 {
		return 0, errno
	}
	defer unix.Close(int(peer))
	return c.listener.Give(&c.Request, int(peer), flags&unix.O_CLOEXEC)
}
