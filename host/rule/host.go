package rule

import (
	"errors"
	"net"
	"strings"
)

// hostPattern also takes domain:HOST, and a whole address with no path.
func hostPattern(pattern string) (string, error) {
	pattern = strings.TrimPrefix(strings.ToLower(pattern), "domain:")
	if _, rest, ok := strings.Cut(pattern, "://"); ok {
		pattern = rest
	}
	host, rest, _ := strings.Cut(pattern, "/")
	if strings.Trim(rest, "*") != "" {
		return "", errors.New("names a page; name only its host")
	}
	return strings.TrimSpace(host), nil
}

// Host judges fetching from a host, or a host:port. A deny rule also covers the
// hosts below the one that it names.
func (s Set) Host(address string) Decision {
	address = strings.ToLower(address)
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	host = strings.TrimSuffix(host, ".")
	is := func(pattern string) bool {
		return pattern == "" || match(pattern, host) || match(pattern, net.JoinHostPort(host, port))
	}
	return s.decide(
		func(r rule) bool { return r.effect == Fetch && (is(r.pattern) || is("*."+r.pattern)) },
		func(r rule) bool { return r.effect == Fetch && is(r.pattern) },
	)
}
