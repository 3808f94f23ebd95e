package wire

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

type ollamaRequest struct {
	Model    string          `json:"model"`
	Tools    []chatTool      `json:"tools,omitempty"`
	Messages []ollamaMessage `json:"messages"`

	Options object `json:"options"`
	Think   any    `json:"think,omitempty"`
	// Unless both are sent as false, Ollama drops what does not fit and says nothing.
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
}

type ollamaMessage struct {
	Role     model.Role `json:"role"`
	CallID   string     `json:"tool_call_id,omitempty"`
	Tool     string     `json:"tool_name,omitempty"`
	Thinking string     `json:"thinking,omitempty"`
	Images   [][]byte   `json:"images,omitempty"`
	Calls    []chatCall `json:"tool_calls,omitempty"`
	Content  string     `json:"content"`
}

func ollamaBody(request model.Request, options Options) any {
	body := ollamaRequest{Model: options.Model, Tools: chatTools(request.Tools), Options: object{"num_ctx": options.Window}}
	if options.MaxOutput > 0 {
		body.Options["num_predict"] = options.MaxOutput
	}
	// Only gpt-oss has levels, and it cannot stop reasoning.
	switch levels := strings.Contains(options.Model, "gpt-oss"); {
	case request.Effort == "":
	case levels:
		body.Think = level(request.Effort)
	default:
		body.Think = request.Effort != noEffort
	}
	if request.System != "" {
		body.Messages = append(body.Messages, ollamaMessage{Role: "system", Content: request.System})
	}
	for _, message := range request.Messages {
		entry := ollamaMessage{Role: message.Role, CallID: message.CallID, Tool: message.Tool, Thinking: message.Reasoning, Content: message.Text}
		for _, image := range message.Images {
			entry.Images = append(entry.Images, image.Data)
		}
		for _, call := range message.Calls {
			entry.Calls = append(entry.Calls, chatCall{call.ID, "function", function{call.Name, json.RawMessage(call.Arguments)}, nil})
		}
		body.Messages = append(body.Messages, entry)
	}
	return body
}

// level is the nearest of the three efforts that every API with levels knows.
func level(effort string) string {
	switch effort {
	case noEffort, "minimal", "low":
		return "low"
	case "medium":
		return effort
	}
	return "high"
}

func ollamaEvent(b *builder, event gjson.Result) error {
	message := event.Get("message")
	b.addReasoning(message.Get("thinking").Str)
	b.addContent(message.Get("content").Str)
	for _, whole := range message.Get("tool_calls").Array() {
		c := b.beginCall(0, whole.Get("id").Str, whole.Get("function.name").Str)
		b.addArguments(c, argumentText(whole.Get("function.arguments")))
	}
	if event.Get("done").Bool() {
		b.finished, b.cut = true, event.Get("done_reason").Str == "length"
		b.count(event, "prompt_eval_count", "prompt_eval_cached_count", "eval_count")
	}
	return nil
}
