package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
)

// remote makes a server's requests through the host, which adds address and headers.
type remote struct {
	*server
	conn *connection
}

func overHTTP(s *server, conn *connection) mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint:     "http://server",
		HTTPClient:   &http.Client{Transport: remote{s, conn}},
		MaxRetries:   2,
		MaxEventSize: maxMessage,
	}
}

func (r remote) RoundTrip(request *http.Request) (*http.Response, error) {
	wanted := sdk.Request{Service: r.name, Method: request.Method, Headers: map[string]string{}}
	for name := range request.Header {
		wanted.Headers[name] = request.Header.Get(name)
	}
	if request.Body != nil {
		wanted.Body, _ = io.ReadAll(request.Body) // It is in memory.
		request.Body.Close()
	}
	ctx := request.Context()
	got, err := r.fetch(ctx, wanted)
	if err != nil {
		if ctx.Err() == nil && !errors.Is(err, sdk.ErrCallEnded) {
			r.conn.end(err)
		}
		return nil, err
	}
	body := r.relay.Open(got.Body)
	context.AfterFunc(ctx, func() { body.Close() })
	response := &http.Response{StatusCode: got.Status, Header: http.Header{}, Body: body, Request: request}
	for name, value := range got.Headers {
		response.Header.Set(name, value)
	}
	if err := r.judge(got.Status, request.Header.Get("Mcp-Session-Id") != ""); err != nil && request.Method == http.MethodPost {
		body.Close()
		r.conn.end(err)
		return nil, err
	}
	if strings.Contains(got.Headers["content-type"], "text/event-stream") {
		return response, nil
	}
	// Read later, a body that its call's end cut short would end the session for all.
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
	if len(content) > maxMessage {
		err = errTooLong
	}
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(content))
	return response, nil
}

// fetch returns when ctx ends, although the host waits on until the call does.
func (r remote) fetch(ctx context.Context, wanted sdk.Request) (sdk.Response, error) {
	var got sdk.Response
	effect := func(host sdk.Host) (err error) {
		got, err = host.Fetch(wanted)
		return err
	}
	done := make(chan error, 1)
	go func() {
		// The notice that a call is cancelled can only go with a later one.
		if call := owner(ctx); call != nil && !bytes.Contains(wanted.Body, []byte(`"method":"notifications/cancelled"`)) {
			done <- effect(call)
		} else {
			done <- r.relay.Do(context.WithoutCancel(ctx), effect)
		}
	}()
	select {
	case err := <-done:
		return got, err
	case <-ctx.Done():
		return sdk.Response{}, ctx.Err()
	}
}

// judge returns an error for a status that no later request would get past.
func (r remote) judge(status int, inSession bool) error {
	answered := fmt.Sprintf("it answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%s; the user must give it a key under [mcp.%q.headers], as Bulkhead does not sign in by OAuth", answered, r.name)
	// The protocol asks for 404, and the reference servers send 400.
	case inSession && (status == http.StatusNotFound || status == http.StatusBadRequest):
		return fmt.Errorf("%w (%s)", errForgotten, answered)
	case r.conn.modern:
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return fmt.Errorf("%s; its url must be that of streamable HTTP, which often ends in /mcp, not /sse", answered)
	}
	return nil
}
