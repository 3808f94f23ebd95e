package seccomp

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Action is what becomes of a call.
type Action uint32

// Missing makes programs fall back as they would on an older kernel.
const (
	Allow   Action = unix.SECCOMP_RET_ALLOW
	Notify  Action = unix.SECCOMP_RET_USER_NOTIF
	Refuse         = Action(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	Missing        = Action(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
)

// Offsets in struct seccomp_data on a little-endian machine.
const (
	numberAt = 0
	archAt   = 4
	argsAt   = 16
)

// Test compares 32 bits of an argument.
type Test struct{ offset, mask, value uint32 }

// Is tests the low half of an argument, which is all that the kernel reads of an int.
func Is(arg int, value uint32) Test { return Masked(arg, ^uint32(0), value) }

// Has tests that all of bits are set.
func Has(arg int, bits uint32) Test { return Masked(arg, bits, bits) }

// Masked tests the bits of mask.
func Masked(arg int, mask, value uint32) Test { return Test{argsAt + 8*uint32(arg), mask, value} }

// Is64 tests a whole argument.
func Is64(arg int, value uint64) []Test {
	high := Is(arg, uint32(value>>32))
	high.offset += 4
	return []Test{Is(arg, uint32(value)), high}
}

// Filter is a list of rules, of which the first that matches decides.
type Filter struct{ program []unix.SockFilter }

// Always adds a rule for each call.
func (f *Filter) Always(action Action, calls ...uint32) {
	for _, call := range calls {
		f.program = append(f.program, skipUnless(unix.BPF_JEQ, call, 1), verdict(action))
	}
}

// When adds a rule that applies if every test passes.
func (f *Filter) When(action Action, call uint32, tests ...Test) {
	f.program = append(f.program, skipUnless(unix.BPF_JEQ, call, 3*len(tests)+2))
	for i, test := range tests {
		f.program = append(f.program,
			load(test.offset),
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: test.mask},
			skipUnless(unix.BPF_JEQ, test.value, 3*(len(tests)-1-i)+1))
	}
	f.program = append(f.program, verdict(action), load(numberAt))
}

// Install binds the calling thread and its future children. Calls of another
// architecture, and those newer than the rules, are Missing. With listen, the
// result receives the calls marked Notify.
func (f *Filter) Install(otherwise Action, listen bool) (Listener, error) {
	program := []unix.SockFilter{
		load(archAt),
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch, Jt: 1},
		verdict(Missing),
		load(numberAt),
		skipUnless(unix.BPF_JGT, newestCall, 1),
		verdict(Missing),
	}
	program = append(append(program, f.program...), verdict(otherwise))
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if listen {
		// Without the second flag a signal would restart a call that has been performed.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	runtime.KeepAlive(program)
	if errno != 0 {
		return -1, fmt.Errorf("cannot install the seccomp filter: %w", errno)
	}
	return Listener(fd), nil
}

// Available reports whether the kernel has all that Install asks for. It checks
// the flags before it reads the program, so a null one installs nothing.
func Available() bool {
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, 0)
	return errno == unix.EFAULT
}

// newestCall is the last one that the rules were written with in mind.
const newestCall = unix.SYS_MSEAL

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func skipUnless(comparison uint16, value uint32, count int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jf: uint8(count)}
}

func verdict(action Action) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: uint32(action)}
}
