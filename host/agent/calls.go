package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/tokens"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

const interrupted = "The user interrupted this call; it may have done part of its work, or none."

// bytesPerToken is typical of code. A denser result is asked for again, or cut.
const bytesPerToken = 3

// planned is a call with the tool that runs it, or else its result.
type planned struct {
	call   model.Call
	tool   toolbox.Tool
	shown  event.Call
	result gate.Result
	done   chan struct{}
}

// runCalls runs a reply's calls and saves their results in order. Neighbours that
// cannot disturb each other run side by side. Every call gets a result, even after
// an interrupt.
func (t *turn) runCalls(ctx context.Context, r reply) (results []model.Message, err error) {
	plans := make([]*planned, len(r.Message.Calls))
	for i, call := range r.Message.Calls {
		plans[i] = t.plan(call, r.Problems[i])
	}
	limit := prompt.ResultLimit(t.Model.Info().Window, len(plans))
	var seen []history.Seen
	for len(plans) > 0 && err == nil {
		batch := plans[:together(plans)]
		plans = plans[len(batch):]
		for _, p := range batch {
			shown := p.shown
			t.Emit(event.Event{Type: event.Calling, Call: &shown})
			go t.run(ctx, p, limit)
		}
		for _, p := range batch {
			<-p.done
			t.debts.note(t.named(p.shown.Tool), p.result)
			entry := t.report(p)
			results, seen = append(results, entry.Message), append(seen, p.result.Seen...)
			err = errors.Join(err, t.Log.Append(history.Record{Entry: entry}))
		}
	}
	// Only now: the model wrote this reply without having seen any of it.
	return results, errors.Join(err, t.noteSeen(seen), context.Cause(ctx))
}

// together counts the calls at the start that may run at once.
func together(plans []*planned) int {
	first := plans[0].tool
	n := 1
	for n < len(plans) && (first.GetReadOnly() && plans[n].tool.GetReadOnly() || first.GetConcurrent() && plans[n].tool.GetConcurrent()) {
		n++
	}
	return n
}

func (t *turn) plan(call model.Call, problem error) *planned {
	p := &planned{call: call, done: make(chan struct{})}
	target := call
	if problem == nil && call.Name == prompt.Loader.Name {
		target, p.result.Text, problem = t.load(call)
	}
	p.shown = event.Call{ID: call.ID, Tool: target.Name, Arguments: json.RawMessage(target.Arguments)}
	if problem != nil {
		p.result = gate.Result{Text: problem.Error(), Failed: true}
	} else if p.tool = t.named(target.Name); p.tool.Tool != nil {
		p.shown.Plugin, p.shown.ReadOnly = p.tool.Plugin.Name, p.tool.GetReadOnly()
		p.shown.Subject = p.tool.SubjectOf(target.Arguments)
	}
	return p
}

// named returns the tool of that name, or a zero Tool.
func (t *turn) named(name string) toolbox.Tool {
	if i := slices.IndexFunc(t.Tools, func(tool toolbox.Tool) bool { return tool.GetName() == name }); i >= 0 {
		return t.Tools[i]
	}
	return toolbox.Tool{}
}

// run makes one call and fits its result to limit tokens.
func (t *turn) run(ctx context.Context, p *planned, limit int) {
	defer close(p.done)
	info := t.Model.Info()
	budget := &protocol.Budget{Window: uint32(info.Window), Bytes: uint32(limit * bytesPerToken), Vision: info.Vision}
	switch {
	case p.tool.Tool == nil:
	case ctx.Err() != nil:
		p.result = gate.Result{Text: "Not run: the user interrupted the turn.", Failed: true}
	default:
		p.result = t.Gate.Call(ctx, p.tool, p.shown, budget)
		// A tool cuts its own result better than the host can.
		if size := t.meter.Text(p.result.Text); size > limit && p.result.Repeatable && len(p.result.Text) <= int(budget.GetBytes()) {
			budget.Bytes = uint32(len(p.result.Text) * limit / size * 9 / 10)
			p.result = t.Gate.Call(ctx, p.tool, p.shown, budget)
		}
		if ctx.Err() != nil && p.result.Failed {
			p.result.Text = interrupted
		}
	}
	if cut := tokens.Cut(p.result.Text, limit, t.meter.Text); cut != p.result.Text {
		p.result.Text, p.result.Seen = cut, nil
	}
	if !info.Vision && len(p.result.Images) > 0 {
		p.result.Text, p.result.Images = p.result.Text+"\n[Images left out: this model cannot see.]", nil
	}
}

// report emits a call's end and returns its entry.
func (t *turn) report(p *planned) *history.Entry {
	r, shown := p.result, p.shown
	if strings.TrimSpace(r.Text) == "" {
		r.Text = "(no output)"
	}
	shown.Failed, shown.Pin = r.Failed, r.Pin
	t.Emit(event.Event{Type: event.Called, Call: &shown, Text: r.Text})

	entry := &history.Entry{
		Message: model.Message{Role: model.Result, CallID: p.call.ID, Tool: p.call.Name, Text: r.Text, Failed: r.Failed, Images: r.Images},
		Label:   terminal.Line(shown.Tool+" "+shown.Subject, 70),
		Pin:     r.Pin,
		Files:   r.Files,
		Echo:    r.Echo,
	}
	if r.Failed {
		entry.Label, entry.Pin = entry.Label+" (failed)", ""
	}
	if guidance := p.tool.GetGuidance(); guidance != "" {
		guidance = tokens.Cut(guidance, t.Model.Info().Window/16, tokens.Text)
		if changed, text := (prompt.Notes{"tool " + shown.Tool: guidance}).Since(t.Log.State().Notes); text != "" {
			entry.Notes, entry.Text = changed, fmt.Sprintf("%s\n\n%s", entry.Text, text)
		}
	}
	return entry
}

func failure(call model.Call, why string) *history.Entry {
	return &history.Entry{Message: model.Message{Role: model.Result, CallID: call.ID, Tool: call.Name, Text: why, Failed: true}}
}
