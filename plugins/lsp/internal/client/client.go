// Package client speaks the Language Server Protocol to one running server.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// Client is a connection to a server. Its documents are for one goroutine at a time.
type Client struct {
	conn *jsonrpc2.Conn
	root string
	// started is closed when the handshake is over.
	started chan struct{}
	// alive ends with the connection, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc

	status
	open    map[string]bool
	version int
}

// Start begins the handshake and does not wait for it. With busy, the server counts
// as indexing until it announces its status.
func Start(pipe io.ReadWriteCloser, root string, options any, busy bool) *Client {
	c := &Client{root: root, started: make(chan struct{}), open: map[string]bool{}}
	c.status = status{changed: make(chan struct{}), tasks: map[string]string{}, published: map[string]publication{}}
	if busy {
		c.tasks[announced] = "loading"
	}
	c.alive, c.end = context.WithCancelCause(context.Background())
	c.conn = jsonrpc2.NewConn(context.Background(), stream{pipe, bufio.NewReader(pipe), c}, jsonrpc2.HandlerWithError(c.handle))
	go func() {
		if err := c.handshake(options); err != nil {
			c.end(fmt.Errorf("it refused to start: %w", err))
			c.Close()
		}
	}()
	return c
}

func (c *Client) handshake(options any) error {
	var result struct {
		Capabilities struct{ DiagnosticProvider any }
	}
	err := c.conn.Call(c.alive, "initialize", object{
		// The sandbox hides this process, which the server would take for its death.
		"processId": nil, "clientInfo": object{"name": "Bulkhead"}, "rootUri": uriOf(c.root), "workspaceFolders": folders(c.root),
		"capabilities": capabilities(), "initializationOptions": options,
	}, &result)
	if err != nil {
		return err
	}
	c.update(func() { c.pulls = c.pulls || result.Capabilities.DiagnosticProvider != nil })
	if err = c.conn.Notify(c.alive, "initialized", object{}); err == nil {
		close(c.started)
	}
	return err
}

// Err is nil while the server lives, and then says why it ended.
func (c *Client) Err() error { return context.Cause(c.alive) }

// Close ends the server.
func (c *Client) Close() {
	c.end(errors.New("it was stopped"))
	_ = c.conn.Close() // It may be closed already.
}

// wait returns nil once event has happened.
func (c *Client) wait(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-c.alive.Done():
		return c.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Started waits for the handshake, which must be over before anything is sent.
func (c *Client) Started(ctx context.Context) error { return c.wait(ctx, c.started) }

func (c *Client) notify(method string, params any) {
	// Sending fails only once the server has ended, which the next request reports.
	_ = c.conn.Notify(c.alive, method, params)
}

// request asks again where the server says that its state moved meanwhile.
func (c *Client) request(ctx context.Context, method string, params, result any) error {
	const cancelled, contentModified, serverCancelled, pause = -32800, -32801, -32802, 50 * time.Millisecond
	for {
		err := c.conn.Call(ctx, method, params, result)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		if !refused {
			return err
		}
		if refusal.Code != cancelled && refusal.Code != contentModified && refusal.Code != serverCancelled {
			return Refusal(refusal.Message)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Refusal is a server's own word on why it has no answer.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// stream writes each message in one piece, as a relayed pipe requires.
type stream struct {
	io.WriteCloser
	reader *bufio.Reader
	client *Client
}

func (s stream) WriteObject(message any) error {
	var frame bytes.Buffer
	if err := (jsonrpc2.VSCodeObjectCodec{}).WriteObject(&frame, message); err != nil {
		return err
	}
	if _, err := s.Write(frame.Bytes()); err != nil {
		s.client.end(err)
		return err
	}
	return nil
}

func (s stream) ReadObject(message any) error {
	err := jsonrpc2.VSCodeObjectCodec{}.ReadObject(s.reader, message)
	if err != nil {
		s.client.end(err)
	}
	s.client.update(func() { s.client.heard = time.Now() })
	return err
}

// oneOrMany decodes a result that may be null, a value or a list.
type oneOrMany[T any] []T

func (o *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && data[0] != 'n' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]T)(o))
}
