package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/fetch"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/sdk/protocol"
)

func (c *call) fetch(ctx, life context.Context, a *action, wanted *protocol.Fetch, body []byte) (*protocol.Reply, error) {
	if c.Config.Offline {
		return nil, a.deny("Bulkhead is offline")
	}
	// The body is read in later effects, perhaps of later calls.
	lasting, cancel := context.WithCancel(life)
	request, authorise, err := c.request(ctx, lasting, a, wanted, body)
	if err != nil {
		cancel()
		return nil, err
	}
	detach := context.AfterFunc(ctx, cancel)
	response, err := fetch.Do(request, authorise) //nolint:bodyclose // the pipe closes it
	if detach(); err != nil {
		cancel()
		if errors.Is(err, fetch.ErrPrivate) {
			return nil, a.deny("%v, which only the user's allow_hosts setting can open", err)
		}
		return nil, err
	}
	p := &pipe{life: life, stop: func() {
		cancel()
		response.Body.Close()
	}}
	if err := c.pipes.add(p, response.Body); err != nil {
		return nil, err
	}
	// A server takes the end of a request for the end of the wish. What it has to
	// say unasked comes by GET, and outlives the call.
	if wanted.GetService() != "" && request.Method != http.MethodGet {
		c.mu.Lock()
		c.closing = append(c.closing, func() { c.pipes.close(p) })
		c.mu.Unlock()
	}
	a.outcome = response.Status
	got := &protocol.Response{Status: uint32(response.StatusCode), Headers: map[string]string{}, Pipe: p.id}
	if wanted.GetService() == "" {
		got.Url = response.Request.URL.String()
	}
	for name, values := range response.Header {
		got.Headers[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
	}
	return &protocol.Reply{Kind: &protocol.Reply_Response{Response: got}}, nil
}

// request builds what is to be sent, and the judge of where it may go.
func (c *call) request(ctx, lasting context.Context, a *action, wanted *protocol.Fetch, body []byte) (*http.Request, fetch.Authorise, error) {
	method := cmp.Or(strings.ToUpper(wanted.GetMethod()), http.MethodGet)
	service, named := c.Services(c.plugin.Name)[wanted.GetService()]
	switch {
	case wanted.GetService() != "" && (!named || service.URL == ""):
		return nil, nil, a.deny("the settings name no server %q for plugin %s", wanted.GetService(), c.plugin.Name)
	case !named && c.readOnly() && method != http.MethodGet && method != http.MethodHead:
		return nil, nil, a.deny("a %s request can change things, and this mode or tool is read-only", method)
	}
	request, err := http.NewRequestWithContext(lasting, method, cmp.Or(service.URL, wanted.GetUrl()), bytes.NewReader(body))
	if err != nil || request.URL.Hostname() == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, nil, fmt.Errorf("%q is not an http or https address", a.target)
	}
	request.Header.Set("User-Agent", "Bulkhead")
	for _, headers := range []map[string]string{wanted.GetHeaders(), service.Headers} {
		for name, value := range headers {
			request.Header.Set(name, value)
		}
	}
	if !named {
		return request, func(target *url.URL) (bool, error) { return c.authoriseHost(ctx, a, target) }, nil
	}
	home := request.URL
	if decision := c.Rules.Host(fetch.Address(home)); decision.Kind == rule.Deny {
		return nil, nil, a.deniedBy(decision)
	}
	authorise := func(target *url.URL) (bool, error) {
		if target.Scheme != home.Scheme || fetch.Address(target) != fetch.Address(home) {
			return false, a.deny("%s redirects to %s, which must not get its headers; put that address in the settings", wanted.GetService(), target.Host)
		}
		return true, nil
	}
	return request, authorise, c.engageRemote(ctx, a, wanted.GetService(), service)
}

// engageRemote treats a call's first request to a service as a use of it.
func (c *call) engageRemote(ctx context.Context, a *action, name string, settings config.Service) error {
	for header, value := range settings.Headers {
		c.Secrets.LearnEnviron([]string{strings.ReplaceAll(header, "-", "_") + "=" + strings.TrimPrefix(value, "Bearer ")})
	}
	return c.engage(ctx, a, &service{Service: settings, name: name})
}

// authoriseHost lets a request go to a host that the user has named or approves.
// Only a host named in a grant may have a private address.
func (c *call) authoriseHost(ctx context.Context, a *action, target *url.URL) (private bool, err error) {
	address := fetch.Address(target)
	decision := c.Rules.Host(address)
	if decision.Kind == rule.Deny {
		return false, a.deniedBy(decision)
	}
	if fetch.Granted(c.granted().Hosts, target) {
		return true, nil
	}
	if ip, err := netip.ParseAddr(target.Hostname()); err == nil && !fetch.Public(ip) {
		return false, fmt.Errorf("%s is %w", address, fetch.ErrPrivate)
	}
	if c.Config.AllowNetwork || decision.Kind == rule.Allow {
		return false, nil
	}
	fix := fmt.Sprintf("--allow-network, or allow_hosts = [%q] in the settings", target.Host)
	_, err = c.approve(ctx, a, petition{what: "fetching from " + target.Host, command: target.Redacted(), key: "fetch " + address, widens: true, fix: fix})
	return false, err
}
