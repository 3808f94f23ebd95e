// Package wire encodes requests and decodes reply streams for each model API.
// It does no I/O of its own.
//
// The makers' SDKs are not used. What local servers really send is outside
// their types (arguments as an object, calls without an index, reasoning under
// several names), four of them would be linked into a binary that is started
// for every command, and the order of a request's bytes matters here.
package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

// API is one protocol for talking to a model.
type API struct {
	// Name is the value of the api setting.
	Name string
	// Path follows the server's base URL; for Ollama, that URL without /v1.
	Path string

	body  func(model.Request, Options) any
	event func(*builder, gjson.Result) error
}

// The names of the APIs.
const (
	OpenAI    = "openai"
	Ollama    = "ollama"
	Anthropic = "anthropic"
	Responses = "responses"
)

// Named returns the API with that name.
func Named(name string) (API, bool) {
	switch name {
	case OpenAI:
		return API{name, "/chat/completions", chatBody, chatEvent}, true
	case Ollama:
		return API{name, "/api/chat", ollamaBody, ollamaEvent}, true
	case Anthropic:
		return API{name, "/messages", anthropicBody, anthropicEvent}, true
	case Responses:
		return API{name, "/responses", responsesBody, responsesEvent}, true
	}
	return API{}, false
}

// Options is what a request needs beside the conversation.
type Options struct {
	Model string
	// MaxOutput caps the reply; zero leaves it to the server.
	MaxOutput int
	// Window is for servers that take it from each request.
	Window int
	Quirks Quirks
}

// Quirks is a set of ways in which a server or its chat template departs from the plain API.
type Quirks uint32

// The quirks.
const (
	// PromptTools describes the tools in the system text, and writes calls and results as text.
	PromptTools Quirks = 1 << iota
	// Alternate puts an assistant turn between a result and a user's message.
	Alternate
	// ShortIDs makes every call ID nine letters and digits.
	ShortIDs
	// OneCall gives each call a message of its own.
	OneCall
	// NoSystem moves the system text into the first user's message.
	NoSystem
	// NoImages leaves a note in place of each image.
	NoImages
	// NoReasoning sends no earlier reasoning back.
	NoReasoning
	// NoEffort drops the reasoning effort.
	NoEffort
	// NoUsage does not ask for token counts.
	NoUsage
	// CompletionTokens names the output cap max_completion_tokens.
	CompletionTokens
	// BothReasoningFields sends reasoning back as both reasoning and reasoning_content.
	BothReasoningFields
	// PreserveThinking asks the template to keep the reasoning of earlier turns.
	PreserveThinking
	// ThinkingBudget gives Anthropic a number of tokens in place of an effort.
	ThinkingBudget
	// Router adds what OpenRouter needs in order to cache a prompt and never shorten it.
	Router
)

// Has reports whether all of the given quirks are in the set.
func (q Quirks) Has(quirks Quirks) bool { return q&quirks == quirks }

// Encode returns the body of a streaming request. Whatever varies from step to
// step comes after the messages.
func (a API) Encode(request model.Request, options Options) ([]byte, error) {
	size := len(request.System) + 8<<10
	for _, message := range request.Messages {
		size += len(message.Text)*9/8 + 256
	}
	body := bytes.NewBuffer(make([]byte, 0, size))
	encoder := json.NewEncoder(body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(a.body(shape(request, options.Quirks), options))
	return body.Bytes(), err
}

// Decode reads a reply and passes its pieces to emit. With an error it still
// returns what had arrived. An error that the server reported is a [*Failure].
func (a API) Decode(body io.Reader, emit func(model.Delta)) (model.Reply, error) {
	b := &builder{api: a.Name, emit: emit}
	err := readEvents(body, func(event gjson.Result) error {
		if detail := event.Get("error"); detail.IsObject() || detail.Str != "" {
			return NewFailure(0, event.Raw)
		}
		return a.event(b, event)
	})
	if _, reported := err.(*Failure); b.finished && !reported { //nolint:errorlint // Nothing wraps it on the way here.
		err = nil // Only the token counts can be missing.
	} else if err == nil {
		err = ErrUnfinished
	}
	return b.reply(), err
}

type object = map[string]any

func dataURL(image model.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
