package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
)

const (
	// maxSilences is how many timeouts long a call may last by reporting progress.
	maxSilences = 10
	// maxProgress keeps well below what the host takes for a flood.
	maxProgress = 2000
)

// ownerKey marks the context of a tool call with its [sdk.Call]. Such a request goes
// through that call alone: it is what was approved, and it must not be sent twice.
type ownerKey struct{}

func owner(ctx context.Context) *sdk.Call {
	call, _ := ctx.Value(ownerKey{}).(*sdk.Call)
	return call
}

func (s *server) call(ctx context.Context, c caller, prefix, tool string, arguments []byte) (result sdk.Result, err error) {
	err = s.use(ctx, c, func(conn *connection) (finished bool, err error) {
		limited, alive, stop := patient(ctx, c.Timeout.duration())
		defer stop()
		got, err := conn.callTool(limited, c, prefix, tool, arguments, alive)
		if err != nil {
			if limited.Err() != nil {
				err = context.Cause(limited)
			}
			return limited.Err() == nil, err
		}
		result = present(got, c.Budget)
		if earlier := s.calledOn.Swap(conn); earlier != nil && earlier != conn {
			result.Text += "\n[The server has started afresh, without what earlier calls left in its memory.]"
		}
		return true, nil
	})
	return result, err
}

// patient returns a context that ends once alive has not been called for a while.
func patient(parent context.Context, silence time.Duration) (ctx context.Context, alive, stop func()) {
	const gaveUp = "it did not answer within %s (timeout under [plugins.mcp]), so the call was cancelled; it may have done part of the work"
	ctx, expire := context.WithTimeoutCause(parent, maxSilences*silence, fmt.Errorf(gaveUp, maxSilences*silence))
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(silence, func() { cancel(fmt.Errorf(gaveUp, silence)) })
	return ctx, func() { timer.Reset(silence) }, func() {
		timer.Stop()
		cancel(nil)
		expire()
	}
}

func (c *connection) callTool(ctx context.Context, from caller, prefix, tool string, arguments []byte, alive func()) (*mcp.CallToolResult, error) {
	if err := c.await(ctx); err != nil {
		return nil, err
	}
	name, err := c.realName(ctx, prefix, tool)
	if err != nil {
		return nil, err
	}
	token, lines := fmt.Sprint("call-", c.lastToken.Add(1)), 0
	c.watchers.Store(token, func(line string) {
		if lines++; lines <= maxProgress {
			from.Progress(line)
		}
		alive()
	})
	defer c.watchers.Delete(token)
	params := &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken(token)
	result, err := c.session.CallTool(context.WithValue(ctx, ownerKey{}, from.Call), params)
	if errors.Is(err, mcp.ErrConnectionClosed) {
		c.end(err)
	}
	return result, err
}
