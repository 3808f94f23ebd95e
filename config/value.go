package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/sdk/paths"
)

// Choices lists the values that a key takes, or nil if it takes any.
func Choices(key string) []string {
	switch key {
	case "mode":
		return names(Modes)
	case "approval":
		return names(Approvals)
	case "api":
		return []string{"auto", "openai", "ollama", "anthropic", "responses"}
	case "effort":
		return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	case "tool_calls":
		return []string{"auto", "native", "prompt"}
	case "grade":
		return []string{"small", "medium", "large"}
	case "language":
		return []string{"en", "ko"}
	case "log_level":
		return []string{"trace", "debug", "info", "warn", "error", "off"}
	}
	return nil
}

func names[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

// text checks one string by what its key means.
func (k checker) text(key []string, v any) (string, error) {
	text, err := scalar(v)
	if err != nil {
		return "", err
	}
	name := key[len(key)-1]
	if choices := Choices(name); choices != nil {
		return choose(text, choices)
	}
	if text == "" {
		return "", nil
	}
	switch name {
	case "url", "proxy":
		if key[0] != "mcp" {
			return completeURL(text, name == "proxy")
		}
	case "servers":
		_, err = parseServer(text)
	case "allow", "deny":
		if check := k.config.options.CheckRule; check != nil {
			if err := check(text); err != nil {
				return "", fmt.Errorf("has a bad rule: %w", err)
			}
		}
	case "allow_read", "allow_write", "read", "ca_file":
		return k.path(key, text)
	case "allow_hosts":
		return parseHost(text)
	case "sha256", "plugins":
		return parseChecksum(text)
	case "tools":
		if _, err := path.Match(text, ""); err != nil {
			return "", fmt.Errorf("has the broken pattern %q; use a tool's name, with * for any text", text)
		}
	case "system", "guidance":
		return strings.ReplaceAll(text, "\r\n", "\n"), nil
	}
	return text, err
}

func choose(text string, choices []string) (string, error) {
	if folded := strings.ToLower(strings.TrimSpace(text)); slices.Contains(choices, folded) {
		return folded, nil
	}
	return "", fmt.Errorf("cannot be %q; use one of %s", text, strings.Join(choices, ", "))
}

// completeURL adds the scheme that people leave out. Its error does not repeat
// the address, which may hold a password.
func completeURL(text string, proxy bool) (string, error) {
	text = strings.TrimSpace(text)
	bare := !strings.Contains(text, "://")
	if bare {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !proxy && u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("is not a web address; write one such as http://localhost:11434")
	}
	public := strings.Contains(u.Hostname(), ".") && net.ParseIP(u.Hostname()) == nil
	if bare && !proxy && (u.Port() == "443" || u.Port() == "" && public) {
		u.Scheme = "https"
	}
	u.Host = strings.ToLower(u.Host)
	return u.String(), nil
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// originOf is the part of an address that decides who receives a key.
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return address
	}
	return u.Scheme + "://" + net.JoinHostPort(u.Hostname(), portOf(u))
}

// parseHost also takes a whole address, as copied from a browser.
func parseHost(text string) (string, error) {
	host := strings.ToLower(strings.TrimSpace(text))
	if u, err := url.Parse(host); err == nil && u.Host != "" && strings.Trim(u.Path, "/") == "" {
		host = u.Host
	}
	if strings.ContainsAny(host, "/ ") {
		return "", fmt.Errorf("cannot hold %q; use a host or host:port", text)
	}
	return host, nil
}

func parseChecksum(text string) (string, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "sha256:")
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
		return "", fmt.Errorf("cannot hold %q; use the 64 hexadecimal digits that sha256sum prints", text)
	}
	return digits, nil
}

// path makes a path absolute and resolves its links.
func (k checker) path(key []string, text string) (string, error) {
	named := k.config.absolute(k.layer.base, text)
	resolved, err := paths.Resolve("", named)
	if err != nil {
		return "", fmt.Errorf("is not a usable path: %w", err)
	}
	// Any command can repoint a link in the workspace, and trust would not notice.
	_, namedInside := paths.Within(k.config.options.Workspace, named)
	if _, inside := paths.Within(k.config.options.Workspace, resolved); k.layer.foreign() && namedInside && !inside {
		k.config.warn("%s: %q is ignored, as it is a link out of the workspace; name the real path", k.layer.where(key...), text)
		return "", nil
	}
	return resolved, nil
}

// absolute expands ~ and starts a relative path from base, or else from the
// current folder.
func (c *Config) absolute(base, name string) string {
	if name == "~" || strings.HasPrefix(filepath.ToSlash(name), "~/") {
		return filepath.Join(c.options.Dirs.Home, name[1:])
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	if abs, err := filepath.Abs(name); err == nil {
		return abs
	}
	return name
}
