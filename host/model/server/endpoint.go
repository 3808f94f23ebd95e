package server

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"example.com/bulkhead/host/model/wire"
)

// endpoint is where a server is, and what its address alone tells.
type endpoint struct {
	// base has the path that an API's own paths follow, usually /v1.
	base url.URL
	// api and server are empty when the address does not say.
	api, server string
	local       bool
}

// parseEndpoint takes an address as people write it: with or without the
// scheme, /v1, or the path of a request.
func parseEndpoint(address string) (endpoint, error) {
	address = strings.TrimSpace(address)
	if address == "" {
		return endpoint{}, errors.New("no model server is set; run `bulkhead setup`, or pass --url")
	}
	bare := !strings.Contains(address, "://")
	if bare {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The address is not repeated, since it may hold a password.
		return endpoint{}, errors.New("url is not an http or https address; it should look like http://localhost:8080")
	}
	host := strings.ToLower(parsed.Hostname())
	e := endpoint{base: *parsed, server: hosted(host), local: isLocal(host)}
	if bare && e.local && parsed.Port() != "443" {
		e.base.Scheme = "http"
	}
	e.base.Path, e.api = basePath(strings.TrimRight(parsed.Path, "/"), e.server)
	return e, nil
}

func basePath(path, server string) (base, api string) {
	for _, name := range []string{wire.OpenAI, wire.Anthropic, wire.Responses, wire.Ollama} {
		known, _ := wire.Named(name)
		if rest, whole := strings.CutSuffix(path, known.Path); whole {
			if name == wire.Ollama {
				rest += "/v1"
			}
			return rest, name
		}
	}
	complete := slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return part == "deployments" || len(part) > 1 && part[0] == 'v' && part[1] >= '0' && part[1] <= '9'
	})
	switch {
	case complete:
		return path, ""
	case path == "" && server == azure:
		return "/openai/v1", ""
	case path == "" && server == openRouter:
		return "/api/v1", ""
	}
	return path + "/v1", ""
}

func hosted(host string) string {
	switch {
	case host == "api.openai.com":
		return openAI
	case host == "api.anthropic.com":
		return anthropic
	case host == "openrouter.ai":
		return openRouter
	case hasSuffix(host, ".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"):
		return azure
	}
	return ""
}

// isLocal goes by the name alone, because a look-up would delay every start.
func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return !strings.Contains(host, ".") || hasSuffix(host, ".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")
	}
	overlay := netip.MustParsePrefix("100.64.0.0/10") // Where Tailscale and the like put their machines.
	return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() || overlay.Contains(ip)
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// under returns the address of a path below the base.
func (e endpoint) under(path string) url.URL {
	e.base.Path += path
	return e.base
}

// beside returns the address of one of a server's own paths, which are outside /v1.
func (e endpoint) beside(path string) url.URL {
	e.base.Path = strings.TrimSuffix(e.base.Path, "/v1") + path
	return e.base
}

// String leaves out the password and the query, where keys are put.
func (e endpoint) String() string {
	return fmt.Sprintf("%s://%s%s", e.base.Scheme, e.base.Host, e.base.Path)
}

// BaseURL returns the one form of an address that a client reports.
func BaseURL(address string) (string, error) {
	e, err := parseEndpoint(address)
	return e.String(), err
}
