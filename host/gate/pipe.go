package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/bulkhead/sdk/protocol"
)

const (
	maxPipes = 64
	// maxBuffered is how far the host reads ahead of a plugin.
	maxBuffered = 1 << 20
	maxWait     = time.Minute
)

// pipe is a program's output or a response's body, kept until a plugin has it.
type pipe struct {
	id uint64
	// life is that of the plugin process that owns the pipe.
	life   context.Context
	stop   func()
	detach func() bool
	// program is set for a process, and service for a server from the settings.
	program *program
	service *service

	mu sync.Mutex
	// buffer starts at offset start of the stream.
	buffer []byte
	start  uint64
	ended  error
	// moved is closed and replaced whenever the fields above change.
	moved chan struct{}
}

type pipes struct {
	mu     sync.Mutex
	lastID uint64
	open   map[uint64]*pipe
}

// add registers p and starts reading source. The pipe closes with its plugin's process.
func (ps *pipes) add(p *pipe, source io.Reader) error {
	p.stop = sync.OnceFunc(p.stop)
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if len(ps.open) >= maxPipes {
		go p.stop()
		return fmt.Errorf("%d programs and responses are open already; close some", maxPipes)
	}
	if ps.open == nil {
		ps.open = map[uint64]*pipe{}
	}
	ps.lastID++
	p.id, p.moved = ps.lastID, make(chan struct{})
	ps.open[p.id] = p
	p.detach = context.AfterFunc(p.life, func() { ps.close(p) })
	go p.fill(source)
	return nil
}

func (ps *pipes) find(life context.Context, id uint64) (*pipe, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.open[id]; p != nil && p.life == life {
		return p, nil
	}
	return nil, fmt.Errorf("pipe %d is closed", id)
}

// close returns once the program behind p, if any, is gone.
func (ps *pipes) close(p *pipe) {
	ps.mu.Lock()
	delete(ps.open, p.id)
	p.detach()
	ps.mu.Unlock()
	p.change(func() { p.buffer, p.ended = nil, errors.New("it was stopped") })
	p.stop()
}

func (ps *pipes) all() []*pipe {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.Collect(maps.Values(ps.open))
}

func (p *pipe) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	close(p.moved)
	p.moved = make(chan struct{})
}

func (p *pipe) state() (data []byte, moved <-chan struct{}, ended error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.buffer, p.moved, p.ended
}

func (p *pipe) fill(source io.Reader) {
	chunk := make([]byte, 32<<10)
	for {
		data, moved, ended := p.state()
		if ended != nil {
			return
		}
		if len(data) >= maxBuffered {
			<-moved
			continue
		}
		n, err := source.Read(chunk)
		p.change(func() {
			if p.ended == nil {
				p.buffer, p.ended = append(p.buffer, chunk[:n]...), err
			}
		})
	}
}

func (c *call) receive(ctx, life context.Context, request *protocol.Receive) (*protocol.Reply, error) {
	p, err := c.pipes.find(life, request.GetPipe())
	if err != nil {
		return nil, err
	}
	p.change(func() {
		skip := request.GetOffset() - p.start
		if request.GetOffset() < p.start || skip > uint64(len(p.buffer)) {
			err = fmt.Errorf("offset %d of pipe %d is not at hand", request.GetOffset(), p.id)
			return
		}
		p.buffer, p.start = p.buffer[skip:], request.GetOffset()
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, min(time.Duration(request.GetWaitMs())*time.Millisecond, maxWait))
	defer cancel()
	data, moved, ended := p.state()
	for len(data) == 0 && ended == nil && ctx.Err() == nil {
		select {
		case <-moved:
		case <-ctx.Done():
		}
		data, moved, ended = p.state()
	}
	state := &protocol.Pipe{Id: p.id, Ended: ended != nil}
	if ended != nil && !errors.Is(ended, io.EOF) {
		state.Reason = c.Secrets.Mask(readable(ended.Error()))
	}
	return &protocol.Reply{Payload: data, Kind: &protocol.Reply_Pipe{Pipe: state}}, nil
}

func (c *call) closePipe(life context.Context, request *protocol.ClosePipe) error {
	p, err := c.pipes.find(life, request.GetPipe())
	if err == nil {
		c.pipes.close(p)
	}
	return err
}
