package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/host/workers"
)

// use makes log the conversation with the person.
func (s *Session) use(log *history.Log) {
	s.agent = &agent.Agent{Log: log, Emit: s.emit, Mask: s.Secrets.Mask, Prepare: s.prepare}
}

func (s *Session) emit(e event.Event) {
	if e.Type == event.Requested {
		// The first snapshot is taken while the model reads the prompt.
		s.warming.Do(s.Undo.Warm)
	} else if e.Type == event.Text && e.Worker == "" {
		s.Undo.Answering()
	}
	s.options.Emit(e)
}

// root is the seat of the agent that the person talks to.
func (s *Session) root() *seat {
	return &seat{session: s, gate: s.gate, log: s.Log(), server: s.Server(), mode: s.Mode, emit: s.emit}
}

// prepare begins a turn of the agent that the person talks to.
func (s *Session) prepare(ctx context.Context, number int, request string) (*agent.Setup, error) {
	if s.turns++; s.turns > 1 {
		if err := s.reload(); err != nil {
			s.noticeOnce("The settings were not read again: " + err.Error())
		}
	}
	root := s.root()
	var err error
	if root.tree, err = workers.Open(s.journal(), cmp.Or(s.Config.MaxSteps, workers.DefaultSteps), s.emit); err != nil {
		return nil, err
	}
	s.crew.tree.Store(root.tree)
	root.leave = func() error {
		s.crew.tree.Store(nil)
		return root.tree.Close()
	}
	root.begin(number, request)
	if err := s.equip(ctx, root); err != nil {
		// The turn ends first, so that it does not count for undo.
		return nil, errors.Join(err, root.End(), s.keep(request))
	}
	setup := root.working()
	setup.Check, setup.Delegated = s.Config.Check, root.tree.Usage
	if s.Mode() == config.ModeAuto {
		setup.Hint = prompt.Hint(request)
	}
	if setup.IsSmall() && slices.ContainsFunc(setup.Tools, mayRead) {
		setup.Related = func(room int) agent.Input { return s.related(ctx, request, room) }
	}
	return setup, nil
}

// keep saves a request that could not be sent, so that the conversation can go on from it.
func (s *Session) keep(words string) error {
	text := strings.TrimSpace(words + "\n\n" + s.Secrets.Mask(s.input.Attached))
	message := model.Message{Role: model.User, Text: text, Images: s.input.Images}
	return s.Log().Append(history.Record{Entry: &history.Entry{Message: message, Said: words}})
}

// idle is the setup between turns, for looking at the prompt.
func (s *Session) idle(ctx context.Context) (*agent.Setup, error) {
	s.learnSecrets()
	root := s.root()
	if err := s.equip(ctx, root); err != nil {
		return nil, err
	}
	return root.setup(), nil
}

// learnSecrets comes before anything is sent, since a request, a log or the project's
// rules may quote a value from a .env file.
func (s *Session) learnSecrets() { s.Secrets.LearnFiles(s.Root.Dir(), s.gate.Rules.Hidden()) }

// equip gives the root seat its model and tools, which workers then inherit.
func (s *Session) equip(ctx context.Context, root *seat) (err error) {
	root.library = sync.OnceValue(s.Library)
	var kit toolbox.Kit
	var kitErr error
	var finding sync.WaitGroup
	finding.Go(func() { kit, kitErr = s.kit(ctx, root.Turn, root.library) })
	root.link, err = s.link(ctx, root.server)
	finding.Wait()
	if err = cmp.Or(err, kitErr); err != nil {
		return err
	}
	root.kit = kit
	root.standing = root.standingNotes()
	return nil
}
