package server

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/bulkhead/config"
)

// scanLimit bounds the wait for a program that accepts a connection and says nothing.
const scanLimit = 3 * time.Second

// Found is a running model server.
type Found struct {
	URL string `json:"url"`
	// Server names the software, when it is known.
	Server string   `json:"server"`
	Models []string `json:"models"`
	// NeedsKey and Loading say why it may list no models.
	NeedsKey bool `json:"needs_key"`
	Loading  bool `json:"loading"`
}

// Scan looks for model servers on their usual ports of this machine, and where
// OLLAMA_HOST points. It sends no key, and leaves alone what the policy does not allow.
func Scan(ctx context.Context, policy config.Policy) []Found {
	addresses := slices.DeleteFunc(usualAddresses(os.Getenv("OLLAMA_HOST")), func(address string) bool {
		return !policy.AllowsServer(address + "/v1")
	})
	found := make([]Found, len(addresses))
	ctx, cancel := context.WithTimeout(ctx, scanLimit)
	defer cancel()
	var round sync.WaitGroup
	for i, address := range addresses {
		round.Go(func() { found[i] = identify(ctx, address) })
	}
	round.Wait()
	return slices.DeleteFunc(found, func(f Found) bool { return f.URL == "" })
}

func usualAddresses(ollamaHost string) []string {
	// llama.cpp (two), Ollama, LM Studio, vLLM, LiteLLM, SGLang, Jan, KoboldCpp.
	ports := []string{"8080", "9931", "11434", "1234", "8000", "4000", "30000", "1337", "5001"}
	var addresses []string
	for _, port := range ports {
		addresses = append(addresses, "http://localhost:"+port)
	}
	if address := ollamaAddress(ollamaHost); address != "" && !slices.Contains(addresses, address) {
		addresses = slices.Insert(addresses, 0, address)
	}
	return addresses
}

// ollamaAddress reads OLLAMA_HOST, which may lack any part, or be the address that Ollama listens on.
func ollamaAddress(setting string) string {
	if setting == "" || strings.HasPrefix(setting, "https://") {
		return setting
	}
	parsed, err := url.Parse("http://" + strings.TrimPrefix(setting, "http://"))
	if err != nil {
		return ""
	}
	host, port := parsed.Hostname(), parsed.Port()
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() || ip.Equal(net.IPv4(127, 0, 0, 1)) {
		host = "localhost"
	}
	if port == "" {
		port = "11434"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// identify returns nothing for a program that is not a model server.
func identify(ctx context.Context, address string) Found {
	l, err := newLink(config.Server{URL: address}, nil)
	if err != nil {
		return Found{}
	}
	defer l.http.CloseIdleConnections()
	s := l.survey(ctx, "")
	found := Found{
		URL: l.String(), Server: s.server, Models: append([]string{}, s.models()...), Loading: s.loading(),
		NeedsKey: s.list.status == http.StatusUnauthorized && s.list.Get("error").Exists() || s.server == LlamaCpp && s.props.status == http.StatusUnauthorized,
	}
	if found.Server == "" && len(found.Models) == 0 && !found.NeedsKey && !found.Loading {
		return Found{}
	}
	return found
}
