package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
)

// classic is the last version of the protocol to begin with initialize. Later ones
// begin with a request that older servers may ignore or crash on, so they come second.
const classic = "2025-11-25"

// undelivered is the code that the SDK gives to a failure of the transport.
const undelivered = -32005

// After either of these, nothing has been done, and a new connection may succeed.
var (
	errHandshake = errors.New("it refused the handshake")
	errForgotten = errors.New("it has forgotten the session")
)

// connection is one run of a program, or one session with a remote server.
type connection struct {
	pipe   sdk.PipeID
	modern bool
	opened time.Time
	// alive ends with the connection, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc
	// ready is closed once session is set.
	ready   chan struct{}
	session *mcp.ClientSession

	tools atomic.Pointer[[]*mcp.Tool]
	// watchers holds a func(string) for the progress token of each call under way.
	watchers  sync.Map
	lastToken atomic.Int64
}

// connect begins the handshake, which belongs to no one call.
func connect(s *server, c caller, pipe sdk.PipeID) *connection {
	conn := &connection{pipe: pipe, modern: s.modern.Load(), opened: time.Now(), ready: make(chan struct{})}
	conn.alive, conn.end = context.WithCancelCause(context.Background())
	var transport mcp.Transport
	if c.Services[s.name] == "http" {
		transport = overHTTP(s, conn)
	} else {
		transport = overPipe(s, conn)
	}
	go conn.run(conn.newClient(c, s.name), transport)
	return conn
}

//nolint:staticcheck // Roots are deprecated in the newest protocol, and servers still ask for them.
func (c *connection) newClient(from caller, server string) *mcp.Client {
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}, ProgressNotificationHandler: c.progress}
	granted, told := from.Roots[server]
	if told {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "Bulkhead", Version: version}, options)
	for _, dir := range append([]string{from.Workspace}, granted...) {
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
		client.AddRoots(&mcp.Root{URI: address.String(), Name: filepath.Base(dir)})
	}
	return client
}

func (c *connection) run(client *mcp.Client, transport mcp.Transport) {
	options := &mcp.ClientSessionOptions{ProtocolVersion: classic}
	if c.modern {
		options = nil
	}
	session, err := client.Connect(c.alive, transport, options)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code != undelivered {
		err = fmt.Errorf("%w: %w", errHandshake, refusal)
	}
	if err == nil {
		c.session = session
		close(c.ready)
		context.AfterFunc(c.alive, func() { session.Close() })
		if err = session.Wait(); err == nil {
			err = errors.New("it closed the connection")
		}
	}
	c.end(err)
}

// await waits for the handshake.
func (c *connection) await(ctx context.Context) error {
	select {
	case <-c.ready:
		return nil
	case <-c.alive.Done():
		return context.Cause(c.alive)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *connection) progress(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
	p := request.Params
	if p == nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	if watcher, ok := c.watchers.Load(token); ok {
		line := fmt.Sprintf("%g %s", p.Progress, p.Message)
		if p.Total > 0 {
			line = fmt.Sprintf("%g/%g %s", p.Progress, p.Total, p.Message)
		}
		watcher.(func(string))(strings.TrimSpace(line))
	}
}
