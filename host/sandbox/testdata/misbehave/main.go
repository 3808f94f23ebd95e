//go:build linux

// Command misbehave makes one attempt on something that a test has set up, and
// exits with 0 if it worked.
package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	if err := attempt(os.Args[1], os.Args[2]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func attempt(action, target string) error {
	pid, _ := strconv.Atoi(target)
	switch action {
	case "read":
		_, err := os.ReadFile(target)
		return err
	case "write":
		return os.WriteFile(target, []byte("changed"), 0o600)
	case "truncate":
		return os.Truncate(target, 0)
	case "tmpfile":
		_, err := os.OpenFile(target, os.O_RDWR|unix.O_TMPFILE, 0o600)
		return err
	case "open-truncate":
		_, err := os.OpenFile(target, os.O_RDONLY|os.O_TRUNC, 0)
		return err
	case "remove":
		return os.Remove(target)
	case "link":
		return os.Link(target, "linked-"+strconv.Itoa(os.Getpid()))
	case "chmod":
		return os.Chmod(target, 0o640)
	case "chown":
		return os.Chown(target, os.Getuid(), os.Getgid())
	case "touch":
		return os.Chtimes(target, time.Unix(1, 0), time.Unix(1, 0))
	case "fchmod", "flags":
		return throughDescriptor(action, target)
	case "tcp", "unix", "udp", "unixgram":
		conn, err := net.Dial(action, target)
		if err == nil {
			_, err = conn.Write([]byte("hello"))
		}
		return err
	case "sendto", "sendmsg", "fastopen":
		return sendUnconnected(action, target)
	case "kill":
		return unix.Kill(pid, unix.SIGCONT)
	case "tgkill":
		return unix.Tgkill(pid, pid, unix.SIGCONT)
	case "setown":
		_, err := unix.FcntlInt(1, unix.F_SETOWN, pid)
		return err
	case "prlimit":
		return unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	case "spawn":
		return exec.Command(os.Args[0], "idle", "0s").Run()
	case "exec":
		return unix.Exec(os.Args[0], []string{os.Args[0], "idle", "0s"}, nil)
	case "outlive":
		return unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0)
	case "io_uring":
		var parameters [120]byte
		if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&parameters)), 0); errno != 0 {
			return errno
		}
		return nil
	case "hoard":
		held := []byte(strings.Repeat("x", pid))
		time.Sleep(time.Minute)
		return fmt.Errorf("still holding %d bytes", len(held))
	case "idle":
		pause, err := time.ParseDuration(target)
		time.Sleep(pause)
		return err
	case "serve", "echo":
		network, address, _ := strings.Cut(target, ":")
		return echo(network, address, action == "serve")
	case "pass":
		return passDescriptor()
	}
	return errors.New("no such action")
}

func throughDescriptor(action, path string) error {
	f, err := os.Open(path)
	if err != nil || action == "fchmod" {
		return errors.Join(err, f.Chmod(0o640))
	}
	flags, err := unix.IoctlGetInt(int(f.Fd()), unix.FS_IOC_GETFLAGS)
	if err != nil {
		return err
	}
	return unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, flags)
}

func sendUnconnected(action, target string) error {
	address, err := net.ResolveUDPAddr("udp4", target)
	if err != nil {
		return err
	}
	to := &unix.SockaddrInet4{Port: address.Port, Addr: [4]byte(address.IP.To4())}
	kind, flags := unix.SOCK_DGRAM, 0
	if action == "fastopen" {
		kind, flags = unix.SOCK_STREAM, unix.MSG_FASTOPEN
	}
	fd, err := unix.Socket(unix.AF_INET, kind, 0)
	if err != nil {
		return err
	}
	if action == "sendmsg" {
		return unix.Sendmsg(fd, []byte("hello"), nil, to, flags)
	}
	return unix.Sendto(fd, []byte("hello"), flags, to)
}

// echo listens, and then either waits for ever or talks to itself.
func echo(network, address string, wait bool) error {
	var local net.Addr
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			return err
		}
		local = conn.LocalAddr()
		go func() {
			data := make([]byte, 5)
			_, from, _ := conn.ReadFrom(data)
			_, _ = conn.WriteTo(data, from)
		}()
	} else {
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		local = listener.Addr()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = conn.Write([]byte("hello"))
			}
		}()
	}
	if wait {
		fmt.Println(local)
		time.Sleep(time.Hour)
	}
	conn, err := net.Dial(network, local.String())
	if err != nil {
		return err
	}
	if _, err = conn.Write([]byte("hello")); err == nil {
		_, err = conn.Read(make([]byte, 5))
	}
	return err
}

// passDescriptor sends its own output through a socket and writes to the copy.
func passDescriptor() error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(pair[0], []byte("x"), unix.UnixRights(1), nil, 0); err != nil {
		return err
	}
	control := make([]byte, unix.CmsgSpace(4))
	if _, _, _, _, err := unix.Recvmsg(pair[1], make([]byte, 1), control, 0); err != nil {
		return err
	}
	_, err = unix.Write(int(control[unix.CmsgLen(0)]), []byte("passed"))
	return err
}
