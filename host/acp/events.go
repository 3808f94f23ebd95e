package acp

import (
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/event"
)

// Print implements chat.Screen.
func (t *thread) Print(e event.Event) {
	t.showing.Lock()
	defer t.showing.Unlock()
	if e.Worker == "" && (e.Type == event.Text || e.Type == event.Reasoning) {
		t.gather(e)
		return
	}
	t.flush()
	switch e.Type {
	case event.Calling:
		t.startCall(e.Worker, e.Call)
	case event.Progress, event.Changed, event.Called:
		t.advanceCall(e)
	case event.Notice:
		t.remark(byWorker(e.Worker, e.Text))
	default:
		if e.Worker == "" {
			t.printOwn(e)
		} else {
			t.printWorker(e)
		}
	}
}

// printOwn shows the agent that the person talks to.
func (t *thread) printOwn(e event.Event) {
	switch e.Type {
	case event.Text:
		t.update(wire.UpdateAgentMessageText(e.Text))
		t.midText = true
	case event.Reasoning:
		t.update(wire.UpdateAgentThoughtText(e.Text))
	case event.Drafting:
		if e.Call != nil {
			t.draftCall(e.Call.Tool)
		}
	case event.Requested:
		t.dropDrafts()
		t.endParagraph()
	case event.Retrying:
		// The protocol cannot take back what was streamed.
		t.dropDrafts()
		t.remark("Trying again: " + e.Text)
	case event.Compacted:
		t.remark("Compacted the conversation.")
	case event.Ended:
		t.dropDrafts()
		t.outcome = *e.Outcome
	default:
	}
	if e.Context != nil {
		t.update(wire.SessionUpdate{UsageUpdate: &wire.SessionUsageUpdate{Used: int64(e.Context.Used), Size: int64(e.Context.Window)}})
	}
}

// printWorker shows a worker's turn as a call, which ends with its summary.
func (t *thread) printWorker(e event.Event) {
	key := cardKey{worker: e.Worker}
	switch c := t.cards[key]; {
	case e.Type == event.Started:
		t.show(key, &card{id: newID(), title: title("Worker " + e.Worker + ": " + e.Text), kind: wire.ToolKindThink})
	case e.Type == event.Ended && c != nil:
		t.finish(key, e.Outcome.Reason != event.Done, strings.TrimSpace(e.Outcome.Text+"\n"+e.Outcome.Problem))
	}
}

func byWorker(worker, text string) string {
	if worker == "" {
		return text
	}
	return "[" + worker + "] " + text
}

// remark shows Bulkhead's own words as a quotation, apart from the model's.
func (t *thread) remark(text string) {
	if !t.known {
		t.held = append(t.held, text)
	} else if text != "" {
		t.paragraph("> " + strings.ReplaceAll(literal(text), "\n", "\n> "))
	}
}

func (t *thread) paragraph(markdown string) {
	t.endParagraph()
	t.update(wire.UpdateAgentMessageText(markdown + "\n\n"))
}

// endParagraph keeps two texts apart, since editors join neighbouring chunks.
func (t *thread) endParagraph() {
	if t.midText {
		t.update(wire.UpdateAgentMessageText("\n\n"))
	}
	t.midText = false
}

// showPlan shows a pinned result as the plan if it is a task list, or replaces one.
func (t *thread) showPlan(pin, text string) {
	statuses := map[string]wire.PlanEntryStatus{
		"[ ]": wire.PlanEntryStatusPending, "[>]": wire.PlanEntryStatusInProgress, "[x]": wire.PlanEntryStatusCompleted,
	}
	var entries []wire.PlanEntry
	for line := range strings.Lines(text) {
		mark := line[:min(len(line), len("[ ]"))]
		if status, marked := statuses[mark]; marked {
			entries = append(entries, wire.PlanEntry{Content: strings.TrimSpace(line[len(mark):]), Status: status, Priority: wire.PlanEntryPriorityMedium})
		}
	}
	if len(entries) > 0 || pin == t.planPin {
		t.planPin = pin
		t.update(wire.UpdatePlan(entries...))
	}
}
