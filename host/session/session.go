package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/audit"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/host/trust"
	"example.com/bulkhead/host/undo"
	"example.com/bulkhead/host/workspace"
)

// MaxInput bounds what is piped or pasted. It is more than the largest window holds.
const MaxInput = 16 << 20

// defaultSilence is long enough for a search of a huge tree on a cold disk.
const defaultSilence = 2 * time.Minute

// Options say what to open and who is listening.
type Options struct {
	Workspace string
	// Flags may be nil.
	Flags *pflag.FlagSet
	// Continue opens the latest conversation, and Resume the one with that ID.
	Continue bool
	Resume   string
	// Services are an editor's MCP servers. The settings win where both use a name.
	Services map[string]config.Service

	Emit event.Sink
	// Ask is nil where nobody can answer.
	Ask event.Asker
}

// Session is a person's work with the agent in one workspace. One turn runs at a
// time; a method is safe to call during it only where it says so.
type Session struct {
	*Project
	options Options
	gate    *gate.Gate
	agent   *agent.Agent
	noticed sync.Map
	warming sync.Once
	// turns counts those begun since Open.
	turns int
	// input is the request of the latest.
	input agent.Input

	links links
	dials dials
	crew  crew
}

// Open prepares a session. It contacts no server, so it works before one is chosen.
func Open(options Options) (*Session, error) {
	project, err := openProject(options.Workspace, options.Flags, options.Services)
	if err != nil {
		return nil, err
	}
	s := &Session{Project: project, options: options}
	if err := s.open(); err != nil {
		return nil, errors.Join(err, project.Close())
	}
	s.warn()
	return s, nil
}

func (s *Session) open() error {
	if err := trust.CheckFolder(s.Root.Dir(), s.Dirs.Home); err != nil {
		return err
	}
	rules, err := rule.Parse(s.Config.Allow, s.Config.Deny)
	if err != nil {
		return err
	}
	s.dials.values = dialValues{mode: s.Config.Mode, approval: s.Config.Approval, server: s.Config.Server}
	authority := &gate.Authority{
		Config:    s.Config,
		Latest:    s.Latest,
		Rules:     rules.In(s.Root.Dir(), s.Dirs.Home),
		Secrets:   s.Secrets,
		Audit:     audit.Open(s.StateDir),
		Processes: s.Processes,
		Memory:    keeper{s.Project},
		Origin:    s.Root.Dir(),
		StateDir:  s.StateDir,
		Approval:  s.Approval,
		Ask:       s.options.Ask,
	}
	if err := authority.LoadGrants(); err != nil {
		return err
	}
	s.gate = s.newGate(authority, s.Root, s.Undo)

	log := s.newLog()
	if s.options.Resume != "" {
		log, err = s.History.Open(s.options.Resume)
	} else if s.options.Continue {
		log, err = s.History.Latest()
	}
	if err == nil {
		s.use(log)
	}
	return err
}

func (s *Session) newGate(authority *gate.Authority, root *workspace.Root, store *undo.Store) *gate.Gate {
	g := &gate.Gate{Authority: authority, Root: root, Undo: store}
	g.Pool = &toolbox.Pool{
		Launcher: s.Launcher,
		Readable: []string{root.Dir()},
		Hide:     g.HiddenPaths(),
		Silence:  cmp.Or(time.Duration(s.Config.ToolTimeout)*time.Second, defaultSilence),
	}
	for _, dir := range s.Config.AllowRead {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			g.Pool.Readable = append(g.Pool.Readable, resolved)
		}
	}
	return g
}

func (s *Session) newLog() *history.Log {
	return s.History.New(history.Header{Workspace: s.Root.Dir()})
}

// warn says at the start what is not as the person would assume.
func (s *Session) warn() {
	for _, warning := range s.Config.Warnings {
		s.noticeOnce(warning)
	}
	if status := s.Trust(); status.HasProject && !status.Trusted {
		s.noticeOnce("This project has settings, plugins or skills that are not loaded until you run `bulkhead trust`.")
	}
	if support := sandbox.Probe(); !support.Confines {
		s.noticeOnce(fmt.Sprintf("There is no sandbox here (%s), so every command needs your approval.", support.Summary))
	}
}

func (s *Session) noticeOnce(text string) {
	if _, told := s.noticed.LoadOrStore(text, true); !told {
		s.options.Emit(event.Event{Type: event.Notice, Text: s.Secrets.Mask(text)})
	}
}

// Turn works on a request, which may be one of the user's slash commands.
// Cancelling ctx interrupts it. Its last event is Ended.
func (s *Session) Turn(ctx context.Context, input agent.Input) event.Outcome {
	if strings.HasPrefix(input.Text, "/") {
		var err error
		if input.Text, err = s.Library().Expand(input.Text); err != nil {
			outcome := event.Outcome{Reason: event.Failed, Problem: err.Error()}
			s.emit(event.Event{Type: event.Ended, Outcome: &outcome})
			return outcome
		}
	}
	s.learnSecrets()
	s.input = input
	return s.agent.Turn(ctx, input)
}

// Steer adds words to the running turn. It is safe to call at any time; words that
// came too late for the turn are returned by TakeSteering.
func (s *Session) Steer(text string) { s.agent.Steer(text) }

// TakeSteering returns and forgets the words that no step has taken.
func (s *Session) TakeSteering() []string { return s.agent.TakeSteering() }

// Log is the current conversation.
func (s *Session) Log() *history.Log { return s.agent.Log }

// Clear starts a new conversation.
func (s *Session) Clear() { s.use(s.newLog()) }

// Resume switches to a saved conversation.
func (s *Session) Resume(id string) error {
	log, err := s.History.Open(id)
	if err == nil {
		s.use(log)
	}
	return err
}

// Close ends the workers, the jobs and the plugins.
func (s *Session) Close() error {
	stopped, err := s.Processes.StopAllJobs(context.Background())
	if stopped > 0 {
		plural := map[bool]string{true: "s"}[stopped > 1]
		s.noticeOnce(fmt.Sprintf("Stopped %d background job%s.", stopped, plural))
	}
	return errors.Join(err, s.Project.Close())
}
