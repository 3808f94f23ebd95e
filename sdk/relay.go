package sdk

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"
)

// Relay keeps up a conversation that outlives calls, such as one with a spawned
// server. Effects end with their call, so each call lends its [Host] for as long
// as it runs. Between calls the conversation waits, and loses nothing.
//
// The zero value is ready for use, by several goroutines.
type Relay struct {
	mu    sync.Mutex
	loans []*loan
	// lent is closed at the next loan.
	lent chan struct{}
}

type loan struct {
	Host
	ctx context.Context
}

// Lend offers a call's host until release is called or ctx, the call's, ends.
func (r *Relay) Lend(ctx context.Context, call *Call) (release func()) {
	l := &loan{call.Host, ctx}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loans = append(r.loans, l)
	if r.lent != nil {
		close(r.lent)
		r.lent = nil
	}
	return func() { r.withdraw(l) }
}

func (r *Relay) withdraw(l *loan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loans = slices.DeleteFunc(r.loans, func(other *loan) bool { return other == l })
}

// oldest returns a loan, or else a channel that is closed when there may be one.
func (r *Relay) oldest() (*loan, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.loans) > 0 {
		return r.loans[0], nil
	}
	if r.lent == nil {
		r.lent = make(chan struct{})
	}
	return nil, r.lent
}

// Do runs an effect with the host of some call, waiting for one until ctx ends.
// If that call ends before the reply, the effect is tried again with another, so it
// must be harmless to repeat. Give any other to the call that it belongs to.
func (r *Relay) Do(ctx context.Context, effect func(Host) error) error {
	for {
		l, lent := r.oldest()
		if l == nil {
			select {
			case <-lent:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := effect(l.Host); err == nil || !errors.Is(err, ErrCallEnded) && l.ctx.Err() == nil {
			return err
		}
		r.withdraw(l)
	}
}

// Open reads a pipe from its start and writes to its program, in whichever calls
// are lent. Every byte is read once. A Write arrives whole and in order, but may
// arrive twice (see [Relay.Do]), so give each one a complete message.
func (r *Relay) Open(pipe PipeID) io.ReadWriteCloser {
	ctx, cancel := context.WithCancel(context.Background())
	p := &relayedPipe{relay: r, id: pipe, ctx: ctx, cancel: cancel}
	p.receive = func(offset int64) (data []byte, err error) {
		err = r.Do(ctx, func(host Host) (err error) {
			data, err = host.Receive(pipe, offset, time.Minute)
			return err
		})
		return data, err
	}
	return p
}

type relayedPipe struct {
	receiver
	relay  *Relay
	id     PipeID
	ctx    context.Context
	cancel func()
}

func (p *relayedPipe) Write(data []byte) (int, error) {
	if err := p.relay.Do(p.ctx, func(host Host) error { return host.Send(p.id, data) }); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Close does not wait for a call: with none at hand, the next one closes the pipe.
func (p *relayedPipe) Close() error {
	if p.ctx.Err() != nil {
		return nil
	}
	p.cancel()
	closePipe := func(host Host) error { return host.ClosePipe(p.id) }
	err := p.relay.Do(p.ctx, closePipe)
	if errors.Is(err, context.Canceled) {
		go func() { _ = p.relay.Do(context.Background(), closePipe) }()
		return nil
	}
	return err
}
