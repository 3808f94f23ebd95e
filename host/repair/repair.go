// Package repair turns what a small model wrote into calls that can run, or
// into an error that tells the model what to send instead.
package repair

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair/markup"
	"example.com/bulkhead/host/repair/shape"
	"example.com/bulkhead/host/repair/syntax"
)

// Tool is what repair knows of a tool on offer.
type Tool struct {
	Name    string
	Aliases []string
	// ArgumentAliases apply at any depth; a real name at that depth wins.
	ArgumentAliases map[string]string
	Schema          json.RawMessage
	// ReadOnly lets a call run although its last value has no closing tag, since
	// no harm is done if the value was in fact cut short.
	ReadOnly bool
}

// Repairer repairs replies for one set of tools. It is safe for concurrent use.
type Repairer struct {
	names              []string
	tools              map[string]*tool
	spellings, aliases syntax.Names
}

type tool struct {
	Tool
	schema func() *shape.Schema
}

// New is cheap: a schema is resolved when its tool is first called.
func New(tools []Tool) *Repairer {
	r := &Repairer{tools: map[string]*tool{}, spellings: syntax.Names{}, aliases: syntax.Names{}}
	for _, t := range tools {
		r.names = append(r.names, t.Name)
		r.tools[t.Name] = &tool{t, sync.OnceValue(func() *shape.Schema { return shape.New(t.Schema, t.ArgumentAliases) })}
		r.spellings.Add(t.Name, t.Name)
		for _, alias := range t.Aliases {
			r.aliases.Add(alias, t.Name)
		}
	}
	return r
}

// Outcome is a repaired reply.
type Outcome struct {
	// Message is fit for history: it has no call markup, and every call has a
	// unique ID, a name that servers accept and a JSON object as its arguments.
	Message model.Message
	// Problems has an entry for each call: nil where it may run, or else the message for the model.
	Problems []error
	// FromText is set when calls were written as text.
	FromText bool
	// Notice is for the user. It comes with every reply that it applies to, and
	// means nothing where the prompt asked for calls as text.
	Notice string
	// Repaired counts the calls that may run and needed repair.
	Repaired int
}

const parserNotice = "The server passed on the model's markup as text, so its tool-call parser looks misconfigured. " +
	"Bulkhead reads the markup itself; to mend the server, check its chat template " +
	"(llama.cpp: --jinja; vLLM: --tool-call-parser)."

var errMixed = errors.New("not run: this call was written as text beside other calls; send it again if you need it")

// Reply repairs a whole reply.
func (r *Repairer) Reply(reply model.Reply) Outcome {
	out := Outcome{Message: reply.Message}
	out.Message.Calls = nil
	ids := map[string]bool{"": true}
	for i, call := range reply.Calls {
		// Some servers close the JSON of a call that the limit cut, so it only looks whole.
		fixed, problem := r.parsed(call, reply.Cut && i == len(reply.Calls)-1)
		if ids[fixed.ID] {
			fixed.ID = newID()
		}
		ids[fixed.ID] = true
		out.add(fixed, problem, fixed.Name != call.Name || fixed.Arguments != call.Arguments)
	}
	if written := r.fromText(reply, &out); len(written) > 0 {
		r.addWritten(&out, written, reply.Cut)
	}
	if onlyResult(out.Message.Text) {
		out.Message.Text = ""
	}
	return out
}

// onlyResult reports that the model has written a tool's result and nothing else.
// That is no answer, and in the history it would pass for a real one.
func onlyResult(text string) bool {
	rest, opened := strings.CutPrefix(strings.TrimSpace(text), "<tool_response>")
	return opened && strings.HasSuffix(rest, "</tool_response>")
}

// addWritten adds the calls found in text. Beside calls that the server parsed
// they are either echoes of those, or have no known place in the order.
func (r *Repairer) addWritten(out *Outcome, calls []markup.Call, cut bool) {
	parsed := map[string]bool{}
	for _, call := range out.Message.Calls {
		parsed[canonical(call)] = true
	}
	for _, call := range calls {
		fixed, problem := r.written(call, cut)
		if len(parsed) > 0 {
			if parsed[canonical(fixed)] {
				continue
			}
			problem = errMixed
		}
		fixed.ID, out.FromText = newID(), true
		out.add(fixed, problem, true)
		if call.Tagged && call.Err == nil {
			out.Notice = parserNotice
		}
	}
}

func (o *Outcome) add(call model.Call, problem error, changed bool) {
	o.Message.Calls = append(o.Message.Calls, call)
	o.Problems = append(o.Problems, problem)
	if problem == nil && changed {
		o.Repaired++
	}
}

// fromText takes the markup out of the outcome's text and returns its calls.
func (r *Repairer) fromText(reply model.Reply, out *Outcome) []markup.Call {
	text := r.scan(reply.Text)
	if text.Prose.Len() != len(reply.Text) {
		out.Message.Text = strings.TrimSpace(text.Prose.String())
		out.Message.Reasoning += strings.TrimSpace(text.Reasoning.String())
	}
	if text.Reasoning.Len() > 0 {
		out.Notice = parserNotice
	}
	if len(text.Calls) > 0 || len(reply.Calls) > 0 || reply.Cut || strings.TrimSpace(out.Message.Text) != "" {
		return text.Calls
	}
	// With nothing else in the reply, calls that end the reasoning were meant.
	// Earlier ones were only considered.
	reasoning := r.scan(out.Message.Reasoning)
	end := len(strings.TrimRight(reasoning.Prose.String(), " \t\r\n"))
	return slices.DeleteFunc(reasoning.Calls, func(c markup.Call) bool { return c.At < end })
}

func (r *Repairer) scanner() *markup.Scanner {
	return &markup.Scanner{Known: func(name string) bool { return r.find(name) != nil }}
}

func (r *Repairer) scan(text string) *markup.Scanner {
	s := r.scanner()
	s.Write(text)
	s.Close()
	return s
}

// newID has nine letters and digits, which is all that Mistral's template takes.
func newID() string { return rand.Text()[:9] }
