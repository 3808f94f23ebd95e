package acp

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
)

// replay shows a saved conversation, with what compaction took out of the window.
func (t *thread) replay() error {
	transcript, err := t.chat.Log().Transcript()
	t.showing.Lock()
	defer t.showing.Unlock()
	arguments := map[string]string{}
	for _, record := range transcript {
		switch e := record.Entry; {
		case e.Role == model.Result:
			t.replayCall(e, arguments[e.CallID])
		case e.Role == model.Assistant:
			t.replayReply(e)
			for _, call := range e.Calls {
				arguments[call.ID] = call.Arguments
			}
		case e.Said != "":
			t.midText = false
			t.update(wire.UpdateUserMessageText(e.Said))
			for _, image := range e.Images {
				t.update(wire.UpdateUserMessage(wire.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
			}
		}
	}
	t.endParagraph()
	return err
}

func (t *thread) replayReply(e *history.Entry) {
	t.endParagraph()
	if e.Reasoning != "" {
		t.printOwn(event.Event{Type: event.Reasoning, Text: e.Reasoning})
	}
	if e.Text != "" {
		t.printOwn(event.Event{Type: event.Text, Text: e.Text})
	}
}

// replayCall has the files that a call changed, but no diff: none is saved.
func (t *thread) replayCall(e *history.Entry, arguments string) {
	call := &event.Call{
		ID: e.CallID, Tool: e.Tool, Subject: strings.TrimSpace(strings.TrimPrefix(e.Label, e.Tool)), Arguments: json.RawMessage(arguments),
		ReadOnly: len(e.Files) == 0, Failed: e.Failed, Pin: e.Pin,
	}
	t.startCall("", call)
	changed := event.Event{Type: event.Changed, Call: call}
	for _, path := range e.Files {
		changed.Files = append(changed.Files, event.File{Path: path})
	}
	t.advanceCall(changed)
	t.advanceCall(event.Event{Type: event.Called, Call: call, Text: e.Text})
}
