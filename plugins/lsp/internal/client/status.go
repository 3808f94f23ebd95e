package client

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// announced stands in for a progress token where a server reports its status whole.
const announced = "status"

// ownWork is the progress token of a request, whose work is not indexing.
const ownWork = "request"

// status is what a server has said of its own accord.
type status struct {
	mu sync.Mutex
	// changed is closed and replaced at each update.
	changed chan struct{}
	heard   time.Time
	// tasks holds the title of the work under way, by token. begun counts all so far.
	tasks map[string]string
	begun int
	// trouble is why the project did not load, and troubled the token that said so.
	trouble, troubled string
	// pulls is set once the server is known to give diagnostics on request.
	pulls     bool
	published map[string]publication
}

type publication struct {
	Version     int
	Diagnostics []Diagnostic
	time        time.Time
}

func (s *status) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// State is how a server is doing.
type State struct {
	// Busy names the work under way, if any, and Begun counts the tasks so far.
	Busy  string
	Begun int
	// Trouble says why the server could not load the project, if so.
	Trouble string
	// Heard is when it last said anything.
	Heard time.Time
}

// State returns how the server is doing now.
func (s *status) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return State{strings.Join(slices.Sorted(maps.Values(s.tasks)), ", "), s.begun, s.trouble, s.heard}
}

// Idle waits until the server has no work under way.
func (c *Client) Idle(ctx context.Context) error {
	return c.until(ctx, func() bool { return len(c.tasks) == 0 })
}

// until calls holds with the status locked.
func (c *Client) until(ctx context.Context, holds func() bool) error {
	for {
		c.mu.Lock()
		done, changed := holds(), c.changed
		c.mu.Unlock()
		if done {
			return nil
		}
		if err := c.wait(ctx, changed); err != nil {
			return err
		}
	}
}

// message holds the parameters of everything that handle understands.
type message struct {
	publication
	URI           string
	Token         json.RawMessage
	Value         progress
	Quiescent     bool
	Health        string
	Message       string
	Items         []struct{}
	Registrations []struct{ Method string }
}

type progress struct{ Kind, Title, Message string }

func (c *Client) handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var m message
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &m) // Other methods use these names for other things.
	}
	switch request.Method {
	case "$/progress":
		c.update(func() { c.track(string(m.Token), m.Value) })
	case "experimental/serverStatus":
		c.update(func() { c.announce(m) })
	case "textDocument/publishDiagnostics":
		m.time = time.Now()
		c.update(func() { c.published[pathOf(m.URI)] = m.publication })
	case "client/registerCapability":
		for _, registration := range m.Registrations {
			c.update(func() { c.pulls = c.pulls || registration.Method == "textDocument/diagnostic" })
		}
	case "workspace/configuration":
		return make([]any, len(m.Items)), nil
	case "workspace/workspaceFolders":
		return folders(c.root), nil
	case "workspace/applyEdit":
		return object{"applied": false}, nil
	}
	return nil, nil
}

func (s *status) track(token string, p progress) {
	switch {
	case token == strconv.Quote(ownWork):
	// gopls keeps such a task open for as long as the fault lasts.
	case p.Kind == "begin" && strings.HasPrefix(p.Title, "Error"):
		s.trouble, s.troubled = p.Message, token
	case p.Kind == "begin":
		s.tasks[token] = cmp.Or(p.Title, "working")
		s.begun++
	case p.Kind == "end" && token == s.troubled:
		s.trouble = ""
	case p.Kind == "end":
		delete(s.tasks, token)
	}
}

func (s *status) announce(m message) {
	if s.trouble = ""; m.Health == "error" {
		s.trouble = m.Message
	}
	if m.Quiescent {
		delete(s.tasks, announced)
	} else {
		s.track(announced, progress{Kind: "begin", Title: "loading"})
	}
}
