package session

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair"
	"example.com/bulkhead/host/toolbox"
)

// Try calls one tool of a described plugin as a model would, through the gate. Its
// changes can be undone, and it leaves no conversation behind.
func (s *Session) Try(ctx context.Context, plugin *toolbox.Plugin, name, arguments string) (_ gate.Result, err error) {
	dir, err := os.MkdirTemp("", "bulkhead-try")
	if err != nil {
		return gate.Result{}, err
	}
	defer os.RemoveAll(dir)
	log, request := history.Store{Dir: dir}.New(history.Header{}), "plugin test "+plugin.Name+" "+name
	number, err := log.Begin(request)
	if err != nil {
		return gate.Result{}, err
	}
	readOnly := func() bool { return s.Mode().ReadOnly() }
	turn := s.gate.Begin(gate.Scope{Conversation: log.ID(), Turn: number, Request: request, Log: log, Emit: s.options.Emit, ReadOnly: readOnly})
	defer func() { err = errors.Join(err, turn.End(), log.End(history.End{})) }()

	found := s.discover(ctx, []*toolbox.Plugin{plugin}, turn)
	tool, call, err := fit(append(toolbox.Tools(plugin), found.tools...), model.Call{Name: name, Arguments: arguments})
	if err != nil {
		return gate.Result{}, errors.Join(append(found.problems, err)...)
	}
	shown := event.Call{
		ID: call.ID, Tool: call.Name, Plugin: plugin.Name, Arguments: json.RawMessage(call.Arguments),
		ReadOnly: tool.GetReadOnly(), Subject: tool.SubjectOf(call.Arguments),
	}
	return turn.Call(ctx, tool, shown, toolbox.TrialBudget()), context.Cause(ctx)
}

// fit repairs and checks a call, and returns it with its tool.
func fit(tools []toolbox.Tool, call model.Call) (toolbox.Tool, model.Call, error) {
	repaired := repair.New(toolbox.Repairable(tools)).Reply(model.Reply{Message: model.Message{Calls: []model.Call{call}}})
	if err := repaired.Problems[0]; err != nil {
		return toolbox.Tool{}, call, err
	}
	call = repaired.Message.Calls[0]
	return tools[slices.IndexFunc(tools, func(t toolbox.Tool) bool { return t.GetName() == call.Name })], call, nil
}
