package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/model"
)

// shape rewrites a conversation into one that the server's chat template takes.
// No step looks further ahead than the results of a call, so a longer
// conversation has the shorter one's shape as its prefix.
func shape(request model.Request, quirks Quirks) model.Request {
	request.Tools = plainTools(request.Tools)
	messages := make([]model.Message, 0, len(request.Messages)+1)
	for _, message := range request.Messages {
		// Most templates and APIs refuse an assistant's turn that holds nothing.
		if message.Role == model.Assistant && len(message.Calls) == 0 && strings.TrimSpace(message.Text) == "" {
			message.Text = "(no answer)"
		}
		messages = append(messages, shapeMessage(message, quirks))
	}
	messages = liftImages(messages)
	if quirks.Has(PromptTools) {
		request.System, request.Tools = describeTools(request.System, request.Tools), nil
		writeCallsAsText(messages)
	}
	if quirks.Has(OneCall) {
		messages = splitCalls(messages)
	}
	if quirks.Has(NoSystem) && request.System != "" {
		messages = slices.Insert(messages, 0, model.Message{Role: model.User, Text: request.System})
		request.System = ""
	}
	if quirks.Has(NoEffort) {
		request.Effort = ""
	}
	request.Messages = alternate(messages, quirks.Has(Alternate))
	return request
}

func shapeMessage(message model.Message, quirks Quirks) model.Message {
	if quirks.Has(NoReasoning) {
		message.Reasoning, message.Replay = "", nil
	}
	if quirks.Has(NoImages) && len(message.Images) > 0 {
		message.Text, message.Images = paragraphs(message.Text, "[An image was left out: this model cannot see images.]"), nil
	}
	message.Calls = slices.Clone(message.Calls)
	for i := range message.Calls {
		call := &message.Calls[i]
		// One broken call in the history would make the server refuse every later request.
		if !strings.HasPrefix(strings.TrimLeft(call.Arguments, blank), "{") || !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		if quirks.Has(ShortIDs) {
			call.ID = shortID(call.ID)
		}
	}
	if quirks.Has(ShortIDs) && message.CallID != "" {
		message.CallID = shortID(message.CallID)
	}
	return message
}

func shortID(id string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:9]
}

// liftImages moves the images of a run of results into a user's message after
// it, which is the only place where every API takes them.
func liftImages(messages []model.Message) []model.Message {
	var images []model.Image
	for i := 0; i < len(messages); i++ {
		if messages[i].Role != model.Result {
			continue
		}
		images, messages[i].Images = append(images, messages[i].Images...), nil
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != model.Result) {
			messages = slices.Insert(messages, i+1, model.Message{Role: model.User, Text: "The images from the results above.", Images: images})
			images = nil
		}
	}
	return messages
}

// splitCalls turns a message with several calls into calls that each have their result next.
func splitCalls(messages []model.Message) []model.Message {
	split := make([]model.Message, 0, len(messages))
	var waiting []model.Call
	for _, message := range messages {
		if len(message.Calls) > 1 {
			message.Calls, waiting = message.Calls[:1], message.Calls[1:]
		} else if i := slices.IndexFunc(waiting, func(call model.Call) bool { return call.ID == message.CallID }); i >= 0 {
			split = append(split, model.Message{Role: model.Assistant, Calls: waiting[i : i+1]})
		}
		split = append(split, message)
	}
	return split
}

// alternate merges neighbouring turns of one speaker and, if strict, lets the
// assistant speak between a result and the user.
func alternate(messages []model.Message, strict bool) []model.Message {
	turns := make([]model.Message, 0, len(messages))
	for _, message := range messages {
		last := &model.Message{}
		if len(turns) > 0 {
			last = &turns[len(turns)-1]
		}
		switch {
		case last.Role == message.Role && message.Role != model.Result && len(last.Calls) == 0:
			message.Text, message.Images = paragraphs(last.Text, message.Text), slices.Concat(last.Images, message.Images)
			*last = message
		case strict && last.Role == model.Result && message.Role == model.User:
			turns = append(turns, model.Message{Role: model.Assistant, Text: "Noted."}, message)
		default:
			turns = append(turns, message)
		}
	}
	return turns
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return cmp.Or(first, second)
	}
	return first + "\n\n" + second
}
