package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
)

// Share is one of the things that fill the window.
type Share struct {
	// Name is system, tools, user, assistant or tool (results).
	Name   string
	Tokens int
}

// Shares estimates what fills the window. Call it between turns.
func (a *Agent) Shares(setup *Setup) []Share {
	state := a.Log.State()
	prefix := setup.Prefix(state.Prefix)
	shares := []Share{{"system", a.meter.Text(prefix.System)}, {"tools", a.meter.Fixed("", prefix.Tools)}}
	for _, role := range []model.Role{model.User, model.Assistant, model.Result} {
		own := slices.DeleteFunc(slices.Clone(state.Messages), func(m model.Message) bool { return m.Role != role })
		shares = append(shares, Share{string(role), a.meter.Messages(own...)})
	}
	return shares
}

const summaryRequest = "Summarise this conversation for yourself in under 200 words: decisions, findings, and what is left to do. Call no tool."

// Compact shortens the conversation between turns. With summarise, the model first
// writes a summary to keep; if that fails, nothing changes.
func (a *Agent) Compact(ctx context.Context, setup *Setup, summarise bool) error {
	state, window := a.Log.State(), setup.Model.Info().Window
	if len(state.Messages) == 0 {
		return errors.New("there is nothing to compact yet")
	}
	var summary string
	if summarise {
		// The request extends the last one, so the server reads only its end.
		request := model.Request{System: state.Prefix.System, Tools: state.Prefix.Tools, Messages: slices.Clone(state.Messages)}
		for _, call := range state.Unanswered() {
			request.Messages = append(request.Messages, failure(call, interrupted).Message)
		}
		request.Messages = append(request.Messages, model.Message{Role: model.User, Text: summaryRequest})
		request.Room = prompt.Room(window, a.meter.Prompt(request))
		got, err := setup.Model.Stream(ctx, request, func(model.Delta) {})
		if summary = a.clean(strings.TrimSpace(got.Text)); err == nil && summary == "" {
			err = errors.New("the reply was empty")
		}
		if err != nil {
			return fmt.Errorf("the model wrote no summary, so the conversation is unchanged: %w", err)
		}
		state.Summary = summary
	}
	messages, err := prompt.Compact(state, 0, prompt.Limit(window)-a.prefixSize(state.Prefix), &a.meter)
	if err != nil {
		return err
	}
	a.meter.Reset()
	return a.Log.Compact(history.Compaction{Messages: messages, Summary: summary})
}

// Warm has the server read the prompt so far while the person types. It changes
// nothing in the agent, but must end before a turn begins.
func (a *Agent) Warm(ctx context.Context, setup *Setup) error {
	state := a.Log.State()
	if len(state.Unanswered()) > 0 {
		return nil
	}
	prefix := setup.Prefix(state.Prefix)
	// Templates demand a user message, and servers at least one token of output.
	messages := append(slices.Clone(state.Messages), model.Message{Role: model.User, Text: "."})
	request := model.Request{System: prefix.System, Tools: prefix.Tools, Messages: messages, Room: 1, Effort: setup.Effort}
	_, err := setup.Model.Stream(ctx, request, func(model.Delta) {})
	return err
}
