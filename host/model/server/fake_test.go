package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model"
)

const (
	chatPath = "/v1/chat/completions"
	chatOK   = `data: {"choices":[{"delta":{"content":"ok"},"finish_reason":"stop"}]}` + "\n\n"
)

// routes maps a path to its responses in order; the last one repeats. A
// response is a body, which may begin with a status and a space.
type routes map[string][]string

type seen struct {
	*http.Request
	body string
}

// fake is a server of any make. It answers 404 to paths that it does not know.
type fake struct {
	routes routes
	header http.Header

	mu   sync.Mutex
	seen []seen
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen = append(f.seen, seen{r, string(body)})
	responses := f.routes[r.URL.Path]
	if len(responses) == 0 {
		http.NotFound(w, r)
		return
	}
	if len(responses) > 1 {
		f.routes[r.URL.Path] = responses[1:]
	}
	for name, values := range f.header {
		w.Header()[name] = values
	}
	first, rest, _ := strings.Cut(responses[0], " ")
	if status, err := strconv.Atoi(first); err == nil {
		w.WriteHeader(status)
		fmt.Fprint(w, rest)
		return
	}
	fmt.Fprint(w, responses[0])
}

func (f *fake) start(t *testing.T) string {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return server.URL
}

// requests returns those whose path begins with prefix.
func (f *fake) requests(prefix string) (found []seen) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, request := range f.seen {
		if strings.HasPrefix(request.URL.Path, prefix) {
			found = append(found, request)
		}
	}
	return found
}

// connect returns a client that notes its waits and does not sit them out.
func connect(t *testing.T, settings config.Server) (*client, *[]time.Duration) {
	t.Helper()
	connected, err := Connect(t.Context(), settings, Options{})
	if err != nil {
		t.Fatal(err)
	}
	c, waits := connected.(*client), new([]time.Duration)
	c.sleep = func(_ context.Context, wait time.Duration) error {
		*waits = append(*waits, wait)
		return nil
	}
	return c, waits
}

func hello() model.Request {
	return model.Request{System: "Be brief.", Room: 500, Tools: []model.Tool{{Name: "Read"}}, Messages: []model.Message{{Role: model.User, Text: "hi"}}}
}

// talk connects and sends one request.
func talk(t *testing.T, settings config.Server) error {
	c, err := Connect(t.Context(), settings, Options{})
	if err == nil {
		_, err = c.Stream(t.Context(), hello(), nil)
	}
	return err
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error is %v, want one with %q", err, phrase)
		}
	}
}
