package sdk

import (
	"errors"
	"sync"

	"example.com/bulkhead/sdk/protocol"
)

// ErrCallEnded is the error of an effect whose call was cancelled or is over.
var ErrCallEnded = errors.New("the call has ended")

// wire is the Host at the other end of one call's stream.
type wire struct {
	stream protocol.Plugin_CallServer
	ended  chan struct{}

	sending  sync.Mutex
	finished bool

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *protocol.Reply
}

func newWire(stream protocol.Plugin_CallServer) *wire {
	w := &wire{stream: stream, ended: make(chan struct{}), waiting: map[uint64]chan *protocol.Reply{}}
	go w.deliverReplies()
	return w
}

func (w *wire) deliverReplies() {
	defer close(w.ended)
	var joiner protocol.Joiner
	for {
		message, err := w.stream.Recv()
		if err != nil {
			return
		}
		if chunk := message.GetChunk(); chunk != nil && joiner.Add(chunk) != nil {
			return
		}
		if reply := message.GetReply(); reply != nil {
			reply.Payload = joiner.Join(reply.GetId(), reply.GetPayload())
			w.mu.Lock()
			if waiter, ok := w.waiting[reply.GetId()]; ok {
				waiter <- reply
				delete(w.waiting, reply.GetId())
			}
			w.mu.Unlock()
		}
	}
}

func (w *wire) send(message *protocol.PluginMessage) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	if w.finished || w.stream.Context().Err() != nil {
		return ErrCallEnded
	}
	w.finished = message.GetResult() != nil
	return w.stream.Send(message)
}

func (w *wire) finish(result *protocol.Result) error {
	return w.send(&protocol.PluginMessage{Kind: &protocol.PluginMessage_Result{Result: result}})
}

// request sends an effect and waits for its reply. The reply is nil on error,
// which the generated getters accept.
func (w *wire) request(effect *protocol.Effect) (*protocol.Reply, error) {
	waiter := make(chan *protocol.Reply, 1)
	w.mu.Lock()
	w.lastID++
	effect.Id = w.lastID
	w.waiting[effect.GetId()] = waiter
	w.mu.Unlock()

	var err error
	effect.Payload, err = protocol.Split(effect.GetId(), effect.GetPayload(), func(c *protocol.Chunk) error {
		return w.send(&protocol.PluginMessage{Kind: &protocol.PluginMessage_Chunk{Chunk: c}})
	})
	if err != nil {
		return nil, err
	}
	if err := w.send(&protocol.PluginMessage{Kind: &protocol.PluginMessage_Effect{Effect: effect}}); err != nil {
		return nil, err
	}
	select {
	case reply := <-waiter:
		if reply.GetError() != "" {
			return nil, errors.New(reply.GetError())
		}
		return reply, nil
	case <-w.ended:
		return nil, ErrCallEnded
	}
}
