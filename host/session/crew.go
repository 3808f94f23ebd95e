package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/workers"
)

const workerHint = "You are a worker: do this task and nothing else. Your last message is all that your parent sees, so say in a few lines what you did and what is left."

// crew is what the session's workers share.
type crew struct {
	// tree is set during a turn.
	tree atomic.Pointer[workers.Tree]
	// repository makes the host's own changes to git one at a time.
	repository sync.Mutex
}

func (s *Session) journal() workers.Journal { return workers.JournalOf(s.StateDir, s.Log().ID()) }

// Workers returns the conversation's workers, each followed by its descendants. It
// is safe to call during a turn, but not from within the event sink. A worker's
// transcript is in History under its Conversation.
func (s *Session) Workers() ([]workers.Record, error) {
	if tree := s.crew.tree.Load(); tree != nil {
		return tree.Records(), nil
	}
	return s.journal().Read()
}

// SavedWorkers returns the workers of a conversation or, with no ID, of the latest
// that has any.
func (p *Project) SavedWorkers(id string) ([]workers.Record, error) {
	if id != "" {
		log, err := p.History.Open(id)
		if err != nil {
			return nil, err
		}
		return workers.JournalOf(p.StateDir, log.ID()).Read()
	}
	conversations, err := p.History.List()
	for _, conversation := range conversations {
		if records, err := workers.JournalOf(p.StateDir, conversation.ID).Read(); err != nil || len(records) > 0 {
			return records, err
		}
	}
	return nil, err
}

// Hire implements workers.Shop.
func (st *seat) Hire(ctx context.Context, r *workers.Record, worktree bool) (warning string, err error) {
	if r.Mode != "" && !slices.Contains(config.Modes, r.Mode) {
		return "", fmt.Errorf("there is no mode %q; leave it out, or use one of %v", r.Mode, config.Modes)
	}
	if efforts := config.Choices("effort"); r.Effort != "" && !slices.Contains(efforts, r.Effort) {
		return "", fmt.Errorf("there is no effort %q; leave it out, or use one of %s", r.Effort, strings.Join(efforts, ", "))
	}
	if strings.EqualFold(r.Profile, st.link.client.Info().Model) && st.session.Config.Profiles[r.Profile].URL == "" {
		r.Profile = ""
	}
	server, err := st.serverFor(*r)
	if err != nil {
		return "", err
	}
	if r.Model = cmp.Or(server.Model, r.Profile, st.link.client.Info().Model); worktree {
		return st.addWorktree(ctx, r)
	}
	return "", nil
}

func (st *seat) serverFor(r workers.Record) (server config.Server, err error) {
	if server = st.server; r.Profile != "" {
		if server, err = st.session.Config.ServerFor(r.Profile); err != nil {
			return server, fmt.Errorf("a worker's model must be a profile in the user's settings, or be left out: %w", err)
		}
	}
	server.Effort = cmp.Or(r.Effort, server.Effort)
	return server, nil
}

// modeFor is the mode that a worker is told of. Its rights are readOnly's business.
func (st *seat) modeFor(r workers.Record) config.Mode {
	switch inherited := st.mode(); {
	case inherited.ReadOnly() && !r.Mode.ReadOnly():
		return inherited
	case r.Mode == "" && inherited == config.ModeOrchestrate:
		// Told to delegate, every worker would pass its task on.
		return config.ModeCode
	default:
		return cmp.Or(r.Mode, inherited)
	}
}

// Agent implements workers.Shop. A finished worker holds no memory: each of its
// turns starts from its saved conversation.
func (st *seat) Agent(r workers.Record) (*agent.Agent, error) {
	s := st.session
	server, err := st.serverFor(r)
	if err != nil {
		return nil, err
	}
	log := s.History.New(history.Header{Workspace: st.gate.Root.Dir(), Parent: st.log.ID(), Worker: r.Name})
	if r.Conversation != "" {
		if saved, err := s.History.Open(r.Conversation); err == nil {
			log = saved
		} else if r.Task == "" {
			return nil, err
		}
	}
	emit := func(e event.Event) {
		e.Worker = r.Name
		st.tree.Observe(e)
		s.emit(e)
	}
	prepare := func(ctx context.Context, number int, request string) (*agent.Setup, error) {
		child := &seat{
			session: s, gate: st.gate, log: log, emit: emit, parent: st, worker: r, server: server,
			mode: func() config.Mode { return st.modeFor(r) }, kit: st.kit, standing: st.standing, library: st.library, tree: st.tree,
		}
		return child.prepareWorker(ctx, number, request)
	}
	return &agent.Agent{Log: log, Emit: emit, Mask: s.Secrets.Mask, Prepare: prepare}, nil
}

func (st *seat) prepareWorker(ctx context.Context, number int, request string) (_ *agent.Setup, err error) {
	if st.link, err = st.session.link(ctx, st.server); err != nil {
		return nil, err
	}
	if st.link.client.Info().Window != st.parent.link.client.Info().Window {
		st.standing = st.standingNotes()
	}
	hint := workerHint
	if st.worker.Worktree != "" {
		if err := st.enterWorktree(ctx); err != nil {
			return nil, err
		}
		hint += " You have a git worktree of your own, on the branch " + st.worker.Branch + "; stay on it."
	}
	st.begin(number, request)
	setup := st.working()
	if len(st.log.State().Messages) == 0 {
		setup.Hint = hint
	}
	return setup, nil
}

// StopJobs implements workers.Shop.
func (st *seat) StopJobs(ctx context.Context, worker string) error {
	_, err := st.session.Processes.StopJobs(ctx, worker)
	return err
}
