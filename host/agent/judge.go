package agent

import (
	"context"
	"fmt"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/repair"
	"example.com/bulkhead/host/tokens"
)

// How much a turn puts up with before it stops honestly.
const (
	maxNudges       = 2 // replies in a row with nothing usable
	maxInvalidSteps = 5 // steps in a row in which no call could run
	maxCheckRetries = 3
)

// patience counts what has gone wrong in a turn.
type patience struct {
	loops                         repair.Watch
	nudges, invalid, failedChecks int
	// calls and slips correct the model's grade.
	calls, slips int
	// warned is set once the person has been warned about the server.
	warned bool
}

// judgeCalls returns a nudge for a model that is going in circles, or stops it.
func (t *turn) judgeCalls(r reply, results []model.Message) (nudge string, err error) {
	t.nudges = 0
	t.invalid++
	for _, problem := range r.Problems {
		if t.calls++; problem != nil {
			t.slips++
		} else {
			t.invalid = 0
		}
	}
	if t.invalid >= maxInvalidSteps {
		return "", &stop{event.Stuck, fmt.Sprintf("the model made no valid call in %d steps; try a smaller task or a stronger model", t.invalid)}
	}
	switch t.loops.Step(r.Message.Calls, results) {
	case repair.Stop:
		return "", &stop{event.Stuck, "the model keeps repeating the same calls; reword the request, or try a stronger model"}
	case repair.Warn:
		t.slips++
		return repair.Warning, nil
	default:
		return "", nil
	}
}

// judgeAnswer returns nothing if a reply without calls ends the turn, and
// otherwise what to tell the model.
func (t *turn) judgeAnswer(ctx context.Context, r reply) (nudge string, err error) {
	var giveUp *stop
	switch {
	case r.babbled:
		nudge = "You were repeating yourself. Make the next tool call, or give a short answer."
		giveUp = &stop{event.Stuck, "the model keeps repeating itself; reword the request, or try a stronger model"}
	case r.cut:
		nudge = "Your reply hit the output limit. Go on from there, briefly; write long files in pieces."
		giveUp = &stop{event.Limit, "the model's replies keep hitting the output limit; raise --max-output or --ctx, or lower --effort"}
	case strings.TrimSpace(r.Message.Text) == "":
		nudge = "Your reply was empty. Make a tool call, or give your answer."
		giveUp = &stop{event.Stuck, "the model keeps sending empty replies; `bulkhead doctor` tests its tool calls"}
	default:
		if t.nudges = 0; t.IsSmall() && t.Gate.MayChange() {
			if reminder := t.remind(r.Message.Text); reminder != "" {
				return t.clean(tokens.Cut(reminder, prompt.ResultLimit(t.Model.Info().Window, 1), t.meter.Text)), nil
			}
		}
		if t.Pending != nil {
			waiting, cancel := t.untilSteered(ctx)
			defer cancel()
			if nudge = t.Pending(waiting); nudge != "" || waiting.Err() != nil {
				return t.clean(nudge), context.Cause(ctx)
			}
		}
		return t.check(ctx)
	}
	t.slips++
	if t.nudges++; t.nudges > maxNudges {
		return "", giveUp
	}
	return nudge, nil
}

// check runs the user's check command if the turn has changed anything, or goes on
// from turns that did and never finished.
func (t *turn) check(ctx context.Context) (nudge string, err error) {
	state := t.Log.State()
	inherited := state.Changed > state.Finished && t.Gate.MayChange()
	if t.Check == "" || len(t.Gate.Changed()) == 0 && !inherited {
		return "", context.Cause(ctx)
	}
	limit := prompt.ResultLimit(t.Model.Info().Window, 1)
	call := event.Call{ID: fmt.Sprintf("check-%d-%d", t.number, t.outcome.Steps), Tool: "check", Subject: t.Mask(t.Check)}
	started := call
	t.Emit(event.Event{Type: event.Calling, Call: &started})
	failure, err := t.Gate.Check(ctx, t.Check, limit*bytesPerToken)
	call.Failed = failure != "" || err != nil
	t.Emit(event.Event{Type: event.Called, Call: &call, Text: failure})
	switch {
	case err != nil:
		return "", &stop{event.CheckFailed, fmt.Sprintf("the check could not run: %v", err)}
	case failure == "":
		return "", nil
	case t.failedChecks == maxCheckRetries:
		return "", &stop{event.CheckFailed, fmt.Sprintf("`%s` still fails after %d tries to fix it", t.Check, t.failedChecks)}
	}
	t.failedChecks++
	return fmt.Sprintf("You are not done: `%s` fails. Fix the cause.\n%s", call.Subject, tokens.Cut(failure, limit, t.meter.Text)), nil
}
