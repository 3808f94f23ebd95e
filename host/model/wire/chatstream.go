package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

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
		b.addDetail(detail)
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
	c.id, c.extra = cmp.Or(c.id, id), cmp.Or(c.extra, piece.Get("extra_content").Raw)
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

// detail is the item of OpenRouter's reasoning_details that is arriving. Its
// pieces are joined, because a signature holds only for the whole text.
type detail struct {
	fields object
	kind   string
	text   []byte
}

func (b *builder) addDetail(piece gjson.Result) {
	kind := piece.Get("type").Str
	key, streamed := strings.CutPrefix(kind, "reasoning.") // The text is under this name.
	if kind != b.detail.kind || b.detail.fields["signature"] != nil {
		b.endDetail()
	}
	if !streamed || key != "text" && key != "summary" {
		b.keep(piece.Raw)
		return
	}
	if b.detail.fields == nil {
		b.detail = detail{fields: object{}, kind: kind}
	}
	b.detail.text = append(b.detail.text, piece.Get(key).Str...)
	for name, value := range piece.ForEach {
		if value.String() != "" {
			b.detail.fields[name.Str] = json.RawMessage(value.Raw)
		}
	}
}

func (b *builder) endDetail() {
	if d := b.detail; d.fields != nil {
		d.fields[strings.TrimPrefix(d.kind, "reasoning.")] = string(d.text)
		item, _ := json.Marshal(d.fields) // Its fields were parsed as JSON.
		b.keep(string(item))
	}
	b.detail = detail{}
}
