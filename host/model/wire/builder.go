package wire

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

// builder gathers a reply from its pieces.
type builder struct {
	api  string
	emit func(model.Delta)

	text, reasoning strings.Builder
	tags            thinkTags
	calls           []*call
	// open maps a stream's index to the call that its pieces belong to.
	open   map[int64]*call
	replay replay
	detail detail
	// signature belongs to the thinking that is arriving.
	signature strings.Builder
	// itemText and itemReasoning are where the server's current block or item began.
	itemText, itemReasoning int

	finished, cut bool
	usage         model.Usage
	began         time.Time
}

type call struct {
	id, name, extra string
	arguments       strings.Builder
	// whole is set once the server has said that the call is complete.
	whole bool
}

// replay is the content of [model.Message.Replay].
type replay struct {
	// API wrote the items, and no other can read them.
	API string `json:"api"`
	// Field is the name under which reasoning came, unless that is reasoning_content.
	Field string            `json:"field,omitempty"`
	Items []json.RawMessage `json:"items,omitempty"`
	// Extras belong to the calls at those positions.
	Extras map[int]json.RawMessage `json:"extras,omitempty"`
}

// replayOf returns what the named API left in a message.
func replayOf(message model.Message, api string) replay {
	var kept replay
	if len(message.Replay) == 0 || json.Unmarshal(message.Replay, &kept) != nil || kept.API != api {
		return replay{}
	}
	return kept
}

func (b *builder) send(delta model.Delta) {
	if delta == (model.Delta{}) {
		return
	}
	if b.began.IsZero() {
		b.began = time.Now()
	}
	b.usage.Writing = time.Since(b.began)
	b.emit(delta)
}

func (b *builder) addText(text string) {
	b.text.WriteString(text)
	b.send(model.Delta{Text: text})
}

func (b *builder) addReasoning(text string) {
	b.reasoning.WriteString(text)
	b.send(model.Delta{Reasoning: text})
}

// beginItem marks the start of one of the blocks that a reply is made of.
func (b *builder) beginItem() {
	b.itemText, b.itemReasoning = b.text.Len(), b.reasoning.Len()
	b.signature.Reset()
}

// keep stores an item that the server wants back unchanged.
func (b *builder) keep(item string) {
	b.replay.Items = append(b.replay.Items, json.RawMessage(item))
}

func (b *builder) beginCall(index int64, id, name string) *call {
	c := &call{id: id, name: name}
	if b.open == nil {
		b.open = map[int64]*call{}
	}
	b.calls, b.open[index] = append(b.calls, c), c
	b.send(model.Delta{Tool: name})
	return c
}

func (b *builder) addArguments(c *call, text string) {
	if c != nil {
		c.arguments.WriteString(text)
		b.send(model.Delta{Arguments: text})
	}
}

// argumentText accepts arguments both as a string of JSON and as JSON.
func argumentText(arguments gjson.Result) string {
	if arguments.Type == gjson.JSON {
		return arguments.Raw
	}
	return arguments.Str
}

func (b *builder) reply() model.Reply {
	b.endContent()
	b.endDetail()
	b.replay.Extras = map[int]json.RawMessage{}
	message := model.Message{Role: model.Assistant, Text: b.text.String(), Reasoning: b.reasoning.String()}
	if message.Reasoning == "" && b.api != Anthropic && b.api != Responses {
		message.Reasoning, message.Text = splitUnopened(message.Text)
	}
	for i, c := range b.calls {
		// A bare name that follows a call of that name is a server's echo.
		echo := i > 0 && c.id == "" && c.name == b.calls[i-1].name
		if c.arguments.Len() > 0 || c.name != "" && !echo {
			if c.extra != "" {
				b.replay.Extras[len(message.Calls)] = json.RawMessage(c.extra)
			}
			message.Calls = append(message.Calls, model.Call{ID: c.id, Name: c.name, Arguments: undouble(c.arguments.String())})
		}
	}
	if b.replay.Field != "" || len(b.replay.Items)+len(b.replay.Extras) > 0 {
		b.replay.API = b.api
		message.Replay, _ = json.Marshal(b.replay) // Its items were parsed as JSON.
	}
	return model.Reply{Message: message, Cut: b.cut, Usage: b.usage}
}

// undouble mends arguments that a server sent twice, or began with a placeholder {}.
func undouble(arguments string) string {
	decoder := json.NewDecoder(strings.NewReader(arguments))
	var first, second json.RawMessage
	if decoder.Decode(&first) != nil || decoder.Decode(&second) != nil || strings.TrimSpace(arguments[decoder.InputOffset():]) != "" {
		return arguments
	}
	switch {
	case string(first) == "{}":
		return string(second)
	case string(second) == "{}" || gjson.GetBytes(first, "@ugly").Raw == gjson.GetBytes(second, "@ugly").Raw:
		return string(first)
	}
	return arguments
}

// count reads the token counts at the given paths.
func (b *builder) count(usage gjson.Result, input, cached, output string) {
	b.usage.Input, b.usage.Cached, b.usage.Output = int(usage.Get(input).Int()), int(usage.Get(cached).Int()), int(usage.Get(output).Int())
}
