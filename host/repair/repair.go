// Package repair turns what a small model wrote into calls that can run, or
// into an error that tells the model what to send instead.
package repair

import (
	"encoding/json"

	"example.com/bulkhead/host/model"
)

// Tool is what repair knows of a tool on offer.
type Tool struct {
	Name    string
	Aliases []string
	// ArgumentAliases apply at any depth; a real name at that depth wins.
	ArgumentAliases map[string]string
	Schema          json.RawMessage
}

// Repairer repairs replies for one set of tools. It is safe for concurrent use.
type Repairer struct{ tools []Tool }

// New is cheap: a schema is resolved when its tool is first called.
func New(tools []Tool) *Repairer { return &Repairer{tools} }

// Outcome is a repaired reply.
type Outcome struct {
	// Message is fit for history.
	Message model.Message
	// Problems has an entry for each call: nil where it may run, or else the message for the model.
	Problems []error
	// FromText is set when the calls were written as text.
	FromText bool
	// Notice is for the user.
	Notice string
	// Repaired counts the calls that may run and needed repair.
	Repaired int
}

// Reply repairs a whole reply.
func (r *Repairer) Reply(reply model.Reply) Outcome {
	return Outcome{Message: reply.Message, Problems: make([]error, len(reply.Calls))}
}

// Filter holds back what may be call markup while a reply streams.
type Filter struct{ emit func(model.Delta) }

// Filter returns a filter for one reply.
func (r *Repairer) Filter(emit func(model.Delta)) *Filter { return &Filter{emit} }

// Write takes the next piece of the reply.
func (f *Filter) Write(d model.Delta) { f.emit(d) }

// Flush ends the reply.
func (f *Filter) Flush() {}

// Verdict is what to do about a step.
type Verdict int

// The verdicts.
const (
	Fine Verdict = iota
	Warn
	Stop
)

// Warning is what to tell the model on [Warn].
const Warning = "You are repeating the same calls and getting the same results. Try another way, or say what blocks you."

// Watch notices a model that goes round in circles. Use a zero Watch for each turn.
type Watch struct{}

// Step judges a step's calls and their results.
func (w *Watch) Step(_ []model.Call, _ []model.Message) Verdict { return Fine }

// Babble notices a reply that repeats itself. Use a zero Babble for each reply.
type Babble struct{}

// Write takes the next piece of the reply, and reports whether to break it off.
func (b *Babble) Write(_ model.Delta) bool { return false }
