// Package slot shares a server's few slots among many agents.
//
// A server keeps one prompt cached in each slot. If agents took turns request by
// request, each would evict the last and every prompt would be read from the
// start. So an agent keeps its slot from step to step, and gives it up only when
// it finishes, waits for others, or spends long in a tool.
package slot

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/bulkhead/host/model"
)

// An idle agent keeps its slot for as long as its slowest request took, within
// these bounds: that is about what losing the cache would cost.
const (
	leastLinger = 2 * time.Second
	mostLinger  = time.Minute
)

// Scheduler hands out the slots of one server. The zero value is ready.
type Scheduler struct {
	mu    sync.Mutex
	held  int
	queue []*Lease
}

// Lease is one agent's client. It makes one request at a time.
type Lease struct {
	model.Client
	scheduler *Scheduler

	// All are guarded by the scheduler's lock.
	holding, busy, served bool
	granted               chan struct{}
	linger                time.Duration
	expiry                *time.Timer
}

// Lease wraps a client of the scheduler's server. Call Release when the agent is done.
func (s *Scheduler) Lease(client model.Client) *Lease {
	return &Lease{Client: client, scheduler: s, linger: leastLinger}
}

// Stream waits for a slot, then sends the request.
func (l *Lease) Stream(ctx context.Context, request model.Request, emit func(model.Delta)) (model.Reply, error) {
	if err := l.acquire(ctx); err != nil {
		return model.Reply{}, err
	}
	began := time.Now()
	defer func() { l.idle(time.Since(began)) }()
	return l.Client.Stream(ctx, request, emit)
}

func (l *Lease) acquire(ctx context.Context) error {
	s := l.scheduler
	s.mu.Lock()
	if l.busy = true; l.holding {
		l.expiry.Stop()
		s.mu.Unlock()
		return nil
	}
	// Work that has begun goes first: the server may still have its prompt.
	at := slices.IndexFunc(s.queue, func(waiting *Lease) bool { return l.served && !waiting.served })
	if at < 0 {
		at = len(s.queue)
	}
	granted := make(chan struct{})
	l.granted, s.queue = granted, slices.Insert(s.queue, at, l)
	s.grant()
	s.mu.Unlock()

	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		s.mu.Lock()
		l.busy, s.queue = false, slices.DeleteFunc(s.queue, func(waiting *Lease) bool { return waiting == l })
		s.mu.Unlock()
		l.Release()
		return context.Cause(ctx)
	}
}

func (s *Scheduler) grant() {
	for len(s.queue) > 0 && s.held < max(s.queue[0].Info().Slots, 1) {
		next := s.queue[0]
		s.queue, s.held = s.queue[1:], s.held+1
		next.holding, next.served = true, true
		close(next.granted)
	}
}

func (l *Lease) idle(took time.Duration) {
	l.scheduler.mu.Lock()
	defer l.scheduler.mu.Unlock()
	l.busy, l.linger = false, min(max(l.linger, took), mostLinger)
	l.expiry = time.AfterFunc(l.linger, l.Release)
}

// Release gives up the slot between requests. The next request waits for one again.
func (l *Lease) Release() {
	s := l.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if !l.holding || l.busy {
		return
	}
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.holding = false
	s.held--
	s.grant()
}
