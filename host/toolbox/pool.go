package toolbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/bulkhead/sdk/protocol"
)

// Pool runs the plugin processes of one workspace, which all its workers share.
type Pool struct {
	Launcher *Launcher
	// Readable is what the read permission opens: the workspace, and the user's
	// grants. Hide lists paths in them that stay closed.
	Readable, Hide []string
	// Silence is how long a plugin may do nothing before it counts as hung.
	Silence time.Duration

	mu    sync.Mutex
	slots map[slotKey]*slot
}

type slotKey struct{ path, identity string }

// slot is the process of one version of a plugin.
type slot struct {
	starting sync.Mutex
	running  *instance
	setback  *setback

	// Both are guarded by Pool.mu.
	calls   int
	retired bool
}

// TrialBudget is that of a 32k window, for calls that no model makes.
func TrialBudget() *protocol.Budget { return &protocol.Budget{Window: 32 << 10, Bytes: 24 << 10} }

// Invoke makes one call, starting the plugin if it is not running.
func (p *Pool) Invoke(ctx context.Context, plugin *Plugin, invocation *protocol.Invocation, host Host) (*protocol.Result, error) {
	s := p.enter(plugin)
	defer p.leave(s)
	running, err := s.start(ctx, p, plugin)
	if err != nil {
		return nil, err
	}
	return running.call(ctx, invocation, host, p.Silence)
}

func (s *slot) start(ctx context.Context, pool *Pool, plugin *Plugin) (running *instance, err error) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.running != nil && s.running.alive() {
		return s.running, nil
	}
	if s.setback.stands() {
		return nil, s.setback.report(plugin)
	}
	var readable []string
	if plugin.May("read") {
		readable = pool.Readable
	}
	began := time.Now()
	s.running, err = pool.Launcher.launch(ctx, plugin, readable, pool.Hide)
	s.setback = pool.Launcher.setback(ctx, began, err)
	return s.running, err
}

func (s *slot) stop() {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.running != nil {
		s.running.kill()
	}
}

func (p *Pool) enter(plugin *Plugin) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := slotKey{plugin.Path, plugin.identity}
	if p.slots == nil {
		p.slots = map[slotKey]*slot{}
	}
	if p.slots[key] == nil {
		p.slots[key] = &slot{}
	}
	p.slots[key].calls++
	return p.slots[key]
}

func (p *Pool) leave(s *slot) {
	p.mu.Lock()
	s.calls--
	idle := s.retired && s.calls == 0
	p.mu.Unlock()
	if idle {
		s.stop()
	}
}

// Keep ends the processes of all other plugins and versions, each once its calls
// are over. Keep(nil) empties the pool.
func (p *Pool) Keep(plugins []*Plugin) {
	var idle []*slot
	p.mu.Lock()
	for key, s := range p.slots {
		if slices.ContainsFunc(plugins, func(kept *Plugin) bool { return key == slotKey{kept.Path, kept.identity} }) {
			continue
		}
		delete(p.slots, key)
		if s.retired = true; s.calls == 0 {
			idle = append(idle, s)
		}
	}
	p.mu.Unlock()
	for _, s := range idle {
		s.stop()
	}
}
