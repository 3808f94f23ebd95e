package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

// BytesPerToken is how the server counts: a request's size divided by this.
const BytesPerToken = 4

// Request is a chat request as the server received it.
type Request struct {
	// Number counts requests from 1.
	Number int
	Header http.Header
	Body   string
	// Tokens is the prompt's size as the server reports it.
	Tokens int
	// Rejected is set when the request did not fit the window, and so took no reply from the script.
	Rejected bool

	Model    string
	System   string
	Tools    []model.Tool
	Messages []model.Message
}

// Last returns the newest message.
func (r Request) Last() model.Message {
	if len(r.Messages) == 0 {
		return model.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Extends reports whether r begins, byte for byte, with the tools and messages of earlier.
func (r Request) Extends(earlier Request) bool {
	messages := gjson.Get(earlier.Body, "messages")
	return strings.HasPrefix(r.Body, earlier.Body[:messages.Index+len(messages.Raw)-len(`"}]`)])
}

func decode(header http.Header, body string) Request {
	request := Request{Header: header, Body: body, Tokens: len(body) / BytesPerToken, Model: gjson.Get(body, "model").Str}
	for _, tool := range gjson.Get(body, "tools.#.function").Array() {
		request.Tools = append(request.Tools, model.Tool{
			Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: json.RawMessage(tool.Get("parameters").Raw),
		})
	}
	toolOf := map[string]string{}
	for _, entry := range gjson.Get(body, "messages").Array() {
		message := decodeMessage(entry)
		for _, call := range message.Calls {
			toolOf[call.ID] = call.Name
		}
		message.Tool = toolOf[message.CallID]
		if message.Role == "system" {
			request.System += message.Text
		} else {
			request.Messages = append(request.Messages, message)
		}
	}
	return request
}

func decodeMessage(entry gjson.Result) model.Message {
	content := entry.Get("content")
	message := model.Message{
		Role: model.Role(entry.Get("role").Str), Text: content.Str,
		Reasoning: entry.Get("reasoning_content").Str, CallID: entry.Get("tool_call_id").Str,
	}
	for _, part := range content.Array() {
		message.Text += part.Get("text").Str
		if kind, encoded, ok := strings.Cut(part.Get("image_url.url").Str, ";base64,"); ok {
			data, _ := base64.StdEncoding.DecodeString(encoded) // A test sees bad data as a mismatch.
			message.Images = append(message.Images, model.Image{MediaType: strings.TrimPrefix(kind, "data:"), Data: data})
		}
	}
	for _, call := range entry.Get("tool_calls").Array() {
		message.Calls = append(message.Calls, model.Call{
			ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str,
		})
	}
	return message
}
