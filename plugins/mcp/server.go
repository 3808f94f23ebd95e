package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
)

// glance is how long a listing waits for a server that has kept one waiting before.
const glance = time.Second

// server is one entry in the settings, across its connections.
type server struct {
	name  string
	relay sdk.Relay
	// opening is held by the one call that may look at or replace current.
	opening chan struct{}
	current *connection

	// late is set while the server has not listed its tools in time.
	late atomic.Bool
	// modern is set once it has turned down the handshake that most servers expect.
	modern atomic.Bool
	// calledOn is the connection of the latest tool call.
	calledOn atomic.Pointer[connection]
}

// list leaves a slow server running: it may be downloading itself, and is asked
// again at the next turn.
func (s *server) list(ctx context.Context, c caller) (tools []*mcp.Tool, err error) {
	wait := c.StartTimeout.duration()
	if s.late.Load() {
		wait = min(wait, glance)
	}
	err = s.use(ctx, c, func(conn *connection) (finished bool, err error) {
		limited, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if err = conn.await(limited); err == nil {
			tools, err = conn.listTools(limited)
		}
		if s.late.Store(errors.Is(limited.Err(), context.DeadlineExceeded)); s.late.Load() && err != nil {
			err = fmt.Errorf("it has not listed its tools within %s (start_timeout under [plugins.mcp]), and is asked again at each turn", c.StartTimeout.duration())
			return time.Since(conn.opened) < c.Timeout.duration(), err
		}
		return true, err
	})
	return tools, err
}

// use runs work on a connection that this call has been cleared for. Unless work
// has finished, the host stops the server, as it would an interrupted command.
func (s *server) use(ctx context.Context, c caller, work func(*connection) (finished bool, err error)) error {
	for again := true; ; again = false {
		conn, err := s.open(ctx, c)
		if err != nil {
			return fmt.Errorf("MCP server %s: %w", s.name, err)
		}
		release := s.relay.Lend(ctx, c.Call)
		finished, err := work(conn)
		release()
		if finished {
			_ = c.Send(conn.pipe, nil) // It fails if the server has gone, as the next call will find.
		}
		switch cause := context.Cause(conn.alive); {
		case err == nil:
			return nil
		case again && (errors.Is(err, errForgotten) || errors.Is(err, errHandshake)):
			s.modern.Store(conn.modern != errors.Is(err, errHandshake))
		case cause != nil:
			return fmt.Errorf("MCP server %s: %w\nIt is tried again when it is next needed", s.name, cause)
		default:
			return fmt.Errorf("MCP server %s: %w", s.name, err)
		}
	}
}

// open returns the current connection, or a new one if that has ended.
func (s *server) open(ctx context.Context, c caller) (*connection, error) {
	select {
	case s.opening <- struct{}{}:
		defer func() { <-s.opening }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if conn := s.current; conn != nil {
		if conn.alive.Err() == nil {
			// An empty message has the host clear this call, and shows that the server is still there.
			err := c.Send(conn.pipe, nil)
			if err == nil || ctx.Err() != nil || strings.HasPrefix(err.Error(), "denied:") {
				return conn, err
			}
		}
		conn.end(errors.New("it was stopped"))
		_ = c.ClosePipe(conn.pipe) // The host may have closed it.
		s.current = nil
	}
	pipe, err := c.Spawn(sdk.Program{Service: s.name})
	if err == nil {
		s.current = connect(s, c, pipe)
	}
	return s.current, err
}
