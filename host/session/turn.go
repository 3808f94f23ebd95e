package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/brief"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/grade"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/toolbox"
)

// crew is the session's workers; so far there are none.
type crew struct{}

func (s *Session) dismissCrew() {}

// use makes log the conversation with the person.
func (s *Session) use(log *history.Log) {
	s.agent = &agent.Agent{Log: log, Emit: s.emit, Mask: s.Secrets.Mask, Prepare: s.prepare}
}

func (s *Session) emit(e event.Event) {
	if e.Type == event.Requested {
		// What needs a walk of the workspace is done while the model reads the prompt.
		s.warming.Do(func() {
			s.Undo.Warm()
			go s.Secrets.LearnFiles(s.Root.Dir(), s.gate.Rules.Hidden())
		})
	}
	s.options.Emit(e)
}

// prepare begins a turn of the agent that the person talks to.
func (s *Session) prepare(ctx context.Context, number int, request string) (*agent.Setup, error) {
	if s.turns++; s.turns > 1 {
		if err := s.reload(); err != nil {
			s.noticeOnce("The settings were not read again: " + err.Error())
		}
	}
	turn := s.gate.Begin(gate.Scope{
		Conversation: s.Log().ID(),
		Turn:         number,
		Request:      request,
		Log:          s.Log(),
		Emit:         s.emit,
		ReadOnly:     func() bool { return s.Mode().ReadOnly() },
	})
	setup, err := s.setup(ctx, turn)
	if err != nil {
		return nil, errors.Join(err, turn.End())
	}
	setup.Gate, setup.Check = turn, s.Config.Check
	if s.Mode() == config.ModeAuto {
		setup.Hint = prompt.Hint(request)
	}
	return setup, nil
}

// setup gathers the model and the tools. turn is nil between turns.
func (s *Session) setup(ctx context.Context, turn *gate.Turn) (*agent.Setup, error) {
	var kit toolbox.Kit
	var kitErr error
	var finding sync.WaitGroup
	finding.Go(func() { kit, kitErr = s.kit(ctx, turn) })
	server := s.dials.get().server
	connected, err := s.link(ctx, server)
	finding.Wait()
	if err = cmp.Or(err, kitErr); err != nil {
		return nil, err
	}
	if turn != nil {
		turn.Kit = kit
	}
	standing := s.standingNotes(connected.client.Info().Window)
	judged, _ := connected.judge.Grade()
	return &agent.Setup{
		Model:  connected.client,
		Effort: server.Effort,
		Judge:  connected.judge,
		Source: prompt.Source{
			System:   s.Latest().System,
			Guidance: s.Latest().Guidance,
			Brief:    func() brief.Brief { return brief.Read(s.Root.Dir(), s.gate.Hides) },
		},
		Notes:    func() prompt.Notes { return notes(standing, s.Mode(), judged) },
		Tools:    kit.Tools,
		MaxSteps: s.Config.MaxSteps,
	}, nil
}

func notes(standing prompt.Notes, mode config.Mode, g grade.Grade) prompt.Notes {
	all := prompt.Notes{"the work mode": prompt.ModeNote(mode), "the size of a step": g.Guidance()}
	maps.Copy(all, standing)
	return all
}
