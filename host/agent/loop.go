package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/repair"
)

// turn is the state of one run of the loop.
type turn struct {
	*Agent
	*Setup
	number   int
	outcome  event.Outcome
	repairer *repair.Repairer
	// cramped counts the steps in a row that began with a compaction.
	cramped int
	// pieces is the start of an answer that the model has been asked to go on with.
	pieces string
	debts  debts
	patience
}

// stop ends a turn for a reason other than a fault.
type stop struct {
	reason event.Reason
	why    string
}

func (s *stop) Error() string { return s.why }

// Turn works on a request until it is done, or cannot be. Its last event is Ended.
// Whatever the outcome, the conversation is saved and can go on.
func (a *Agent) Turn(ctx context.Context, input Input) event.Outcome {
	began := time.Now()
	input.Text, input.Attached = a.clean(input.Text), a.clean(input.Attached)
	a.Emit(event.Event{Type: event.Started, Text: input.Text})

	t := &turn{Agent: a, outcome: event.Outcome{Conversation: a.Log.ID()}}
	var err error
	if t.number, err = a.Log.Begin(input.Text); err == nil {
		err = t.work(ctx, input)
		t.conclude(ctx, err)
		err = a.Log.End(history.End{Reason: string(t.outcome.Reason), Steps: t.outcome.Steps, Usage: t.outcome.Usage})
	}
	if err != nil {
		t.conclude(ctx, err)
	}
	t.outcome.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	a.Emit(event.Event{Type: event.Ended, Outcome: &t.outcome})
	return t.outcome
}

func (t *turn) work(ctx context.Context, input Input) (err error) {
	if t.Setup, err = t.Prepare(ctx, t.number, input.Text); err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, t.Gate.End())
		t.outcome.Files = t.Gate.Changed()
		if t.Delegated != nil {
			t.outcome.Usage = t.outcome.Usage.Add(t.Delegated())
		}
		t.Judge.Observe(t.calls, t.slips)
	}()
	if err := t.open(input); err != nil {
		return err
	}
	return t.loop(ctx)
}

func (t *turn) loop(ctx context.Context) error {
	for {
		if err := t.beginStep(ctx); err != nil {
			return err
		}
		reply, err := t.ask(ctx)
		if err != nil {
			return err
		}
		var nudge string
		if len(reply.Message.Calls) > 0 {
			var results []model.Message
			if results, err = t.runCalls(ctx, reply); err == nil {
				nudge, err = t.judgeCalls(reply, results)
			}
		} else if nudge, err = t.judgeAnswer(ctx, reply); err == nil && nudge == "" {
			if steered, err := t.joinSteering(); !steered {
				return err
			}
		}
		if err != nil {
			return err
		}
		if nudge != "" {
			if err := t.say(history.Entry{}, nudge); err != nil {
				return err
			}
		}
	}
}

// beginStep counts a step, and adds what happened since the last one.
func (t *turn) beginStep(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	limit := t.MaxSteps
	if limit == 0 {
		limit = prompt.Steps(t.Model.Info().Window)
	}
	if t.outcome.Steps >= limit {
		return &stop{event.Limit, fmt.Sprintf("stopped at the limit of %d steps; go on with --continue, or raise --max-steps", limit)}
	}
	if t.Spend != nil {
		if err := t.Spend(); err != nil {
			return &stop{event.Limit, err.Error()}
		}
	}
	t.outcome.Steps++
	if _, err := t.joinSteering(); err != nil {
		return err
	}
	if changed, text := t.Notes().Since(t.Log.State().Notes); text != "" {
		return t.say(history.Entry{Notes: changed}, text)
	}
	return nil
}

func (t *turn) joinSteering() (bool, error) {
	text := t.clean(strings.Join(t.TakeSteering(), "\n"))
	if text == "" {
		return false, nil
	}
	t.Emit(event.Event{Type: event.Steered, Text: text})
	err := t.say(history.Entry{Said: text}, text)
	return err == nil, err
}

// say appends a user message.
func (t *turn) say(entry history.Entry, text string) error {
	entry.Role, entry.Text = model.User, text
	return t.Log.Append(history.Record{Entry: &entry})
}

func (t *turn) conclude(ctx context.Context, err error) {
	var stopped *stop
	switch {
	case err == nil:
		t.outcome.Reason = event.Done
	case ctx.Err() != nil:
		t.outcome.Reason, t.outcome.Problem = event.Interrupted, "interrupted"
	case errors.As(err, &stopped):
		t.outcome.Reason, t.outcome.Problem = stopped.reason, t.Mask(err.Error())
	default:
		t.outcome.Reason, t.outcome.Problem = event.Failed, t.Mask(err.Error())
	}
}

// clean makes text survive saving unchanged, so that a resumed prompt is the same.
func (a *Agent) clean(text string) string {
	return a.Mask(strings.ToValidUTF8(text, "\uFFFD"))
}

func (a *Agent) notice(format string, args ...any) {
	a.Emit(event.Event{Type: event.Notice, Text: fmt.Sprintf(format, args...)})
}
