package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"example.com/bulkhead/host/model"
)

// Reply is one scripted answer.
type Reply struct {
	Text      string
	Reasoning string
	// Calls get IDs where they have none.
	Calls []model.Call
	// Cut ends the reply as the output limit does.
	Cut bool

	// Status, when set, answers with that HTTP error and Text as its message.
	// The client sends a request again after 408, 429 and 5xx, but not after 400.
	Status int
	// RetryAfter is the error's Retry-After header. Empty means "0", so that tests do not wait.
	RetryAfter string
	// Break drops the connection before the reply is finished. The client then tries again.
	Break bool
	// Hang sends the reply's pieces and then nothing more, until the client goes away.
	Hang bool
}

// Say is a reply in words.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply with one tool call. A string is sent as it is, so that a test
// can send broken JSON; any other value is marshalled.
func Call(name string, args any) Reply {
	text, isText := args.(string)
	switch {
	case args == nil:
		text = "{}"
	case !isText:
		text = marshal(args)
	}
	return Reply{Calls: []model.Call{{Name: name, Arguments: text}}}
}

// Calls joins replies made by [Call] and [Say] into one.
func Calls(parts ...Reply) Reply {
	var joined Reply
	for _, part := range parts {
		joined.Text += part.Text
		joined.Calls = append(joined.Calls, part.Calls...)
	}
	return joined
}

type object = map[string]any

// stream writes the reply to a request as server-sent events.
func (r Reply) stream(w http.ResponseWriter, request Request, gone <-chan struct{}) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) { fmt.Fprintf(w, "data: %s\n\n", marshal(chunk)) }
	for _, delta := range r.deltas(request.Number) {
		send(object{"choices": []object{{"delta": delta}}})
	}
	if r.Break || r.Hang {
		_ = http.NewResponseController(w).Flush() // A client that has left needs no reply.
		if r.Hang {
			<-gone
		}
		panic(http.ErrAbortHandler)
	}
	finish, size := "stop", len(r.Text)+len(r.Reasoning)
	for _, call := range r.Calls {
		finish, size = "tool_calls", size+len(call.Arguments)
	}
	if r.Cut {
		finish = "length"
	}
	send(object{"choices": []object{{"delta": object{}, "finish_reason": finish}}})
	send(object{"choices": []object{}, "usage": object{"prompt_tokens": request.Tokens, "completion_tokens": 1 + size/BytesPerToken}})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (r Reply) deltas(number int) []object {
	deltas := []object{{"role": "assistant", "reasoning_content": r.Reasoning}, {"content": r.Text}}
	for i, call := range r.Calls {
		if call.ID == "" {
			call.ID = fmt.Sprintf("call_%d_%d", number, i)
		}
		deltas = append(deltas,
			object{"tool_calls": []object{{"index": i, "id": call.ID, "function": object{"name": call.Name}}}},
			object{"tool_calls": []object{{"index": i, "function": object{"arguments": call.Arguments}}}})
	}
	return deltas
}

func marshal(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
