package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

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
		for _, call := range message.Calls {
			entry.Calls = append(entry.Calls, chatCall{call.ID, "function", function{call.Name, call.Arguments}})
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

func chatEvent(b *builder, event gjson.Result) error {
	if usage := event.Get("usage"); usage.IsObject() {
		b.count(usage, "prompt_tokens", "prompt_tokens_details.cached_tokens", "completion_tokens")
		b.usage.Cached = cmp.Or(b.usage.Cached, int(event.Get("timings.cache_n").Int()))
	}
	choice := event.Get("choices.0")
	delta := choice.Get("delta")
	if !delta.IsObject() {
		delta = choice.Get("message") // From a server that does not stream.
	}
	b.addChatDelta(delta)
	switch finish := choice.Get("finish_reason").Str; finish {
	case "":
	case "error", "abort":
		return NewFailure(0, cmp.Or(choice.Get("error").Raw, "the server abandoned the reply"))
	case "content_filter":
		return errFiltered()
	default:
		b.finished, b.cut = true, b.cut || finish == "length" || finish == "model_length"
	}
	return nil
}

func (b *builder) addChatDelta(delta gjson.Result) {
	if text := delta.Get("reasoning_content").Str; text != "" {
		b.addReasoning(text)
	} else if text := delta.Get("reasoning").Str; text != "" {
		b.replay.Field = "reasoning"
		b.addReasoning(text)
	}
	for _, detail := range delta.Get("reasoning_details").Array() {
		b.keep(detail.Raw)
	}
	content := delta.Get("content")
	if content.IsArray() {
		for _, part := range content.Array() {
			b.addReasoning(part.Get("thinking.0.text").Str)
			b.addContent(part.Get("text").Str)
		}
	}
	b.addContent(content.Str + delta.Get("refusal").Str)
	for _, piece := range delta.Get("tool_calls").Array() {
		b.addCallPiece(piece)
	}
}

// addCallPiece works out which call a piece belongs to. Servers leave out the
// ID or the index, give every call index 0, or repeat the name in every piece.
func (b *builder) addCallPiece(piece gjson.Result) {
	id, name := piece.Get("id").Str, piece.Get("function.name").Str
	arguments := argumentText(piece.Get("function.arguments"))
	index := piece.Get("index").Int()
	c := b.open[index]
	if piece.Get("index").Type != gjson.Number && len(b.calls) > 0 {
		c = b.calls[len(b.calls)-1]
	}
	if c == nil || c.endedBy(id, name, arguments) {
		c = b.beginCall(index, id, name)
	} else if c.name == "" {
		c.name = name
		b.send(model.Delta{Tool: name})
	}
	c.id = cmp.Or(c.id, id)
	b.addArguments(c, arguments)
}

// endedBy reports whether a piece is the start of the next call. A piece with
// no name never is, whatever its ID: some servers make one up for every piece.
func (c *call) endedBy(id, name, arguments string) bool {
	sofar := c.arguments.String()
	switch {
	case name == "" || c.name == "":
		return false
	case name != c.name:
		return true
	case id != "" && c.id != "" && id != c.id:
		return true
	case id != "" && id == c.id && (arguments == "" || arguments == sofar || sofar == "{}"):
		return false
	}
	return strings.HasSuffix(strings.TrimRight(sofar, blank), "}") && json.Valid([]byte(sofar))
}
