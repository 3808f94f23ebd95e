package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model/wire"
)

const dialLimit = 5 * time.Second

// link sends HTTP requests to one server, and to no other.
type link struct {
	endpoint
	settings config.Server
	http     *http.Client
	onSecret func(string)

	mu      sync.Mutex
	key     string
	secrets []string
}

func newLink(settings config.Server, onSecret func(string)) (*link, error) {
	where, err := parseEndpoint(settings.URL)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialLimit}).DialContext,
		TLSHandshakeTimeout: dialLimit,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     time.Minute,
	}
	if transport.Proxy, err = chooseProxy(settings.Proxy, where.local); err != nil {
		return nil, err
	}
	if transport.TLSClientConfig, err = trust(settings.CAFile); err != nil {
		return nil, err
	}
	l := &link{endpoint: where, settings: settings, onSecret: onSecret}
	l.http = &http.Client{Transport: transport, CheckRedirect: stayOnServer}
	password, _ := where.base.User.Password()
	l.hide(password)
	for name, value := range settings.Headers {
		if mentions(name, "key", "token", "auth", "secret", "cookie") {
			l.hide(strings.TrimPrefix(value, "Bearer "))
		}
	}
	return l, nil
}

// chooseProxy keeps a local server's traffic away from the proxy that the environment names for the internet.
func chooseProxy(setting string, local bool) (func(*http.Request) (*url.URL, error), error) {
	switch {
	case setting == "none" || setting == "" && local:
		return nil, nil
	case setting == "":
		return http.ProxyFromEnvironment, nil
	case !strings.Contains(setting, "://"):
		setting = "http://" + setting
	}
	proxy, err := url.Parse(setting)
	if err != nil || proxy.Host == "" {
		return nil, errors.New("proxy is not an address; it should look like http://proxy.example:3128, or be none")
	}
	return http.ProxyURL(proxy), nil
}

func trust(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read ca_file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("cannot read the system's certificates: %w", err)
	}
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(certificates, []byte("\ufeff"))) {
		return nil, fmt.Errorf("ca_file %s holds no PEM certificate; convert a DER file with `openssl x509 -inform der`", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// stayOnServer follows no redirect that would hand the key or the prompt to another server.
func stayOnServer(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

func (l *link) renewKey(ctx context.Context) error {
	key, err := readKey(ctx, l.settings)
	if err != nil {
		return err
	}
	l.hide(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.key = key
	return nil
}

func (l *link) currentKey() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.key
}

func (l *link) hide(secret string) {
	if secret == "" {
		return
	}
	if l.onSecret != nil {
		l.onSecret(secret)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A shorter one is a placeholder such as "none", and would garble messages.
	if len(secret) >= 8 {
		l.secrets = append(l.secrets, secret, "[key]")
	}
}

// redact is for a server's errors, which may quote the key.
func (l *link) redact(text string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.NewReplacer(l.secrets...).Replace(text)
}

// send posts the body or, with none, gets the address.
func (l *link) send(ctx context.Context, address url.URL, body []byte) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	l.addHeaders(request.Header)
	response, err := l.http.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = &unreachable{wrapped.Err} // Without the address, whose query may hold a key.
	}
	return response, err
}

func (l *link) addHeaders(header http.Header) {
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "bulkhead")
	// Never sent, but lets net/http resend on a kept connection that the server has closed, as llama.cpp does.
	header["Idempotency-Key"] = nil
	key := l.currentKey()
	if l.api == wire.Anthropic {
		header.Set("Anthropic-Version", "2023-06-01")
		header.Set("X-Api-Key", key)
	}
	switch {
	case key == "" || l.server == anthropic:
	case l.server == azure && strings.Count(key, ".") != 2: // With two dots it is an Entra token.
		header.Set("Api-Key", key)
	default:
		header.Set("Authorization", "Bearer "+key)
	}
	for name, value := range l.settings.Headers {
		header.Set(name, value)
	}
}

// chooseAPI settles the API as far as the settings and the address do.
func (l *link) chooseAPI() error {
	if name := strings.ToLower(l.settings.API); name != "" && name != "auto" {
		if _, known := wire.Named(name); !known {
			return fmt.Errorf("api is %q; use auto, openai, ollama, anthropic or responses", l.settings.API)
		}
		l.api = name
	}
	l.api = cmp.Or(l.api, map[string]string{openAI: wire.Responses, anthropic: wire.Anthropic}[l.server])
	return nil
}

// mentions reports whether text has any of the lower-case phrases, in any case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
