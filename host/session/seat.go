package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/brief"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/skill"
	"example.com/bulkhead/host/slot"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/host/workers"
	"example.com/bulkhead/host/worktree"
)

// seat is one agent's place during one turn: its model, its tools and its rights.
// It is the agent's gate, and the shop for its workers.
type seat struct {
	*gate.Turn
	session *Session
	gate    *gate.Gate
	log     *history.Log
	emit    event.Sink

	// parent is nil, and worker is zero, for the agent that the person talks to.
	parent *seat
	worker workers.Record

	server   config.Server
	link     *link
	lease    *slot.Lease
	mode     func() config.Mode
	kit      toolbox.Kit
	standing prompt.Notes
	// library reads the folders of skills, once a turn.
	library func() skill.Library

	tree *workers.Tree
	boss *workers.Boss
	// repository is found on first use, under the crew's lock.
	repository *worktree.Repository
	// leave, if set, is the last thing to happen in the turn.
	leave func() error
}

// readOnly holds whenever it does for an ancestor, so rights only narrow.
func (st *seat) readOnly() bool {
	return st.mode().ReadOnly() || st.worker.ReadOnly || st.parent != nil && st.parent.readOnly()
}

// begin opens the seat's turn at the gate.
func (st *seat) begin(number int, request string) {
	st.boss = &workers.Boss{Tree: st.tree, Shop: st, Mask: st.session.Secrets.Mask, Name: st.worker.Name, Depth: st.worker.Depth}
	scope := gate.Scope{
		Conversation: st.log.ID(),
		Turn:         number,
		Worker:       st.worker.Name,
		Request:      request,
		Log:          st.log,
		Emit:         st.emit,
		ReadOnly:     st.readOnly,
		Workers:      st.boss,
	}
	if st.parent != nil && st.parent.gate == st.gate {
		scope.Within = st.parent.Turn
	}
	st.Turn = st.gate.Begin(scope)
}

// setup is what decides the prompt.
func (st *seat) setup() *agent.Setup {
	grade, _ := st.link.judge.Grade()
	return &agent.Setup{
		Model:  st.link.client,
		Effort: st.server.Effort,
		Judge:  st.link.judge,
		Source: prompt.Source{System: st.session.Latest().System, Guidance: st.session.Latest().Guidance},
		Brief:  func() brief.Brief { return brief.Read(st.gate.Root.Dir(), st.gate.Hides) },
		Tools:  st.kit.Tools,
		Notes: func() prompt.Notes {
			notes := prompt.Notes{"the work mode": prompt.ModeNote(st.mode()), "the size of a step": grade.Guidance()}
			maps.Copy(notes, st.standing)
			return notes
		},
	}
}

// working is the setup for a turn that has begun.
func (st *seat) working() *agent.Setup {
	st.Kit, st.lease = st.kit, st.link.scheduler.Lease(st.link.client)
	setup := st.setup()
	setup.Model, setup.Gate = st.lease, st
	setup.MaxSteps, setup.Spend, setup.Pending = st.session.Config.MaxSteps, st.tree.Spend, st.gather
	if st.parent != nil {
		setup.Shared = st.parent.log.State().Prefix
	}
	return setup
}

// gather keeps an agent from finishing before it has heard from its workers.
func (st *seat) gather(ctx context.Context) string {
	finished := st.boss.Gather(ctx)
	if len(finished) == 0 {
		return ""
	}
	share := min(prompt.ResultLimit(st.link.client.Info().Window, 1)*2/len(finished), 2000)
	lines := []string{"Your workers have ended. Take their results into account, merge any branches, then answer."}
	for _, w := range finished {
		lines = append(lines, fmt.Sprintf("%s %s: %.*s", strings.TrimSpace(w.GetName()+" "+w.GetBranch()), w.GetState(), share, w.GetSummary()))
	}
	return strings.Join(lines, "\n")
}

// Idle implements workers.Shop.
func (st *seat) Idle() {
	if st.lease != nil {
		st.lease.Release()
	}
}

// End stops the workers that are still going, then closes the turn.
func (st *seat) End() error {
	st.Idle()
	err := errors.Join(st.boss.Dismiss(), st.Turn.End())
	if st.leave != nil {
		err = errors.Join(err, st.leave())
	}
	return err
}
