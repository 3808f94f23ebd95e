package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

type responsesRequest struct {
	Model        string          `json:"model"`
	Tools        []responsesTool `json:"tools,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Input        []any           `json:"input"`

	Stream bool `json:"stream"`
	// Store is always false: the conversation is kept on the user's machine only.
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitempty"`
	MaxOutput int      `json:"max_output_tokens,omitempty"`
	Reasoning object   `json:"reasoning,omitempty"`
}

type responsesTool struct {
	Type string `json:"type"`
	model.Tool
	// Strict is always false, since it would make every argument required.
	Strict bool `json:"strict"`
}

type responsesItem struct {
	Type      string     `json:"type"`
	Role      model.Role `json:"role,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    any        `json:"output,omitempty"`
	Content   []any      `json:"content,omitempty"`
}

type responsesText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func responsesBody(request model.Request, options Options) any {
	body := responsesRequest{Model: options.Model, Instructions: request.System, Stream: true, MaxOutput: options.MaxOutput}
	if !options.Quirks.Has(NoReasoning) {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if request.Effort != "" {
		body.Reasoning = object{"effort": request.Effort}
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", Tool: tool})
	}
	for _, message := range request.Messages {
		body.Input = append(body.Input, responsesItems(message)...)
	}
	return body
}

func responsesItems(message model.Message) (items []any) {
	if message.Role == model.Result {
		return []any{responsesItem{Type: "function_call_output", CallID: message.CallID, Output: message.Text}}
	}
	for _, reasoning := range replayOf(message, Responses).Items {
		items = append(items, reasoning)
	}
	var content []any
	for _, image := range message.Images {
		content = append(content, object{"type": "input_image", "image_url": dataURL(image)})
	}
	if message.Role == model.User {
		content = append(content, responsesText{"input_text", message.Text})
	} else if message.Text != "" {
		content = append(content, responsesText{"output_text", message.Text})
	}
	if len(content) > 0 {
		items = append(items, responsesItem{Type: "message", Role: message.Role, Content: content})
	}
	for _, call := range message.Calls {
		items = append(items, responsesItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return items
}

func responsesEvent(b *builder, event gjson.Result) error {
	delta, item, response := event.Get("delta").Str, event.Get("item"), event.Get("response")
	switch kind := event.Get("type").Str; kind {
	case "response.output_item.added":
		if item.Get("type").Str == "function_call" {
			b.beginCall(event.Get("output_index").Int(), item.Get("call_id").Str, item.Get("name").Str)
		}
	case "response.output_text.delta", "response.refusal.delta":
		b.addText(delta)
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		b.addReasoning(delta)
	case "response.function_call_arguments.delta":
		b.addArguments(b.open[event.Get("output_index").Int()], delta)
	case "response.output_item.done":
		b.endItem(item)
	case "response.completed", "response.incomplete":
		if response.Get("incomplete_details.reason").Str == "content_filter" {
			return errFiltered()
		}
		b.finished, b.cut = true, kind == "response.incomplete"
		b.count(response.Get("usage"), "input_tokens", "input_tokens_details.cached_tokens", "output_tokens")
	case "response.failed", "error":
		return NewFailure(0, cmp.Or(response.Get("error").Raw, event.Raw))
	}
	return nil
}

// endItem takes a whole item, which is all that some servers send.
func (b *builder) endItem(item gjson.Result) {
	switch item.Get("type").Str {
	case "reasoning":
		// An item that is only an ID refers to what the server was told not to store.
		if item.Get("encrypted_content").Str != "" || item.Get("content.0").Exists() {
			b.keep(item.Raw)
		}
	case "message":
		if b.text.Len() == b.itemText {
			for _, text := range item.Get("content.#.text").Array() {
				b.addText(text.Str)
			}
		}
		b.beginItem()
	case "function_call":
		id, arguments := item.Get("call_id").Str, argumentText(item.Get("arguments"))
		i := slices.IndexFunc(b.calls, func(c *call) bool { return c.id == id && !c.whole })
		if i < 0 {
			i = len(b.calls)
			b.beginCall(-1, id, item.Get("name").Str)
		}
		c := b.calls[i]
		c.whole = true
		if rest, extends := strings.CutPrefix(arguments, c.arguments.String()); extends {
			b.addArguments(c, rest)
		}
	}
}
