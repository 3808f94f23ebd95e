// Package fetch makes HTTP requests for plugins, and keeps them off private
// addresses. The address is checked as the connection is made, so neither a
// redirect nor a name that resolves differently the second time gets round it.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// ErrPrivate is wrapped by the error for an address that is not on the internet.
var ErrPrivate = errors.New("a private address")

// reserved are the ranges that netip counts as global although they are not, or
// that carry an IPv4 address to a gateway.
var reserved = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10",
}

// Public reports whether an address is on the internet.
func Public(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}

// Authorise is asked before each request, redirects included. It returns an error
// to refuse the host, and whether the host may have a private address.
type Authorise func(target *url.URL) (private bool, err error)

// Do sends a request and follows redirects.
func Do(request *http.Request, authorise Authorise) (*http.Response, error) {
	response, err := (&http.Client{Transport: authorise}).Do(request)
	if wrapped := new(url.Error); errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	return response, err
}

// RoundTrip makes one hop.
func (authorise Authorise) RoundTrip(request *http.Request) (*http.Response, error) {
	private, err := authorise(request.URL)
	if err != nil {
		return nil, err
	}
	if private {
		return unchecked().RoundTrip(request)
	}
	proxy, err := http.ProxyFromEnvironment(request)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return checked().RoundTrip(request)
	}
	// The proxy makes the connection, so the name is all that can be checked here.
	if err := lookUp(request.Context(), request.URL.Hostname()); err != nil {
		return nil, err
	}
	return unchecked().RoundTrip(request)
}

// lookUp passes a name that does not resolve: often only the proxy knows the internet.
func lookUp(ctx context.Context, host string) error {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, ip := range addresses {
		if !Public(ip) {
			return fmt.Errorf("%s is %w", ip.Unmap(), ErrPrivate)
		}
	}
	return nil
}

// The two transports share no connection.
var (
	unchecked = sync.OnceValue(func() *http.Transport { return http.DefaultTransport.(*http.Transport).Clone() })
	checked   = sync.OnceValue(func() *http.Transport {
		transport := unchecked().Clone()
		dialer := &net.Dialer{Timeout: 20 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
			if to, err := netip.ParseAddrPort(address); err != nil || !Public(to.Addr()) {
				return fmt.Errorf("%s is %w", address, ErrPrivate)
			}
			return nil
		}}
		transport.Proxy, transport.DialContext = nil, dialer.DialContext
		return transport
	})
)

// Address is a URL's host and port, as grants and rules name them.
func Address(target *url.URL) string {
	port := target.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[target.Scheme]
	}
	return net.JoinHostPort(strings.TrimSuffix(strings.ToLower(target.Hostname()), "."), port)
}

// Granted reports whether a list of host or host:port entries names a URL's host.
func Granted(grants []string, target *url.URL) bool {
	address := Address(target)
	host, _, _ := net.SplitHostPort(address)
	return slices.ContainsFunc(grants, func(grant string) bool {
		return strings.EqualFold(grant, address) || strings.EqualFold(strings.Trim(grant, "[]"), host)
	})
}
