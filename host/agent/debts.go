package agent

import (
	"strings"

	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/intent"
	"example.com/bulkhead/host/toolbox"
)

// debts is what a turn has left undone. Small models show the new code, or say that it
// is there, and take that for doing it; and they pass over the errors that follow a write.
type debts struct {
	// tried is set once the model has failed at a change.
	// excused is set once a call has done something, or been denied.
	tried, excused bool
	// broken is what the checks said of the last change. Any change may mend an earlier one.
	broken    []string
	reminders int
}

const maxReminders = 2

func (d *debts) note(tool toolbox.Tool, result gate.Result) {
	if tool.Tool != nil && !tool.GetReadOnly() {
		d.tried = d.tried || result.Failed && tool.Plugin.May("write")
		d.excused = d.excused || !result.Failed
	}
	d.excused = d.excused || result.Denied
	if len(result.Files) > 0 {
		d.broken = result.Broken
	}
}

// remind returns what to tell a model that wants to finish, or nothing if it may. It only
// asks: with tool_choice set to required, llama.cpp lets such a model write prose without end.
func (t *turn) remind(answer string) (reminder string) {
	d := &t.debts
	switch {
	case d.reminders == maxReminders:
		return ""
	case len(d.broken) > 0:
		t.notice("The model's change left an error; asking it to mend that.")
		reminder = "You are not done: your change left an error.\n" + strings.Join(d.broken, "\n") +
			"\nUnless that was asked for, reply with only the tool call that mends it."
		d.broken = nil
	case !d.excused && len(t.Gate.Changed()) == 0 && (d.tried || intent.TellsOfChange(answer)) && t.wasOrdered():
		t.notice("No file has changed; asking the model to make the change.")
		reminder = "Nothing has changed: text in a reply does not run. Reply with only the tool call that makes the change."
	default:
		return ""
	}
	d.reminders++
	return reminder
}

// wasOrdered reports whether the person's last words order a change that none of their words hold back.
func (t *turn) wasOrdered() bool {
	said := t.said()
	return len(said) > 0 && intent.OrdersChange(said[len(said)-1]) && !intent.BarsChanges(said...)
}
