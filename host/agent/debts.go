package agent

import (
	"strings"

	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/toolbox"
)

// debts is what a turn has left undone. Small models show the new code, or say that it
// is there, and take that for doing it; and they pass over the errors that follow a write.
type debts struct {
	// owed is set once the person has ordered a change, or the model has failed at one.
	// excused is set once a call has done something, or been denied.
	owed, excused bool
	// broken is what the checks said of the last change. Any change may mend an earlier one.
	broken    []string
	reminders int
}

const maxReminders = 2

func (d *debts) note(tool toolbox.Tool, result gate.Result) {
	if tool.Tool != nil && !tool.GetReadOnly() {
		d.owed = d.owed || result.Failed && tool.Plugin.May("write")
		d.excused = d.excused || !result.Failed
	}
	d.excused = d.excused || result.Denied
	if len(result.Files) > 0 {
		d.broken = result.Broken
	}
}

// remind returns what to tell a model that wants to finish, or nothing if it may. It only
// asks: with tool_choice set to required, llama.cpp lets such a model write prose without end.
func (d *debts) remind(changed bool) (reminder string) {
	switch {
	case d.reminders == maxReminders:
		return ""
	case len(d.broken) > 0:
		reminder = "You are not done: your change left an error.\n" + strings.Join(d.broken, "\n") +
			"\nReply with only the tool call that mends it."
		d.broken = nil
	case d.owed && !d.excused && !changed:
		reminder = "Nothing has changed: text in a reply does not run. Reply with only the tool call that makes the change."
	default:
		return ""
	}
	d.reminders++
	return reminder
}
