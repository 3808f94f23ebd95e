package supervisor

import (
	"errors"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

// names connects grants, which name hosts, with connections, which name
// addresses. It answers the command's DNS queries itself: a granted name is
// looked up and its addresses are remembered; any other never leaves the machine.
type names struct {
	grants []string
	deny   func(kind, target string)
	// responder is the address of our DNS server, which starts on first use.
	responder func() (netip.AddrPort, error)
	resolvers func() []netip.AddrPort
	static    func() map[netip.Addr][]string

	mu      sync.Mutex
	learnt  map[netip.Addr][]string
	refused []string
}

const largestDNSMessage = 4096

func newNames(grants []string, deny func(kind, target string)) *names {
	n := &names{deny: deny, learnt: map[netip.Addr][]string{}}
	for _, grant := range grants {
		n.grants = append(n.grants, strings.ToLower(grant))
	}
	n.responder = sync.OnceValues(n.startResponder)
	n.resolvers = sync.OnceValue(systemResolvers)
	n.static = sync.OnceValue(systemHosts)
	return n
}

// of lists the names of an address, the most telling first.
func (n *names) of(ip netip.Addr) []string {
	var found []string
	if ip == loopback() || ip == netip.IPv6Loopback() {
		found = []string{"localhost"}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Concat(found, n.learnt[ip], n.static()[ip], []string{ip.String()})
}

func (n *names) knows(ip netip.Addr) bool { return len(n.of(ip)) > 1 }

func (n *names) describe(to netip.AddrPort) string { return withPort(n.of(to.Addr())[0], to.Port()) }

func (n *names) granted(to netip.AddrPort) bool {
	return len(n.grants) > 0 && slices.ContainsFunc(n.of(to.Addr()), func(name string) bool {
		return slices.Contains(n.grants, name) || slices.Contains(n.grants, withPort(name, to.Port()))
	})
}

func (n *names) isResolver(to netip.AddrPort) bool { return slices.Contains(n.resolvers(), to) }

func withPort(host string, port uint16) string {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return host + ":" + strconv.Itoa(int(port))
}

func (n *names) startResponder() (netip.AddrPort, error) {
	fd, address, err := datagramSocket(netip.AddrPortFrom(loopback(), 0))
	if err == nil {
		err = unix.Bind(fd, address)
	}
	if err == nil {
		address, err = unix.Getsockname(fd)
	}
	if err != nil {
		return netip.AddrPort{}, err
	}
	go func() {
		for {
			query := make([]byte, largestDNSMessage)
			size, from, err := unix.Recvfrom(fd, query, 0)
			if err != nil {
				return
			}
			go func() {
				if reply := n.answer(query[:size]); reply != nil {
					_ = unix.Sendto(fd, reply, 0, from) // The client asks again.
				}
			}()
		}
	}()
	return netip.AddrPortFrom(loopback(), uint16(address.(*unix.SockaddrInet4).Port)), nil
}

func (n *names) answer(query []byte) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil || len(m.Questions) != 1 {
		return nil
	}
	name := strings.ToLower(strings.TrimSuffix(m.Questions[0].Name.String(), "."))
	m.Answers, m.Authorities = nil, nil
	m.RCode = dnsmessage.RCodeNameError
	if slices.ContainsFunc(n.grants, func(grant string) bool { return grant == name || strings.HasPrefix(grant, name+":") }) {
		for _, resolver := range n.resolvers() {
			if reply := exchange(resolver, query); n.learn(name, reply) {
				return reply
			}
		}
		m.RCode = dnsmessage.RCodeServerFailure
	} else {
		n.refuse(name)
	}
	m.Response, m.RecursionAvailable = true, true
	reply, _ := m.Pack()
	return reply
}

// refuse reports a name, but not its repeats with the search domains added, nor
// the look-ups that programs make of their own machine.
func (n *names) refuse(name string) {
	own, _ := os.Hostname()
	n.mu.Lock()
	defer n.mu.Unlock()
	repeats := func(earlier string) bool { return strings.HasPrefix(name+".", earlier+".") }
	if strings.HasSuffix(name, ".arpa") || repeats("localhost") || repeats(strings.ToLower(own)) || slices.ContainsFunc(n.refused, repeats) {
		return
	}
	if len(n.refused) < plan.MostDenials {
		n.refused = append(n.refused, name)
		n.deny(plan.Connect, name)
	}
}

func (n *names) learn(name string, reply []byte) bool {
	var m dnsmessage.Message
	if m.Unpack(reply) != nil {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, record := range m.Answers {
		var ip netip.Addr
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			ip = netip.AddrFrom4(body.A)
		case *dnsmessage.AAAAResource:
			ip = netip.AddrFrom16(body.AAAA).Unmap()
		}
		// Whoever runs a granted name must not be able to point it at this machine.
		if ip.IsGlobalUnicast() && !isMetadataService(ip) && !slices.Contains(n.learnt[ip], name) {
			n.learnt[ip] = append(n.learnt[ip], name)
		}
	}
	return true
}

// exchange returns nil if the resolver does not answer in time.
func exchange(resolver netip.AddrPort, query []byte) []byte {
	const patienceMillis = 3000
	fd, address, err := datagramSocket(resolver)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	if unix.Connect(fd, address) != nil || unix.Send(fd, query, 0) != nil {
		return nil
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, patienceMillis)
	}
	reply := make([]byte, largestDNSMessage)
	size, _, err := unix.Recvfrom(fd, reply, unix.MSG_DONTWAIT)
	if err != nil {
		return nil
	}
	return reply[:size]
}

func systemResolvers() []netip.AddrPort {
	var resolvers []netip.AddrPort
	for _, fields := range systemTable("/etc/resolv.conf") {
		if ip, err := netip.ParseAddr(fields[1]); err == nil && fields[0] == "nameserver" {
			resolvers = append(resolvers, netip.AddrPortFrom(ip.WithZone(""), 53))
		}
	}
	return resolvers
}

func systemHosts() map[netip.Addr][]string {
	hosts := map[netip.Addr][]string{}
	for _, fields := range systemTable("/etc/hosts") {
		if ip, err := netip.ParseAddr(fields[0]); err == nil {
			hosts[ip] = append(hosts[ip], fields[1:]...)
		}
	}
	return hosts
}

// systemTable returns the lines that have at least two words, in lower case.
func systemTable(path string) [][]string {
	text, _ := os.ReadFile(path)
	var rows [][]string
	for line := range strings.Lines(strings.ToLower(string(text))) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) >= 2 {
			rows = append(rows, fields)
		}
	}
	return rows
}
