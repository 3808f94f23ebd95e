package supervisor

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// largestSend bounds a copy. A longer write to a stream comes out short,
	// and no datagram is this long.
	largestSend    = 8 << 20
	largestControl = 64 << 10
	mostVectors    = 1024
)

// vector and header are struct iovec and struct msghdr in another process.
type (
	vector struct{ base, size uint64 }
	header struct {
		name, nameSize       uint64
		vectors, vectorCount uint64
		control, controlSize uint64
		_                    uint64
	}
)

func (s *Supervisor) sendto(c *call) (int, error) {
	sock, err := c.socket()
	if err != nil {
		return 0, err
	}
	return s.send(c, sock, header{name: c.Args[4], nameSize: c.Args[5]}, []vector{{c.Args[1], c.Args[2]}}, c.int(3))
}

func (s *Supervisor) sendmsg(c *call) (int, error) {
	sock, err := c.socket()
	if err != nil {
		return 0, err
	}
	return s.sendHeader(c, sock, c.Args[1], c.int(2))
}

func (s *Supervisor) sendmmsg(c *call) (int, error) {
	// In struct mmsghdr the count of bytes sent follows the header.
	const headerSize, stride = uint64(unsafe.Sizeof(header{})), 64
	sock, err := c.socket()
	sent := 0
	for ; err == nil && sent < min(c.int(2), mostVectors); sent++ {
		at := c.Args[1] + uint64(sent)*stride
		var n int
		if n, err = s.sendHeader(c, sock, at, c.int(3)); err != nil {
			break
		}
		if err = c.alive(); err == nil {
			err = c.copy(unix.ProcessVMWritev, at+headerSize, binary.NativeEndian.AppendUint32(nil, uint32(n)))
		}
	}
	if sent > 0 {
		return sent, nil
	}
	return 0, err
}

func (s *Supervisor) sendHeader(c *call, sock socket, at uint64, flags int) (int, error) {
	var h header
	if err := c.fill(at, bytesOf(&h)); err != nil {
		return 0, err
	}
	if h.vectorCount > mostVectors {
		return 0, unix.EMSGSIZE
	}
	vectors := make([]vector, h.vectorCount)
	for i := range vectors {
		if err := c.fill(h.vectors+uint64(i)*unix.SizeofIovec, bytesOf(&vectors[i])); err != nil {
			return 0, err
		}
	}
	return s.send(c, sock, h, vectors, flags)
}

func (s *Supervisor) send(c *call, sock socket, h header, vectors []vector, flags int) (int, error) {
	var address []byte
	var err error
	if h.name != 0 && uint32(h.nameSize) != 0 {
		if address, err = c.address(h.name, h.nameSize); err == nil {
			address, err = s.route(c, sock, address)
		}
	}
	if err != nil {
		return 0, err
	}
	data, err := c.gather(vectors)
	if err != nil {
		return 0, err
	}
	if to, ok := parseAddress(address); ok && to.Port() == 0 && sock.kind == unix.SOCK_DGRAM {
		return len(data), nil // It was for a closed port.
	}
	control, err := c.control(h)
	if err != nil {
		return 0, err
	}
	message := unix.Msghdr{
		Name: unsafe.SliceData(address), Namelen: uint32(len(address)),
		Iov: &unix.Iovec{Base: unsafe.SliceData(data), Len: uint64(len(data))}, Iovlen: 1,
		Control: unsafe.SliceData(control), Controllen: uint64(len(control)),
	}
	// The kernel must be done with the copy when the call returns.
	flags = flags&^unix.MSG_ZEROCOPY | unix.MSG_NOSIGNAL
	n, _, errno := unix.Syscall(unix.SYS_SENDMSG, uintptr(sock.fd), uintptr(unsafe.Pointer(&message)), uintptr(flags))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (c *call) gather(vectors []vector) ([]byte, error) {
	var data []byte
	for _, v := range vectors {
		from, size := len(data), int(min(v.size, uint64(largestSend-len(data))))
		data = slices.Grow(data, size)[:from+size]
		if err := c.fill(v.base, data[from:]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// control rebuilds the ancillary data: descriptors are translated, options of
// a single packet are kept, and the rest (source routes, credentials) is dropped.
func (c *call) control(h header) ([]byte, error) {
	raw, err := c.read(h.control, h.controlSize, largestControl)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(raw)
	if err != nil {
		return nil, err
	}
	var rebuilt []byte
	for _, m := range messages {
		switch [2]int32{m.Header.Level, m.Header.Type} {
		case [2]int32{unix.SOL_SOCKET, unix.SCM_RIGHTS}:
			if err := c.translate(m.Data); err != nil {
				return nil, err
			}
		case [2]int32{unix.SOL_UDP, unix.UDP_SEGMENT},
			[2]int32{unix.SOL_IP, unix.IP_PKTINFO}, [2]int32{unix.SOL_IP, unix.IP_TOS}, [2]int32{unix.SOL_IP, unix.IP_TTL},
			[2]int32{unix.SOL_IPV6, unix.IPV6_PKTINFO}, [2]int32{unix.SOL_IPV6, unix.IPV6_TCLASS}, [2]int32{unix.SOL_IPV6, unix.IPV6_HOPLIMIT}:
		default:
			continue
		}
		padding := make([]byte, unix.CmsgSpace(len(m.Data))-unix.CmsgLen(len(m.Data)))
		rebuilt = slices.Concat(rebuilt, bytesOf(&m.Header), m.Data, padding)
	}
	return rebuilt, nil
}

// translate replaces the caller's descriptor numbers with those of our copies.
func (c *call) translate(numbers []byte) error {
	for ; len(numbers) >= 4; numbers = numbers[4:] {
		fd, err := c.descriptor(int(int32(binary.NativeEndian.Uint32(numbers))))
		if err != nil {
			return err
		}
		binary.NativeEndian.PutUint32(numbers, uint32(fd))
	}
	return nil
}
