package acp

import (
	"crypto/rand"
	"slices"

	wire "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/event"
)

// maxLocations keeps a command that changes a whole tree from flooding the editor.
const maxLocations = 100

// cardKey names a running call or, without one, a worker.
type cardKey struct{ worker, call string }

// card is what the editor shows of a call.
type card struct {
	id        wire.ToolCallId
	title     string
	kind      wire.ToolKind
	input     any
	locations []wire.ToolCallLocation
	diffs     []wire.ToolCallContent
	// While it is asking, a plugin's progress must not replace what is to be approved.
	asking bool
}

// newID is needed because the IDs that models give to calls repeat.
func newID() wire.ToolCallId { return wire.ToolCallId(rand.Text()[:12]) }

// describe tells a call's kind and place from the customary names of arguments, so it
// works for any plugin's tools.
func (t *thread) describe(worker string, call *event.Call) *card {
	c := &card{id: newID(), title: title(byWorker(worker, call.Tool+" "+call.Subject)), kind: wire.ToolKindOther}
	if !gjson.ValidBytes(call.Arguments) {
		return c
	}
	c.input = call.Arguments
	has := func(name string) bool { return gjson.GetBytes(call.Arguments, name).Exists() }
	for _, name := range []string{"file_path", "path"} {
		c.locate(t.absolute(gjson.GetBytes(call.Arguments, name).Str), t.cwd)
	}
	switch {
	case has("command"):
		c.kind = wire.ToolKindExecute
	case has("url"):
		c.kind = wire.ToolKindFetch
	case call.ReadOnly && (has("pattern") || has("query")):
		c.kind = wire.ToolKindSearch
	case len(c.locations) > 0 && call.ReadOnly:
		c.kind = wire.ToolKindRead
	case len(c.locations) > 0:
		c.kind = wire.ToolKindEdit
	}
	return c
}

func (c *card) locate(path, workspace string) {
	known := slices.ContainsFunc(c.locations, func(l wire.ToolCallLocation) bool { return l.Path == path })
	if !known && path != workspace && len(c.locations) < maxLocations {
		c.locations = append(c.locations, wire.ToolCallLocation{Path: path})
	}
}

// running is the whole card as an update. Its content replaces what was there.
func (c *card) running(more ...wire.ToolCallContent) wire.SessionUpdate {
	return wire.UpdateToolCall(c.id, wire.WithUpdateTitle(c.title), wire.WithUpdateKind(c.kind), wire.WithUpdateLocations(c.locations),
		wire.WithUpdateStatus(wire.ToolCallStatusInProgress), wire.WithUpdateContent(slices.Concat(c.diffs, more)))
}

func (t *thread) show(key cardKey, c *card) {
	t.cards[key], t.midText = c, false
	t.update(wire.StartToolCall(c.id, c.title, wire.WithStartKind(c.kind), wire.WithStartLocations(c.locations),
		wire.WithStartStatus(wire.ToolCallStatusInProgress), wire.WithStartRawInput(c.input)))
}

// draftCall shows a call as soon as it has a name, since a slow model takes minutes to write a file.
func (t *thread) draftCall(tool string) {
	id := newID()
	t.drafts, t.midText = append(t.drafts, id), false
	t.update(wire.StartToolCall(id, title(tool), wire.WithStartStatus(wire.ToolCallStatusPending)))
}

func (t *thread) dropDrafts() {
	for _, id := range t.drafts {
		t.update(wire.UpdateToolCall(id, wire.WithUpdateStatus(wire.ToolCallStatusFailed)))
	}
	t.drafts = nil
}

func (t *thread) startCall(worker string, call *event.Call) {
	key, c := cardKey{worker, call.ID}, t.describe(worker, call)
	if worker != "" || len(t.drafts) == 0 {
		t.show(key, c)
		return
	}
	t.cards[key], c.id, t.drafts = c, t.drafts[0], t.drafts[1:]
	update := c.running()
	wire.WithUpdateRawInput(c.input)(update.ToolCallUpdate)
	t.update(update)
}

func (t *thread) advanceCall(e event.Event) {
	key := cardKey{e.Worker, e.Call.ID}
	c := t.cards[key]
	switch {
	case c == nil:
	case e.Type == event.Progress:
		if !c.asking {
			t.update(c.running(code(e.Text)))
		}
	case e.Type == event.Changed:
		for _, file := range e.Files {
			c.locate(t.absolute(file.Path), t.cwd)
		}
		if c.diffs = append(c.diffs, t.diffs(e.Text)...); c.kind == wire.ToolKindOther && e.Text != "" {
			c.kind = wire.ToolKindEdit
		}
	default:
		t.finish(key, e.Call.Failed, e.Text)
		if e.Call.Pin != "" && e.Worker == "" && !e.Call.Failed {
			t.showPlan(e.Call.Pin, e.Text)
		}
	}
}

func (t *thread) finish(key cardKey, failed bool, result string) {
	var content []wire.ToolCallContent
	if result != "" {
		content = append(content, code(result))
	}
	update, status := t.cards[key].running(content...), wire.ToolCallStatusCompleted
	if delete(t.cards, key); failed {
		status = wire.ToolCallStatusFailed
	}
	update.ToolCallUpdate.Status = wire.PatchSet(status)
	t.update(update)
}
