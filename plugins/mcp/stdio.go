package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
)

// maxMessage bounds one message from a server.
const maxMessage = 32 << 20

var errTooLong = fmt.Errorf("it sent a message of more than %d MiB; ask for less", maxMessage>>20)

// pipeTransport talks to a program through the host, one message a line.
type pipeTransport struct {
	pipe   io.ReadWriteCloser
	conn   *connection
	lines  *bufio.Scanner
	closed atomic.Bool
}

func overPipe(s *server, conn *connection) mcp.Transport {
	pipe := s.relay.Open(conn.pipe)
	t := &pipeTransport{pipe: pipe, conn: conn, lines: bufio.NewScanner(pipe)}
	t.lines.Buffer(nil, maxMessage)
	context.AfterFunc(conn.alive, func() { pipe.Close() })
	return t
}

func (t *pipeTransport) Connect(context.Context) (mcp.Connection, error) { return t, nil }

func (*pipeTransport) SessionID() string { return "" }

// Read passes over the banners and logs that many servers print among their messages.
func (t *pipeTransport) Read(context.Context) (jsonrpc.Message, error) {
	for t.lines.Scan() {
		if message, err := jsonrpc.DecodeMessage(bytes.Clone(t.lines.Bytes())); err == nil {
			return message, nil
		}
	}
	err := cmp.Or(t.lines.Err(), io.EOF)
	if errors.Is(err, bufio.ErrTooLong) {
		err = errTooLong
	}
	if !t.closed.Load() {
		t.conn.end(err)
	}
	return nil, err
}

func (t *pipeTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	request, _ := message.(*jsonrpc.Request)
	if call := owner(ctx); call == nil || request == nil || !request.IsCall() {
		_, err = t.pipe.Write(line)
	} else if err = call.Send(t.conn.pipe, line); errors.Is(err, sdk.ErrCallEnded) {
		return nil // An error here would end the connection for other calls too.
	}
	return err
}

// Close leaves it to whoever closes to say why.
func (t *pipeTransport) Close() error {
	t.closed.Store(true)
	return t.pipe.Close()
}
