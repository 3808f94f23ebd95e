package supervisor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

const largestAddress = 128

// socket is a copy of one of the command's.
type socket struct{ fd, domain, kind int }

func (c *call) socket() (s socket, err error) {
	if s.fd, err = c.descriptor(c.int(0)); err != nil {
		return s, err
	}
	if s.domain, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil {
		return s, err
	}
	s.kind, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TYPE)
	return s, err
}

func (c *call) address(pointer, size uint64) ([]byte, error) {
	return c.read(pointer, uint64(uint32(size)), largestAddress)
}

func family(address []byte) int {
	if len(address) < 2 {
		return -1
	}
	return int(binary.NativeEndian.Uint16(address))
}

func (s *Supervisor) connect(c *call) (int, error) {
	sock, err := c.socket()
	if err != nil {
		return 0, err
	}
	address, err := c.address(c.Args[1], c.Args[2])
	if err == nil && family(address) != unix.AF_UNSPEC { // That one disconnects.
		address, err = s.route(c, sock, address)
	}
	if err != nil {
		return 0, err
	}
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(sock.fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	if errno != 0 {
		return 0, errno
	}
	return 0, nil
}

// bind needs no verdict, since Landlock says where a socket file may be. It is
// seen so that datagram sockets, which never listen, get into the ledger.
func (s *Supervisor) bind(c *call) (int, error) {
	if sock, err := c.socket(); err == nil && sock.kind == unix.SOCK_DGRAM && sock.domain != unix.AF_NETLINK {
		s.ledger.addSocket(sock.fd)
	}
	return 0, errProceed
}

func (s *Supervisor) listen(c *call) (int, error) {
	sock, err := c.socket()
	if err != nil {
		return 0, err
	}
	// A server on 0.0.0.0 would otherwise be a way in from the network.
	if sock.domain != unix.AF_UNIX && !s.plan.Network {
		if device, _ := unix.GetsockoptString(sock.fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != "lo" {
			if err := unix.BindToDevice(sock.fd, "lo"); err != nil {
				return 0, err
			}
		}
	}
	s.ledger.addSocket(sock.fd)
	if name, _ := unix.Getsockname(sock.fd); sock.domain == unix.AF_UNIX && name != nil {
		if f, err := c.open(unix.AT_FDCWD, name.(*unix.SockaddrUnix).Name, false); err == nil {
			s.ledger.addFile(f, s.started)
		}
	}
	return 0, unix.Listen(sock.fd, c.int(1))
}

// route judges a destination and returns the address to use for it.
func (s *Supervisor) route(c *call, sock socket, address []byte) ([]byte, error) {
	switch {
	case sock.domain == unix.AF_UNIX && family(address) == unix.AF_UNIX && len(address) > 2:
		return s.routeUnix(c, sock, address)
	case sock.domain == unix.AF_NETLINK && family(address) == unix.AF_NETLINK:
		return address, nil // Without capabilities only the kernel can be addressed.
	}
	to, ok := parseAddress(address)
	if !ok {
		return nil, unix.EAFNOSUPPORT
	}
	if sock.kind == unix.SOCK_DGRAM {
		s.ledger.addSocket(sock.fd) // Replies come to the port that it is given.
	}
	to, err := s.routeIP(to, sock.kind)
	if err != nil {
		return nil, err
	}
	return rewriteAddress(address, to), nil
}

func (s *Supervisor) routeUnix(c *call, sock socket, address []byte) ([]byte, error) {
	if address[2] == 0 {
		name := "@" + strings.ReplaceAll(string(address[3:]), "\x00", "@")
		return address, s.ownOnly(abstractSockets(name), plan.Socket, name)
	}
	name, _, _ := bytes.Cut(address[2:], []byte{0})
	f, err := c.open(unix.AT_FDCWD, string(name), true)
	if err != nil {
		return nil, err
	}
	path, err := os.Readlink(f.link())
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(f.link()); err != nil || info.Mode()&os.ModeSocket == 0 {
		return nil, unix.ECONNREFUSED
	}
	// A datagram socket never listens, so its file is not in the ledger.
	own := s.ledger.hasFile(f) || sock.kind == unix.SOCK_DGRAM && plan.Beneath(path, s.plan.Temp)
	if !own {
		if !triedByLibc(path) {
			s.deny(plan.Socket, path)
		}
		return nil, unix.EACCES
	}
	return append(address[:2], f.link()...), nil
}

// triedByLibc is true of the services that any look-up of a user or a host
// tries before it falls back to files and DNS.
func triedByLibc(path string) bool {
	return plan.BeneathAny(path, []string{"/run/nscd", "/run/systemd/userdb", "/run/systemd/resolve", "/var/lib/sss", "/run/avahi-daemon"})
}

func (s *Supervisor) routeIP(to netip.AddrPort, kind int) (netip.AddrPort, error) {
	const dnsPort, discardPort = 53, 9
	datagram := kind == unix.SOCK_DGRAM
	switch {
	case s.names.granted(to):
		return to, nil
	case to.Port() == dnsPort && s.plan.Network && s.names.isResolver(to):
		return to, nil
	case to.Port() == dnsPort && datagram && !s.plan.Network:
		return s.names.responder()
	case isLocal(to.Addr()):
		bound, err := boundSockets(to, kind)
		if err != nil {
			return to, err
		}
		if datagram && len(bound) == 0 {
			// Sending to a closed port is no error. Nobody can ever open this one.
			return netip.AddrPortFrom(to.Addr(), 0), nil
		}
		return to, s.ownOnly(bound, plan.Connect, s.names.describe(to))
	case s.plan.Network && !isMetadataService(to.Addr()):
		return to, nil
	}
	// Resolvers rank addresses by connecting datagram sockets that they never use.
	if !datagram || to.Port() != 0 && to.Port() != discardPort && !s.names.knows(to.Addr()) {
		s.deny(plan.Connect, s.names.describe(to))
	}
	return to, unix.EACCES
}

// ownOnly passes if sandboxed commands opened all the sockets at an address. A
// port that looks closed is not tried, since a firewall rule may forward it.
func (s *Supervisor) ownOnly(inodes []uint64, kind, target string) error {
	if len(inodes) == 0 {
		return unix.ECONNREFUSED
	}
	for _, inode := range inodes {
		if !s.ledger.hasSocket(inode) {
			s.deny(kind, target)
			return unix.EACCES
		}
	}
	return nil
}

// isLocal asks the kernel whether an address is one of this machine's.
func isLocal(ip netip.Addr) bool {
	if ip.IsLoopback() {
		return true
	}
	if ip.IsMulticast() || ip.IsLinkLocalUnicast() {
		return false
	}
	fd, address, err := datagramSocket(netip.AddrPortFrom(ip, 0))
	if err != nil {
		return !errors.Is(err, unix.EAFNOSUPPORT)
	}
	defer unix.Close(fd)
	return !errors.Is(unix.Bind(fd, address), unix.EADDRNOTAVAIL)
}

// isMetadataService is true where cloud machines hand out their credentials.
func isMetadataService(ip netip.Addr) bool {
	return ip.IsLinkLocalUnicast() || ip == netip.MustParseAddr("fd00:ec2::254") || ip == netip.MustParseAddr("100.100.100.200")
}

func datagramSocket(to netip.AddrPort) (int, unix.Sockaddr, error) {
	domain, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: int(to.Port()), Addr: to.Addr().As16()})
	if to.Addr().Is4() {
		domain, address = unix.AF_INET, &unix.SockaddrInet4{Port: int(to.Port()), Addr: to.Addr().As4()}
	}
	fd, err := unix.Socket(domain, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	return fd, address, err
}

// ipField is the part of a sockaddr_in or sockaddr_in6 that holds the address.
func ipField(address []byte) []byte {
	switch {
	case family(address) == unix.AF_INET && len(address) >= unix.SizeofSockaddrInet4:
		return address[4:8]
	case family(address) == unix.AF_INET6 && len(address) >= 24:
		return address[8:24]
	}
	return nil
}

// parseAddress gives each destination one spelling.
func parseAddress(address []byte) (netip.AddrPort, bool) {
	ip, ok := netip.AddrFromSlice(ipField(address))
	if !ok {
		return netip.AddrPort{}, false
	}
	switch ip = ip.Unmap(); ip {
	case netip.IPv4Unspecified():
		ip = loopback()
	case netip.IPv6Unspecified():
		ip = netip.IPv6Loopback()
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(address[2:])), true
}

func rewriteAddress(address []byte, to netip.AddrPort) []byte {
	binary.BigEndian.PutUint16(address[2:], to.Port())
	field, ip := ipField(address), to.Addr().As16()
	copy(field, ip[len(ip)-len(field):])
	return address
}

func loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }
