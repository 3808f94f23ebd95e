package wire

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

type anthropicRequest struct {
	Model    string             `json:"model"`
	Tools    []anthropicTool    `json:"tools,omitempty"`
	System   string             `json:"system,omitempty"`
	Messages []anthropicMessage `json:"messages"`

	Stream    bool `json:"stream"`
	MaxTokens int  `json:"max_tokens"`
	// CacheControl at the top marks the last block, so no earlier byte has to change.
	CacheControl object `json:"cache_control"`
	Thinking     object `json:"thinking,omitempty"`
	OutputConfig object `json:"output_config,omitempty"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type anthropicMessage struct {
	Role    model.Role `json:"role"`
	Content []any      `json:"content"`
}

type anthropicBlock struct {
	Type    string          `json:"type"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Failed  bool            `json:"is_error,omitempty"`
	Source  object          `json:"source,omitempty"`
	Content string          `json:"content,omitempty"`
	Text    string          `json:"text,omitempty"`
}

// leastThinking is the smallest budget that Anthropic takes.
const leastThinking = 1024

func anthropicBody(request model.Request, options Options) any {
	body := anthropicRequest{
		Model: options.Model, System: request.System,
		Stream: true, MaxTokens: options.MaxOutput, CacheControl: object{"type": "ephemeral"},
	}
	switch effort := level(request.Effort); {
	case request.Effort == "" || request.Effort == noEffort:
	case !options.Quirks.Has(ThinkingBudget):
		if effort == "high" {
			effort = request.Effort // It has the levels above that too.
		}
		body.Thinking, body.OutputConfig = object{"type": "adaptive"}, object{"effort": effort}
	case options.MaxOutput >= 2*leastThinking:
		budget := map[string]int{"low": 2, "medium": 8, "high": 16}[effort] * leastThinking
		body.Thinking = object{"type": "enabled", "budget_tokens": min(budget, options.MaxOutput/2)}
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, anthropicTool(tool))
	}
	for _, message := range request.Messages {
		role := model.User
		if message.Role == model.Assistant {
			role = model.Assistant
		}
		if n := len(body.Messages); n == 0 || body.Messages[n-1].Role != role {
			body.Messages = append(body.Messages, anthropicMessage{Role: role})
		}
		turn := &body.Messages[len(body.Messages)-1]
		turn.Content = append(turn.Content, anthropicBlocks(message)...)
	}
	return body
}

func anthropicBlocks(message model.Message) (blocks []any) {
	if message.Role == model.Result {
		return []any{anthropicBlock{Type: "tool_result", CallID: anthropicID(message.CallID), Failed: message.Failed, Content: message.Text}}
	}
	for _, thinking := range replayOf(message, Anthropic).Items {
		blocks = append(blocks, thinking)
	}
	for _, image := range message.Images {
		blocks = append(blocks, anthropicBlock{Type: "image", Source: object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	if strings.TrimSpace(message.Text) != "" {
		blocks = append(blocks, anthropicBlock{Type: "text", Text: message.Text})
	}
	for _, call := range message.Calls {
		blocks = append(blocks, anthropicBlock{Type: "tool_use", ID: anthropicID(call.ID), Name: call.Name, Input: json.RawMessage(call.Arguments)})
	}
	return blocks
}

// anthropicID replaces an ID that another server made up and Anthropic would refuse.
func anthropicID(id string) string {
	if strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
		return shortID(id)
	}
	return id
}

func anthropicEvent(b *builder, event gjson.Result) error {
	index := event.Get("index").Int()
	switch event.Get("type").Str {
	case "message_start":
		b.countAnthropic(event.Get("message.usage"))
	case "content_block_start":
		b.beginItem()
		switch block := event.Get("content_block"); block.Get("type").Str {
		case "tool_use":
			b.beginCall(index, block.Get("id").Str, block.Get("name").Str)
		case "redacted_thinking":
			b.keep(block.Raw)
		}
	case "content_block_delta":
		delta := event.Get("delta")
		b.addText(delta.Get("text").Str)
		b.addReasoning(delta.Get("thinking").Str)
		b.addArguments(b.open[index], delta.Get("partial_json").Str)
		b.signature.WriteString(delta.Get("signature").Str)
	case "content_block_stop":
		if b.signature.Len() > 0 {
			block, err := json.Marshal(object{"type": "thinking", "thinking": b.reasoning.String()[b.itemReasoning:], "signature": b.signature.String()})
			b.keep(string(block))
			return err
		}
	case "message_delta":
		b.countAnthropic(event.Get("usage"))
		stop := event.Get("delta.stop_reason").Str
		if stop == "refusal" {
			return errFiltered()
		}
		b.finished, b.cut = stop != "", stop == "max_tokens" || stop == "model_context_window_exceeded"
	}
	return nil
}

// countAnthropic takes running totals, in which the input is split three ways and may be left out.
func (b *builder) countAnthropic(usage gjson.Result) {
	cached := int(usage.Get("cache_read_input_tokens").Int())
	input := cached + int(usage.Get("input_tokens").Int()+usage.Get("cache_creation_input_tokens").Int())
	b.usage.Input, b.usage.Cached = max(b.usage.Input, input), max(b.usage.Cached, cached)
	b.usage.Output = max(b.usage.Output, int(usage.Get("output_tokens").Int()))
}
