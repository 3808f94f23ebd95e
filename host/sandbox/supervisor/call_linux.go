package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/seccomp"
)

// call gives a handler copies of what the waiting thread passed.
type call struct {
	seccomp.Request
	listener seccomp.Listener
	held     []int
}

func (c *call) int(arg int) int { return int(int32(c.Args[arg])) }

func (c *call) proc(entry string) string { return procPath(int(c.Thread), entry) }

// hold keeps a descriptor until the call is answered.
func (c *call) hold(fd int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	c.held = append(c.held, fd)
	return fd, c.alive()
}

func (c *call) release() {
	for _, fd := range c.held {
		unix.Close(fd)
	}
}

// alive fails if the thread's id may have gone to another process.
func (c *call) alive() error {
	if !c.listener.Waiting(&c.Request) {
		return unix.ESRCH
	}
	return nil
}

type transfer func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (c *call) copy(how transfer, address uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}
	n, err := how(int(c.Thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		return unix.EFAULT
	}
	return err
}

func (c *call) fill(address uint64, data []byte) error {
	if err := c.copy(unix.ProcessVMReadv, address, data); err != nil {
		return err
	}
	return c.alive()
}

func (c *call) read(address, size, limit uint64) ([]byte, error) {
	if size > limit {
		return nil, unix.EINVAL
	}
	data := make([]byte, size)
	return data, c.fill(address, data)
}

// bytesOf views a structure without pointers as the kernel does.
func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// text reads a C string a page at a time, since the next page may be unmapped.
func (c *call) text(address uint64) (string, error) {
	const page = 4096
	var text []byte
	for len(text) < unix.PathMax {
		at := address + uint64(len(text))
		piece, err := c.read(at, page-at%page, page)
		if err != nil {
			return "", err
		}
		piece, _, ended := bytes.Cut(piece, []byte{0})
		if text = append(text, piece...); ended {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// descriptor copies one of the caller's.
func (c *call) descriptor(fd int) (int, error) {
	process, err := c.hold(unix.PidfdOpen(int(c.Thread), 0))
	if err != nil { // Only a main thread's id names its process.
		process, err = c.hold(unix.PidfdOpen(statusField(int(c.Thread), "Tgid"), 0))
	}
	if err != nil {
		return -1, err
	}
	return c.hold(unix.PidfdGetfd(process, fd, 0))
}

// file is an open handle on whatever a path led to, so that it cannot be
// swapped between the check and the act.
type file int

// link is a path that leads to this very file.
func (f file) link() string { return "/proc/self/fd/" + strconv.Itoa(int(f)) }

// open resolves a path as the caller would. An empty path means dir itself.
func (c *call) open(dir int, path string, follow bool) (file, error) {
	const flags = unix.O_PATH | unix.O_CLOEXEC
	for _, own := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		rest, ok := strings.CutPrefix(path, own)
		number, below, _ := strings.Cut(rest, "/")
		if fd, err := strconv.Atoi(number); ok && err == nil {
			dir, path = fd, below
		}
	}
	base := unix.AT_FDCWD
	if !strings.HasPrefix(path, "/") {
		start := "cwd"
		if dir != unix.AT_FDCWD {
			start = "fd/" + strconv.Itoa(dir)
		}
		var err error
		if base, err = c.hold(unix.Open(c.proc(start), flags, 0)); err != nil {
			return -1, unix.EBADF
		}
	}
	if path == "" {
		return file(base), nil
	}
	// The links in /proc would lead us where the command itself cannot go: to other
	// processes' files, and round the read-only mounts.
	how := unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := c.hold(unix.Openat2(base, path, &how))
	return file(fd), err
}

func procPath(pid int, entry string) string { return "/proc/" + strconv.Itoa(pid) + "/" + entry }

// statusField is 0 if the process is gone. The kernel escapes line ends in names.
func statusField(pid int, name string) int {
	status, _ := os.ReadFile(procPath(pid, "status"))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.Atoi(line)
	return value
}
