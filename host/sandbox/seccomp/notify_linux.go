package seccomp

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listener receives the calls that a filter marks Notify.
type Listener int

// Request is struct seccomp_notif: a call whose thread waits for an answer.
type Request struct {
	ID     uint64
	Thread uint32
	_      uint32
	Call   uint32
	_      uint32
	_      uint64
	Args   [6]uint64
}

type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// Receive waits for a call. It fails once no process is left under the filter.
func (l Listener) Receive() (Request, error) {
	for {
		ready := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}}
		_, err := unix.Poll(ready, -1)
		if err == nil && ready[0].Revents&unix.POLLHUP != 0 {
			return Request{}, unix.ESRCH
		}
		var r Request
		if err == nil {
			err = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r))
		}
		// ENOENT means that the caller was interrupted meanwhile.
		if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) {
			return r, err
		}
	}
}

// Waiting reports whether the thread still waits, and so whether what was read
// under its id was its own.
func (l Listener) Waiting(r *Request) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&r.ID)) == nil
}

// Answer ends the call with a value, or with errno if that is not 0.
func (l Listener) Answer(r *Request, value int, errno unix.Errno) {
	l.send(response{id: r.ID, value: int64(value), errno: -int32(errno)})
}

// Proceed lets the kernel run the call. The caller can change its memory and
// descriptors first, so this is safe only where neither decided.
func (l Listener) Proceed(r *Request) {
	l.send(response{id: r.ID, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// Give copies a descriptor into the caller and returns its number there.
func (l Listener) Give(r *Request, fd int, flags uint32) (int, error) {
	add := struct {
		id                         uint64
		flags, source, to, toFlags uint32
	}{id: r.ID, source: uint32(fd), toFlags: flags}
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// send gives up only when the caller has died.
func (l Listener) send(r response) {
	for errors.Is(l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)), unix.EINTR) {
		continue
	}
}

func (l Listener) ioctl(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}
