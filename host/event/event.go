// Package event is what the agent tells its front ends, and what it asks them.
// The terminal, `run` and the editor protocol all consume the same events.
package event

import (
	"encoding/json"

	"example.com/bulkhead/host/model"
)

// Sink receives events. Workers and parallel calls use it at the same time, and
// it must not block for long.
type Sink func(Event)

// Type says what happened and which fields of an Event are set.
type Type string

// The types of event. `run --json` prints these names, so they never change.
const (
	// Started opens a turn. Text is the request.
	Started Type = "turn"
	// Requested means that the server has the prompt. Step and Context are set.
	Requested Type = "request"
	// Reasoning and Text carry a piece of the reply in Text.
	Reasoning Type = "reasoning"
	Text      Type = "text"
	// Drafting means that the model is writing a call. Call has the tool's name
	// when it begins; after that Text has pieces of its arguments.
	Drafting Type = "drafting"
	// Retrying voids the pieces of this step so far. Text says why.
	Retrying Type = "retry"
	// Replied ends a reply. Text is all of its text; Usage and Context are set.
	Replied Type = "reply"
	// Calling means that Call starts.
	Calling Type = "call"
	// Progress is a line in Text on what Call is doing.
	Progress Type = "progress"
	// Changed lists the Files that Call changed, with a diff in Text if short.
	Changed Type = "change"
	// Called ends Call, with its result in Text.
	Called Type = "tool_result"
	// Steered means that Text, typed during the turn, has joined it.
	Steered Type = "steer"
	// Compacted means that history was shortened. Context is set.
	Compacted Type = "compaction"
	// Notice is something in Text that the person should know.
	Notice Type = "notice"
	// WorkerChanged means that Worker is now in the state named by Text.
	WorkerChanged Type = "worker"
	// Ended closes a turn with its Outcome.
	Ended Type = "result"
)

// Event is one thing that happened. Its text is masked, but may hold control
// characters: see package terminal.
type Event struct {
	Type Type `json:"type"`
	// Worker is empty for the agent that the person talks to.
	Worker  string       `json:"worker,omitempty"`
	Text    string       `json:"text,omitempty"`
	Step    int          `json:"step,omitempty"`
	Call    *Call        `json:"call,omitempty"`
	Files   []File       `json:"files,omitempty"`
	Usage   *model.Usage `json:"usage,omitempty"`
	Context *Context     `json:"context,omitempty"`
	Outcome *Outcome     `json:"-"`
}

// MarshalJSON flattens the outcome of a turn. A worker's has a type of its own,
// so that "result" is always the last line of a run.
func (e Event) MarshalJSON() ([]byte, error) {
	type plain Event
	if e.Outcome == nil {
		return json.Marshal(plain(e))
	}
	if e.Worker != "" {
		e.Type = "worker_result"
	}
	outcome := *e.Outcome
	outcome.Files = append([]string{}, outcome.Files...)
	return json.Marshal(struct {
		Type   Type   `json:"type"`
		Worker string `json:"worker,omitempty"`
		Outcome
	}{e.Type, e.Worker, outcome})
}

// Call identifies a tool call.
type Call struct {
	ID     string `json:"id,omitempty"`
	Tool   string `json:"tool"`
	Plugin string `json:"plugin,omitempty"`
	// Subject is the path, command or the like that the call is about.
	Subject   string          `json:"subject,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	ReadOnly  bool            `json:"read_only,omitempty"`
	// Failed and Pin are set once the call has ended. A pinned result, such as
	// the task list, is meant to be shown in full.
	Failed bool   `json:"failed,omitempty"`
	Pin    string `json:"pin,omitempty"`
}

// File is a change to a path in the workspace.
type File struct {
	Path string `json:"path"`
	// Kind is created, modified or deleted.
	Kind string `json:"kind"`
}

// Context says how full the window is, in tokens.
type Context struct {
	Used   int `json:"used"`
	Window int `json:"window"`
}

// Reason says why a turn ended.
type Reason string

// The reasons.
const (
	Done        Reason = "done"
	Failed      Reason = "error"
	Limit       Reason = "limit"
	Stuck       Reason = "stuck"
	CheckFailed Reason = "check_failed"
	Interrupted Reason = "interrupted"
)

// Outcome is how a turn ended.
type Outcome struct {
	Reason Reason `json:"reason"`
	// Text is the model's answer, or its last words if it did not finish.
	Text string `json:"text"`
	// Problem says why the turn is not done, and what to do about it.
	Problem      string      `json:"error,omitempty"`
	Steps        int         `json:"steps"`
	Usage        model.Usage `json:"usage"`
	Files        []string    `json:"files"`
	Conversation string      `json:"conversation,omitempty"`
	Seconds      float64     `json:"seconds"`
}
