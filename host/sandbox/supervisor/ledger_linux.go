package supervisor

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ledger is a folder, out of the commands' reach, with an empty file for each
// socket that one of them opened. Sharing it lets a command reach a job's server.
type ledger string

// add can fail quietly: the socket then counts as somebody else's.
func (l ledger) add(entry string) { _ = unix.Mknod(string(l)+"/"+entry, unix.S_IFREG|0o600, 0) }

func (l ledger) has(entry string) bool { return unix.Access(string(l)+"/"+entry, unix.F_OK) == nil }

func (l ledger) addSocket(fd int) {
	var info unix.Stat_t
	if unix.Fstat(fd, &info) == nil {
		l.add(strconv.FormatUint(info.Ino, 10))
	}
}

func (l ledger) hasSocket(inode uint64) bool { return l.has(strconv.FormatUint(inode, 10)) }

// addFile passes over a socket file that is older than the command, which may
// have moved somebody else's to the name that it bound.
func (l ledger) addFile(f file, started time.Time) {
	const clockTick = 10 * time.Millisecond
	if entry, born := identify(f); born.IsZero() || born.After(started.Add(-clockTick)) {
		l.add(entry)
	}
}

func (l ledger) hasFile(f file) bool {
	entry, _ := identify(f)
	return entry != "" && l.has(entry)
}

// identify includes the time of birth, since inode numbers are used again.
func identify(f file) (entry string, born time.Time) {
	var info unix.Statx_t
	if unix.Statx(int(f), "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME, &info) != nil {
		return "", born
	}
	if info.Mask&unix.STATX_BTIME != 0 {
		born = time.Unix(info.Btime.Sec, int64(info.Btime.Nsec))
	}
	return fmt.Sprint(info.Dev_major, info.Dev_minor, info.Ino, info.Btime.Sec, info.Btime.Nsec), born
}

// abstractSockets lists the inodes of the sockets that wait at a name, given as
// /proc shows it.
func abstractSockets(name string) []uint64 {
	const inodeColumn, stateColumn, unconnected = 6, 5, "01"
	table, _ := os.ReadFile("/proc/net/unix")
	var inodes []uint64
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) > inodeColumn && strings.HasSuffix(line, " "+name+"\n") && fields[stateColumn] == unconnected {
			inode, _ := strconv.ParseUint(fields[inodeColumn], 10, 64)
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

// diagRequest and diagReply are struct inet_diag_req_v2 and struct inet_diag_msg.
type (
	diagRequest struct {
		unix.NlMsghdr
		family, protocol uint8
		_                uint16
		states           uint32
		_                [48]byte
	}
	diagReply struct {
		family  uint8
		_       [3]byte
		port    [2]byte
		_       [2]byte
		address [16]byte
		_       [44]byte
		inode   uint32
	}
)

// boundSockets lists the inodes of the sockets that could receive what is sent
// to a local address. Reading /proc/net/tcp would take milliseconds.
func boundSockets(to netip.AddrPort, kind int) ([]uint64, error) {
	request := diagRequest{protocol: unix.IPPROTO_TCP, states: 1 << unix.BPF_TCP_LISTEN}
	if kind == unix.SOCK_DGRAM {
		request.protocol, request.states = unix.IPPROTO_UDP, ^uint32(0)
	}
	families := []uint8{unix.AF_INET6, unix.AF_INET}
	if to.Addr().Is6() {
		families = families[:1]
	}
	var inodes []uint64
	for _, request.family = range families {
		err := dumpSockets(request, func(r *diagReply) {
			ip := netip.AddrFrom16(r.address).Unmap()
			if r.family == unix.AF_INET {
				ip = netip.AddrFrom4([4]byte(r.address[:]))
			}
			if binary.BigEndian.Uint16(r.port[:]) == to.Port() && (ip.IsUnspecified() || ip == to.Addr()) {
				inodes = append(inodes, uint64(r.inode))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return inodes, nil
}

func dumpSockets(request diagRequest, each func(*diagReply)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request.NlMsghdr = unix.NlMsghdr{Len: uint32(len(bytesOf(&request))), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	if _, err := unix.Write(fd, bytesOf(&request)); err != nil {
		return err
	}
	buffer := make([]byte, 32<<10)
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			switch m.Header.Type {
			case unix.NLMSG_DONE:
				return nil
			case unix.NLMSG_ERROR:
				return unix.EACCES
			}
			var reply diagReply
			copy(bytesOf(&reply), m.Data)
			each(&reply)
		}
	}
}
