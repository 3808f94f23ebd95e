package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/repair"
	"example.com/bulkhead/host/tokens"
)

// maxOverflows is how often one step may be rejected as too long. Each time the
// history is given less room.
const maxOverflows = 3

// maxCramped is how many steps in a row may need a compaction before the person is told.
const maxCramped = 3

// reply is the model's reply, repaired and saved.
type reply struct {
	repair.Outcome
	// cut is set when the output limit ended it, babbled when it repeated itself.
	cut, babbled bool
}

var errBabble = errors.New("the reply repeats itself")

// ask gets the model's next reply, making room in the window as needed.
func (t *turn) ask(ctx context.Context) (reply, error) {
	if window := t.Model.Info().Window; t.meter.Prompt(t.request()) > prompt.Limit(window) {
		if err := t.compact(prompt.Limit(window)); err != nil {
			return reply{}, err
		}
		if t.cramped++; t.cramped == maxCramped {
			t.notice("The window of %d tokens fills at every step, so the model keeps reading the prompt afresh and forgets what it saw. Use --bundle minimal, or a larger window.", window)
		}
	} else if t.cramped < maxCramped {
		t.cramped = 0
	}
	for overflows := 0; ; overflows++ {
		request := t.request()
		got, err := t.stream(ctx, request)
		var overflow *model.OverflowError
		if !errors.As(err, &overflow) {
			return t.accept(request, got, err)
		}
		if overflows == maxOverflows {
			return reply{}, &stop{event.Limit, err.Error() + "; give the model a larger window, and say so with --ctx"}
		}
		if err := t.recoverFrom(overflow, request, overflows); err != nil {
			return reply{}, err
		}
	}
}

func (t *turn) request() model.Request {
	state := t.Log.State()
	return model.Request{System: state.Prefix.System, Tools: state.Prefix.Tools, Messages: state.Messages, Effort: t.Effort}
}

// stream sends one request and passes the reply on as events.
func (t *turn) stream(ctx context.Context, request model.Request) (model.Reply, error) {
	gauge := &event.Context{Used: t.meter.Prompt(request), Window: t.Model.Info().Window}
	request.Room = prompt.Room(gauge.Window, gauge.Used)
	t.Emit(event.Event{Type: event.Requested, Step: t.outcome.Steps, Context: gauge})

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	filter := t.repairer.Filter(t.emitDelta)
	defer filter.Flush()
	var babble repair.Babble
	got, err := t.Model.Stream(ctx, request, func(d model.Delta) {
		if filter.Write(d); babble.Write(d) {
			cancel(errBabble)
		}
	})
	if err != nil && errors.Is(context.Cause(ctx), errBabble) {
		err = errBabble
	}
	return got, err
}

func (t *turn) emitDelta(d model.Delta) {
	switch {
	case d.Retry != "":
		t.Emit(event.Event{Type: event.Retrying, Text: t.Mask(d.Retry)})
	case d.Text != "":
		t.Emit(event.Event{Type: event.Text, Text: d.Text})
	case d.Reasoning != "":
		t.Emit(event.Event{Type: event.Reasoning, Text: d.Reasoning})
	case d.Tool != "":
		t.Emit(event.Event{Type: event.Drafting, Call: &event.Call{Tool: d.Tool}})
	case d.Arguments != "":
		t.Emit(event.Event{Type: event.Drafting, Text: d.Arguments})
	}
}

// accept repairs and saves a reply. Of one that broke off it keeps only the text.
func (t *turn) accept(request model.Request, got model.Reply, failure error) (reply, error) {
	t.meter.Observe(request, got.Usage.Input)
	t.outcome.Usage = t.outcome.Usage.Add(got.Usage)
	got.Cut = got.Cut || failure != nil
	r := reply{Outcome: t.repairer.Reply(got), cut: got.Cut, babbled: errors.Is(failure, errBabble)}
	if failure != nil {
		r.Message, r.Problems = model.Message{Text: r.Message.Text}, nil
	}
	if r.babbled {
		r.Message.Text, failure = tokens.Cut(r.Message.Text, 100, t.meter.Text), nil
	}
	if t.warnOnce(got.Warning); !t.Model.Info().PromptedTools {
		t.warnOnce(r.Notice)
	}
	r.Message.Role, r.Message.Text = model.Assistant, strings.ToValidUTF8(r.Message.Text, "\uFFFD")
	if t.noteAnswer(r); strings.TrimSpace(r.Message.Text) == "" && len(r.Message.Calls) == 0 {
		// Several servers reject an empty assistant message in later requests.
		return r, failure
	}
	if err := t.Log.Append(history.Record{Entry: &history.Entry{Message: r.Message}}); err != nil || failure != nil {
		return r, errors.Join(failure, err)
	}
	gauge := &event.Context{Used: t.meter.Prompt(t.request()), Window: t.Model.Info().Window}
	t.Emit(event.Event{Type: event.Replied, Text: r.Message.Text, Usage: &got.Usage, Context: gauge})
	return r, nil
}

// noteAnswer makes a reply the turn's answer so far, after any pieces of it that
// the output limit cut off.
func (t *turn) noteAnswer(r reply) {
	whole := t.pieces + r.Message.Text
	if strings.TrimSpace(r.Message.Text) != "" {
		t.outcome.Text = strings.TrimSpace(whole)
	}
	if len(r.Message.Calls) > 0 || r.babbled || !r.cut && whole != t.pieces {
		whole = ""
	}
	t.pieces = whole
}

// warnOnce passes on the turn's first warning about the server; later ones repeat it.
func (t *turn) warnOnce(warning string) {
	if warning != "" && !t.warned {
		t.warned = true
		t.notice("%s", warning)
	}
}

// recoverFrom learns from a rejected request and makes room for the next try.
func (t *turn) recoverFrom(overflow *model.OverflowError, rejected model.Request, earlier int) error {
	t.meter.Observe(rejected, overflow.Prompt)
	limit := min(prompt.Limit(t.Model.Info().Window), t.meter.Prompt(rejected)*4/5)
	for range earlier {
		limit = limit * 2 / 3
	}
	t.Emit(event.Event{Type: event.Retrying, Text: "the prompt did not fit the window"})
	// The server may have named a smaller window, which needs a smaller prefix.
	old := t.Log.State().Prefix
	prefix := t.Prefix(old)
	if prefix.Window < old.Window {
		prefix.Assumed = cmp.Or(old.Assumed, old.Window)
	}
	if err := t.adopt(prefix); err != nil {
		return err
	}
	return t.compact(limit)
}

// compact shortens the history so that the prompt is well under limit tokens.
func (t *turn) compact(limit int) error {
	state, window := t.Log.State(), t.Model.Info().Window
	messages, err := prompt.Compact(state, t.number, limit-t.prefixSize(state.Prefix), &t.meter)
	if err != nil {
		return &stop{event.Limit, fmt.Sprintf("%v (%d tokens); shorten the request, use --bundle minimal, or give the model a larger window (--ctx)", err, window)}
	}
	if err := t.Log.Append(history.Record{Compaction: &history.Compaction{Messages: messages}}); err != nil {
		return err
	}
	t.meter.Reset()
	t.Emit(event.Event{Type: event.Compacted, Context: &event.Context{Used: t.meter.Prompt(t.request()), Window: window}})
	return nil
}
