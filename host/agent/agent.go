// Package agent is the loop: ask the model, run its calls, and go on until it
// answers. It emits events and knows no terminal.
package agent

import (
	"context"
	"sync"

	"example.com/bulkhead/host/brief"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/grade"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/tokens"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// Agent holds one conversation. It runs one turn at a time.
type Agent struct {
	Log *history.Log
	// Emit gets every event.
	Emit event.Sink
	// Mask hides secrets in what people and models write.
	Mask func(string) string
	// Prepare is called as each turn begins, so that a change of plugins, model
	// or settings takes effect then and not in the middle of one.
	Prepare func(ctx context.Context, turn int, request string) (*Setup, error)

	meter tokens.Meter

	mu       sync.Mutex
	steering []string
	// wake, if set, ends a wait when the person speaks.
	wake context.CancelFunc
}

// Setup is what a turn works with.
type Setup struct {
	Model  model.Client
	Effort string
	Judge  *grade.Judge

	// Source lacks the model, the window and the tools, which the agent fills in.
	Source prompt.Source
	// Shared is another agent's prefix. If it suits, it is used as it is, so that
	// the server has read it already.
	Shared history.Prefix
	// Notes returns the standing instructions. It is called before each step,
	// since the person may change the mode at any time.
	Notes func() prompt.Notes
	// Brief describes the project, for the first request of a conversation.
	Brief func() brief.Brief
	// Related, if set, returns files that the request is about, in room tokens.
	Related func(room int) Input
	// Hint is guidance for this request alone.
	Hint string

	Tools []toolbox.Tool
	Gate  Gate

	// MaxSteps of zero derives the limit from the window.
	MaxSteps int
	// Spend, if set, takes a step from a budget shared with other agents, and says
	// why not when that is used up.
	Spend func() error
	// Check is a command that must pass before a turn that changed files is done.
	Check string
	// Pending, if set, is called when the model wants to finish. It may wait, until
	// its context ends. Any text that it returns goes to the model, which goes on.
	Pending func(context.Context) string
	// Delegated, if set, returns what other agents used on this turn's behalf.
	Delegated func() model.Usage
}

// IsSmall reports whether the model is of the grade that needs most help.
func (s *Setup) IsSmall() bool {
	judged, _ := s.Judge.Grade()
	return judged == grade.Small
}

// Gate runs the calls of one turn.
type Gate interface {
	Call(ctx context.Context, tool toolbox.Tool, call event.Call, budget *protocol.Budget) gate.Result
	// Check runs the user's check command. It returns its output if it failed.
	Check(ctx context.Context, command string, maxBytes int) (failure string, err error)
	// Changed lists the files that the turn has changed so far.
	Changed() []string
	// MayChange reports whether the work mode lets the turn change files.
	MayChange() bool
	// End closes the turn. It is called once, whatever happened.
	End() error
}

// Input is a request.
type Input struct {
	// Text is the person's own words, which compaction keeps.
	Text string
	// Attached is material that came with them, such as piped input.
	Attached string
	Images   []model.Image
	// Seen lists the files that Attached shows whole, which the model may then overwrite.
	Seen []history.Seen
}

// Steer adds the person's words to the running turn, before its next step.
func (a *Agent) Steer(text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.steering = append(a.steering, text); a.wake != nil {
		a.wake()
	}
}

// untilSteered returns a context that ends once there are words to take.
func (a *Agent) untilSteered(ctx context.Context) (context.Context, context.CancelFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if ctx, a.wake = context.WithCancel(ctx); len(a.steering) > 0 {
		a.wake()
	}
	return ctx, a.wake
}

// TakeSteering returns and forgets the words that no step has taken yet.
func (a *Agent) TakeSteering() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.steering
	a.steering = nil
	return taken
}
