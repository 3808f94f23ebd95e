package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// Policy is the administrator's word. No other layer can loosen it.
type Policy struct {
	// Servers lists the model servers that may be used; nil allows any.
	Servers []string `koanf:"servers"`
	// Plugins lists the SHA-256 of each plugin that may run; nil allows any.
	Plugins []string `koanf:"plugins"`
	Deny    []string `koanf:"deny"`
	Offline bool     `koanf:"offline"`
	// NoOutside forbids commands outside the sandbox, even with a person's consent.
	NoOutside bool `koanf:"no_outside"`
	// Approval is the lowest level allowed.
	Approval Approval `koanf:"approval"`

	// File is empty when there is no policy.
	File string
}

func policyFile() string {
	if runtime.GOOS == "windows" {
		return `C:\ProgramData\bulkhead\policy.toml`
	}
	return "/etc/bulkhead/policy.toml"
}

func (c *Config) readPolicy() error {
	file := cmp.Or(c.options.PolicyFile, policyFile())
	// A link that leads nowhere is a policy that cannot be read.
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	l, err := readLayer(LayerPolicy, file)
	if err == nil {
		l.values, err = checker{c, l}.table(nil, l.values, reflect.TypeFor[Policy]())
	}
	if err == nil {
		err = decode(&c.Policy, l)
	}
	if err != nil {
		return fmt.Errorf("cannot start until an administrator mends the policy: %w", err)
	}
	c.Policy.File, c.policy = file, l
	return nil
}

func (c *Config) applyPolicy() {
	p := c.Policy
	c.Deny = append(c.Deny, p.Deny...)
	if !c.Approval.AtLeast(p.Approval) {
		if i, _ := strongest(c.layers, "approval"); c.layers[i].kind != LayerDefault {
			c.warn("%s: approval stays %s, as %s demands", c.layers[i].where("approval"), p.Approval, p.File)
		}
		c.Approval = p.Approval
	}
	if p.Approval.AtLeast(ApprovalConfirm) && (c.Yes || len(c.Allow) > 0) {
		c.warn("--yes and allow rules are ignored, as %s demands approval = %q", p.File, p.Approval)
		c.Yes, c.Allow = false, nil
	}
	if p.Offline {
		c.Offline, c.AllowHosts = true, nil
	}
	if c.Offline && c.AllowNetwork {
		c.warn("allow_network is ignored, as offline is set")
		c.AllowNetwork = false
	}
}

// AllowsPlugin reports whether a plugin with this SHA-256, in hexadecimal, may run.
func (p Policy) AllowsPlugin(sha256 string) bool {
	return p.Plugins == nil || slices.Contains(p.Plugins, strings.ToLower(sha256))
}

// AllowsServer reports whether requests may go to an address.
func (p Policy) AllowsServer(address string) bool {
	if p.Servers == nil {
		return true
	}
	u, err := url.Parse(address)
	return err == nil && slices.ContainsFunc(p.Servers, func(text string) bool {
		allowed, err := parseServer(text)
		return err == nil && covers(allowed, u)
	})
}

// CheckServer fails unless the policy allows the server and its proxy. A server
// with no address passes, so whoever finds it one must check again.
func (p Policy) CheckServer(server Server) error {
	for _, address := range []string{server.URL, server.Proxy} {
		if address != "" && !p.AllowsServer(address) {
			return fmt.Errorf("%s does not allow %s; use one of %q", p.File, withoutSecrets(address), p.Servers)
		}
	}
	return nil
}

func parseServer(text string) (*url.URL, error) {
	full := strings.TrimSpace(text)
	if !strings.Contains(full, "://") {
		full = "//" + full
	}
	u, err := url.Parse(full)
	if err != nil || u.Hostname() == "" {
		return nil, fmt.Errorf("cannot hold %q; use a host, *.domain, host:port or a whole address", text)
	}
	return u, nil
}

// covers compares only the parts that the administrator wrote.
func covers(allowed, u *url.URL) bool {
	if allowed.Scheme != "" && (allowed.Scheme != u.Scheme || portOf(allowed) != portOf(u)) {
		return false
	}
	if allowed.Port() != "" && allowed.Port() != portOf(u) {
		return false
	}
	sameHost, _ := path.Match(strings.ToLower(allowed.Hostname()), strings.ToLower(u.Hostname()))
	folder := strings.TrimSuffix(strings.TrimRight(allowed.Path, "/"), "/v1") + "/"
	return sameHost && strings.HasPrefix(path.Clean("/"+u.Path)+"/", folder)
}
