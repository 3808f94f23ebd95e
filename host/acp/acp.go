// Package acp speaks the Agent Client Protocol to an editor. It turns requests into
// calls on a session, and events into updates; it decides nothing itself.
package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	wire "github.com/coder/acp-go-sdk"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"
)

// maxMessage is the size at which the protocol's library drops the connection.
const maxMessage = 10 << 20

// Error codes of JSON-RPC and of the protocol.
const (
	codeParse    = -32700
	codeInvalid  = -32602
	codeFailed   = -32603
	codeNotFound = -32002
)

// Options apply to every session.
type Options struct {
	// Flags may be nil.
	Flags   *pflag.FlagSet
	Version string
}

// server is the agent's side of the connection.
type server struct {
	Options
	editor *wire.AgentSideConnection
	// hasForms is set if the editor can put an open question.
	hasForms atomic.Bool

	mu sync.Mutex
	// threads is nil once the editor has gone.
	threads map[wire.SessionId]*thread
}

// Serve answers an editor until its input or ctx ends, and then closes every session.
func Serve(ctx context.Context, options Options, in io.Reader, out *os.File) error {
	s := &server{Options: options, threads: map[wire.SessionId]*thread{}}
	screened, feed := io.Pipe()
	s.editor = wire.NewAgentSideConnection(s, out, screened)
	s.editor.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	go func() { feed.CloseWithError(screen(in, feed, out)) }()
	select {
	case <-s.editor.Done():
	case <-ctx.Done():
	}
	return s.closeAll()
}

// screen passes messages on, but answers those that the library would ignore or hang
// up on. A file's writes do not interleave, so it can share out with the library.
func screen(in io.Reader, next io.Writer, out *os.File) error {
	for lines := bufio.NewReader(in); ; {
		line, ended := lines.ReadBytes('\n')
		var err error
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0:
		case len(line) >= maxMessage:
			err = refuse(out, gjson.GetBytes(line, "id").Value(),
				failure(codeInvalid, fmt.Errorf("the message is larger than %d MiB; attach less, or a smaller image", maxMessage>>20)))
		case !json.Valid(line):
			err = refuse(out, nil, failure(codeParse, errors.New("this is not JSON; send one JSON-RPC message a line")))
		default:
			_, err = next.Write(append(line, '\n'))
		}
		if err != nil || ended != nil {
			return errors.Join(err, ended)
		}
	}
}

func refuse(out io.Writer, id any, why error) error {
	return json.NewEncoder(out).Encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": why})
}

// failure puts the cause in the message, which is the part that editors show.
func failure(code int, err error) error {
	if err == nil {
		return nil
	}
	return wire.NewRequestError(code, err.Error(), nil)
}

func (s *server) Initialize(_ context.Context, r wire.InitializeRequest) (wire.InitializeResponse, error) {
	asking := r.ClientCapabilities.Elicitation
	s.hasForms.Store(asking != nil && asking.Form != nil)
	return wire.InitializeResponse{
		ProtocolVersion: wire.ProtocolVersionNumber,
		AgentInfo:       &wire.Implementation{Name: "bulkhead", Title: new("Bulkhead"), Version: s.Version},
		AgentCapabilities: wire.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    wire.McpCapabilities{Http: true},
			PromptCapabilities: wire.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: wire.SessionCapabilities{
				Close:  &wire.SessionCloseCapabilities{},
				List:   &wire.SessionListCapabilities{},
				Resume: &wire.SessionResumeCapabilities{},
			},
		},
	}, nil
}

// Cancel has nothing to do: the library has already ended the prompt's context.
func (*server) Cancel(context.Context, wire.CancelNotification) error { return nil }

// The library demands the next three, but Initialize does not offer them.

func (*server) Authenticate(context.Context, wire.AuthenticateRequest) (none wire.AuthenticateResponse, _ error) {
	return none, wire.NewMethodNotFound(wire.AgentMethodAuthenticate)
}

func (*server) Logout(context.Context, wire.LogoutRequest) (none wire.LogoutResponse, _ error) {
	return none, wire.NewMethodNotFound(wire.AgentMethodLogout)
}

func (*server) DeleteSession(context.Context, wire.DeleteSessionRequest) (none wire.DeleteSessionResponse, _ error) {
	return none, wire.NewMethodNotFound(wire.AgentMethodSessionDelete)
}
