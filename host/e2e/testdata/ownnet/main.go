// Command ownnet is started in a new network namespace. It runs a program there,
// with one port that leads to a Unix socket outside: ownnet PORT SOCKET PROGRAM ARGS...
package main

import (
	"io"
	"log"
	"net"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

func main() {
	socket, _ := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	must(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	must(err)
	go func() {
		for {
			inside, err := listener.Accept()
			must(err)
			outside, err := net.Dial("unix", os.Args[2])
			must(err)
			go forward(inside, outside)
			go forward(outside, inside)
		}
	}()
	cmd := exec.Command(os.Args[3], os.Args[4:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	must(cmd.Run())
}

func forward(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	to.Close()
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
