package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"example.com/bulkhead/sdk/protocol"
)

// Bounds on one call, so that a broken plugin cannot swamp the host.
const (
	maxOpenEffects = 256
	maxEffects     = 20_000
	maxProgress    = 10_000
	// Progress keeps a call alive for this many times the silence allowed.
	maxSilences = 10
)

// Host answers a plugin during one call.
type Host interface {
	// Effect may be called from several goroutines. ctx ends with the call, and
	// life with the plugin's process.
	Effect(ctx, life context.Context, effect *protocol.Effect) (*protocol.Reply, error)
	Progress(line string)
}

// exchange is one call's stream.
type exchange struct {
	stream  protocol.Plugin_CallClient
	host    Host
	life    context.Context
	effects sync.WaitGroup
	sending sync.Mutex

	// The watchdog runs only while the plugin, not the host, has the next move.
	mu       sync.Mutex
	open     int
	silence  time.Duration
	watchdog *time.Timer
	deadline time.Time
}

var errSilent = errors.New("silent")

// misbehaviour is a breach of the protocol, worded to follow the plugin's name.
type misbehaviour string

const errEffects = misbehaviour("flooded the host with effects")

func (m misbehaviour) Error() string { return string(m) }

// call returns only once every effect has ended.
func (i *instance) call(parent context.Context, invocation *protocol.Invocation, host Host, silence time.Duration) (*protocol.Result, error) {
	ctx, cancel := context.WithCancelCause(parent)
	x := &exchange{host: host, life: i.life, silence: silence, deadline: time.Now().Add(maxSilences * silence)}
	x.watchdog = time.AfterFunc(silence, func() { cancel(errSilent) })
	result, err := x.run(ctx, i.client, invocation)
	cancel(nil)
	x.effects.Wait()
	x.watchdog.Stop()

	var breach misbehaviour
	switch {
	case err == nil:
		return result, nil
	case parent.Err() != nil:
		return nil, context.Cause(parent)
	case errors.Is(context.Cause(ctx), errSilent):
		breach = misbehaviour(fmt.Sprintf("did not answer within %s (the tool_timeout setting)", silence))
	case errors.As(err, &breach):
	case status.Code(err) == codes.ResourceExhausted:
		breach = misbehaviour(fmt.Sprintf("sent more than %d MiB in one message", protocol.MaxMessage>>20))
	case errors.Is(err, io.EOF):
		breach = "ended the call without a result"
	case status.Code(err) == codes.Unknown || status.Code(err) == codes.Unimplemented:
		breach = misbehaviour(fmt.Sprintf("hit a bug (%.200s)", status.Convert(err).Message()))
	default:
		breach = misbehaviour("crashed" + i.lastWords(err))
	}
	i.kill()
	return nil, fmt.Errorf("plugin %s %w. It restarts at the next call; try once more, or another way", i.name, breach)
}

func (x *exchange) run(ctx context.Context, client protocol.PluginClient, invocation *protocol.Invocation) (_ *protocol.Result, err error) {
	if x.stream, err = client.Call(ctx); err != nil {
		return nil, err
	}
	// If sending fails, receiving says why.
	_ = x.send(&protocol.HostMessage{Kind: &protocol.HostMessage_Invocation{Invocation: invocation}})
	var joiner protocol.Joiner
	for lines, effects := 0, 0; effects <= maxEffects; {
		message, err := x.stream.Recv()
		if err != nil {
			return nil, err
		}
		switch kind := message.GetKind().(type) {
		case *protocol.PluginMessage_Result:
			return kind.Result, nil
		case *protocol.PluginMessage_Chunk:
			effects++
			if err := joiner.Add(kind.Chunk); err != nil {
				return nil, misbehaviour("was stopped: " + err.Error())
			}
		case *protocol.PluginMessage_Progress:
			if lines++; lines > maxProgress {
				return nil, misbehaviour("flooded the host with progress lines")
			}
			x.track(0)
			x.host.Progress(kind.Progress)
		case *protocol.PluginMessage_Effect:
			if effects++; x.track(1) > maxOpenEffects {
				return nil, errEffects
			}
			kind.Effect.Payload = joiner.Join(kind.Effect.GetId(), kind.Effect.GetPayload())
			x.effects.Go(func() { x.answer(ctx, kind.Effect) })
		}
	}
	return nil, errEffects
}

// track notes a sign of life and a change in the number of open effects, which it returns.
func (x *exchange) track(change int) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.open += change; change < 0 {
		x.deadline = time.Now().Add(maxSilences * x.silence)
	}
	if x.open > 0 {
		x.watchdog.Stop()
	} else {
		x.watchdog.Reset(min(x.silence, time.Until(x.deadline)))
	}
	return x.open
}

func (x *exchange) answer(ctx context.Context, effect *protocol.Effect) {
	reply, err := x.host.Effect(ctx, x.life, effect)
	x.track(-1)
	if err != nil {
		reply = &protocol.Reply{Error: strings.ToValidUTF8(err.Error(), "\uFFFD")}
	} else if reply == nil {
		reply = &protocol.Reply{}
	}
	reply.Id = effect.GetId()
	reply.Payload, err = protocol.Split(reply.GetId(), reply.GetPayload(), func(c *protocol.Chunk) error {
		return x.send(&protocol.HostMessage{Kind: &protocol.HostMessage_Chunk{Chunk: c}})
	})
	if err == nil {
		// The receiving side reports a stream that has broken.
		_ = x.send(&protocol.HostMessage{Kind: &protocol.HostMessage_Reply{Reply: reply}})
	}
}

func (x *exchange) send(message *protocol.HostMessage) error {
	x.sending.Lock()
	defer x.sending.Unlock()
	return x.stream.Send(message)
}
