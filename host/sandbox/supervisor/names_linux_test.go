package supervisor

import (
	"net"
	"net/netip"
	"slices"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func query(t *testing.T, name string) []byte {
	m := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}}}
	packed, err := m.Pack()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

// resolver answers every query with the same addresses, and passes on the names.
func resolver(t *testing.T, addresses ...string) (netip.AddrPort, <-chan string) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	asked := make(chan string, 10)
	go func() {
		buffer := make([]byte, largestDNSMessage)
		for {
			var m dnsmessage.Message
			size, from, err := conn.ReadFrom(buffer)
			if err != nil || m.Unpack(buffer[:size]) != nil {
				return
			}
			asked <- m.Questions[0].Name.String()
			for _, address := range addresses {
				header := dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET}
				m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()}})
			}
			reply, _ := m.Pack()
			_, _ = conn.WriteTo(reply, from)
		}
	}()
	return netip.MustParseAddrPort(conn.LocalAddr().String()), asked
}

func TestOnlyGrantedNamesAreLookedUp(t *testing.T) {
	var denied []string
	n := newNames([]string{"Packages.Example:443"}, func(_, target string) { denied = append(denied, target) })
	address, asked := resolver(t, "192.0.2.1", "127.0.0.1", "169.254.0.1")
	n.resolvers = func() []netip.AddrPort { return []netip.AddrPort{address} }
	for _, name := range []string{"other.example.", "other.example.search.", "secret.packages.example.", "packages.example.elsewhere.", "packages.EXAMPLE."} {
		if n.answer(query(t, name)) == nil {
			t.Errorf("%s got no reply", name)
		}
	}
	if want := []string{"other.example", "secret.packages.example", "packages.example.elsewhere"}; !slices.Equal(denied, want) || len(asked) != 1 {
		t.Errorf("denied %v, and %d queries left the machine", denied, len(asked))
	}
	for to, want := range map[string]bool{"192.0.2.1:443": true, "192.0.2.1:22": false, "192.0.2.2:443": false, "127.0.0.1:443": false, "169.254.0.1:443": false} {
		if n.granted(netip.MustParseAddrPort(to)) != want {
			t.Errorf("%s granted: want %v", to, want)
		}
	}
	if got := n.describe(netip.MustParseAddrPort("192.0.2.1:22")); got != "packages.example:22" {
		t.Errorf("described as %s", got)
	}
}

func TestAnAddressHasOneSpelling(t *testing.T) {
	for written, want := range map[string]string{"0.0.0.0": "127.0.0.1", "::": "::1", "::ffff:127.0.0.1": "127.0.0.1", "::ffff:0.0.0.0": "127.0.0.1"} {
		ip := netip.MustParseAddr(written)
		raw := append([]byte{2, 0, 0, 80}, append(ip.AsSlice(), make([]byte, 8)...)...)
		if ip.Is6() {
			raw = append([]byte{10, 0, 0, 80, 0, 0, 0, 0}, ip.AsSlice()...)
		}
		if to, ok := parseAddress(raw); !ok || to.Addr().String() != want || to.Port() != 80 {
			t.Errorf("%s gave %v", written, to)
		}
	}
}
