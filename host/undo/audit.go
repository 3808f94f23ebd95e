package undo

import (
	"context"

	"example.com/bulkhead/host/undo/tree"
)

// An audit looks for what a turn's commands wrote without raising a notification.
// It checks every saved file, so it is best begun before the turn's end waits for it.
type audit struct {
	// ctx ends when a later command has made the findings useless.
	ctx      context.Context
	cancel   context.CancelFunc
	done     chan struct{}
	doubtful []string
}

// Answering tells the store that the model has begun to write text, so that the
// turn has probably run its last command. It never blocks. A wrong guess costs one
// audit a turn.
func (s *Store) Answering() {
	if !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	for _, t := range s.open {
		if t.audit == nil && t.needsAudit() && t.running == 0 && !s.jobs {
			t.beginAudit()
		}
	}
}

func (t *Turn) needsAudit() bool { return t.ranCommands && t.store.scanner.Watching() }

func (t *Turn) beginAudit() {
	s := t.store
	a, snapshot := &audit{done: make(chan struct{})}, s.base
	a.ctx, a.cancel = context.WithCancel(context.Background())
	t.audit = a
	s.tasks.Go(func() {
		defer close(a.done)
		a.doubtful = s.scanner.Audit(a.ctx, snapshot)
	})
}

func (t *Turn) dropAudit() {
	if t.audit != nil {
		t.audit.cancel()
	}
}

// finishAudit returns the findings of an audit that began after the turn's commands.
func (t *Turn) finishAudit() tree.Doubts {
	if !t.needsAudit() {
		return tree.Doubts{}
	}
	if t.audit == nil || t.audit.ctx.Err() != nil {
		t.beginAudit()
	}
	defer t.dropAudit()
	<-t.audit.done
	return tree.Doubts{Folders: t.audit.doubtful}
}
