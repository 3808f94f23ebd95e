// Package seatbelt writes a plan as a profile for macOS's sandbox-exec.
package seatbelt

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"example.com/bulkhead/host/sandbox/plan"
)

// In a profile the last rule that matches decides.
const (
	base = `(version 1)
(deny default)
(allow process-exec sysctl-read file-read-metadata)
(allow file-read* (literal "/") (subpath "/System") (subpath "/usr/lib") (subpath "/private/var/db/dyld") (subpath "/private/var/db/timezone"))
`
	plugin = `(allow signal process-info* (target self))
`
	command = `(allow process-fork pseudo-tty ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.FSEvents"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`
	lookups = `(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`
)

// Wrap returns the argv that runs the plan's program under its profile. Paths
// travel as parameters, so that none can be read as part of the profile.
func Wrap(p *plan.Plan) []string {
	b := &builder{}
	b.WriteString(base)
	b.layered("file-read*", p.Read, p.Hide)
	b.layered("file-write*", p.Write, p.Seal)
	b.WriteString("(allow file-read-metadata)\n")
	b.rule("allow file-read* file-write-data", "subpath", append(plan.HarmlessDevices(), "/dev/fd")...)
	b.rule("deny file-write*", "subpath", p.Freeze...)
	b.rule("deny file-write-unlink", "literal", p.Pin...)
	if p.Mode == plan.Plugin {
		b.WriteString(plugin)
		b.rule("allow file-read* file-write* network-bind network-inbound", "subpath", p.Temp)
	} else {
		b.WriteString(command)
		b.rule("allow network-bind network-inbound network-outbound", "subpath", p.Temp)
		b.network(p)
	}
	return slices.Concat([]string{"/usr/bin/sandbox-exec", "-p", b.String()}, b.parameters, []string{"--", p.Path}, p.Argv[1:])
}

type builder struct {
	strings.Builder
	parameters []string
}

func (b *builder) rule(verdict, match string, paths ...string) {
	for _, path := range paths {
		if path != "" {
			name := "P" + strconv.Itoa(len(b.parameters))
			b.parameters = append(b.parameters, "-D"+name+"="+path)
			fmt.Fprintf(b, "(%s (%s (param %q)))\n", verdict, match, name)
		}
	}
}

// layered puts longer paths later, so that the nearest grant or exception decides.
func (b *builder) layered(operation string, roots, exceptions []string) {
	paths := slices.Concat(roots, exceptions)
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
	for _, path := range paths {
		verdict := "allow "
		if slices.Contains(exceptions, path) {
			verdict = "deny "
		}
		b.rule(verdict+operation, "subpath", path)
	}
}

// network can only filter by port: a profile knows no host but localhost.
func (b *builder) network(p *plan.Plan) {
	var ports []string
	if p.Network {
		ports = []string{"*"}
	}
	for _, host := range p.Hosts {
		name, port, err := net.SplitHostPort(host)
		if err != nil {
			name, port = host, "*"
		} else if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			continue
		}
		if name != "localhost" {
			ports = append(ports, port)
		}
	}
	if len(ports) > 0 {
		b.WriteString(lookups)
	}
	for _, port := range ports {
		fmt.Fprintf(b, "(allow network-outbound (remote ip \"*:%s\"))\n", port)
	}
}
