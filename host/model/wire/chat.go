package wire

import (
	"encoding/json"
	"strings"

	"example.com/bulkhead/host/model"
)

// chatRequest is OpenAI's Chat Completions request, with other servers' additions.
type chatRequest struct {
	Model    string        `json:"model"`
	Tools    []chatTool    `json:"tools,omitempty"`
	Messages []chatMessage `json:"messages"`

	Stream              bool     `json:"stream"`
	StreamOptions       object   `json:"stream_options,omitempty"`
	MaxTokens           int      `json:"max_tokens,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	Effort              string   `json:"reasoning_effort,omitempty"`
	Template            object   `json:"chat_template_kwargs,omitempty"`
	Reasoning           object   `json:"reasoning,omitempty"`
	Plugins             []object `json:"plugins,omitempty"`
	CacheControl        object   `json:"cache_control,omitempty"`
}

type chatTool struct {
	Type     string     `json:"type"`
	Function model.Tool `json:"function"`
}

type chatMessage struct {
	Role             model.Role        `json:"role"`
	CallID           string            `json:"tool_call_id,omitempty"`
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []chatCall        `json:"tool_calls,omitempty"`
	// Content comes last, so that a message that grows keeps its earlier bytes.
	Content any `json:"content"`
}

type chatCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	// Extra carries Gemini's signature of the reasoning behind a call.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

func chatBody(request model.Request, options Options) any {
	quirks := options.Quirks
	body := chatRequest{
		Model: options.Model, Tools: chatTools(request.Tools), Messages: chatMessages(request, quirks),
		Stream: true, MaxTokens: options.MaxOutput, Effort: request.Effort,
	}
	if !quirks.Has(NoUsage) {
		body.StreamOptions = object{"include_usage": true}
	}
	if quirks.Has(CompletionTokens) {
		body.MaxTokens, body.MaxCompletionTokens = 0, options.MaxOutput
	}
	if quirks.Has(PreserveThinking) {
		body.Template = object{"preserve_thinking": true, "clear_thinking": false}
		if request.Effort != "" {
			body.Template["enable_thinking"] = request.Effort != noEffort
		}
	}
	if quirks.Has(Router) {
		body.Plugins = []object{{"id": "context-compression", "enabled": false}}
		if request.Effort != "" {
			body.Effort, body.Reasoning = "", object{"effort": request.Effort}
		}
		if strings.HasPrefix(options.Model, "anthropic/") {
			body.CacheControl = object{"type": "ephemeral"}
		}
	}
	return body
}

// noEffort is the effort that turns reasoning off.
const noEffort = "none"

func chatTools(tools []model.Tool) []chatTool {
	encoded := make([]chatTool, len(tools))
	for i, tool := range tools {
		encoded[i] = chatTool{"function", tool}
	}
	return encoded
}

func chatMessages(request model.Request, quirks Quirks) []chatMessage {
	encoded := make([]chatMessage, 0, len(request.Messages)+1)
	if request.System != "" {
		encoded = append(encoded, chatMessage{Role: "system", Content: request.System})
	}
	for _, message := range request.Messages {
		kept := replayOf(message, OpenAI)
		entry := chatMessage{Role: message.Role, CallID: message.CallID, ReasoningDetails: kept.Items, Content: chatContent(message)}
		if kept.Field == "" || quirks.Has(BothReasoningFields) {
			entry.ReasoningContent = message.Reasoning
		}
		if kept.Field != "" || quirks.Has(BothReasoningFields) {
			entry.Reasoning = message.Reasoning
		}
		for i, call := range message.Calls {
			entry.Calls = append(entry.Calls, chatCall{call.ID, "function", function{call.Name, call.Arguments}, kept.Extras[i]})
		}
		encoded = append(encoded, entry)
	}
	return encoded
}

func chatContent(message model.Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	var parts []object
	for _, image := range message.Images {
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": dataURL(image)}})
	}
	if message.Text != "" {
		parts = append(parts, object{"type": "text", "text": message.Text})
	}
	return parts
}
