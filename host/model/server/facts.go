package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model/wire"
)

// facts is what a server says of one model. A number is zero where it does not say.
type facts struct {
	Server    string `json:"server"`
	Window    int    `json:"window"`
	MaxOutput int    `json:"max_output"`
	Slots     int    `json:"slots"`
	// Blind and NoTools are set only when the server says so.
	Blind   bool `json:"blind"`
	NoTools bool `json:"no_tools"`

	quirks wire.Quirks
	// unloaded means that the window can be read once a request has loaded the model.
	unloaded bool
}

// inspect reads the facts from a survey, and asks on where a server keeps them elsewhere.
func (l *link) inspect(ctx context.Context, s survey, model string) (f facts, err error) {
	switch s.server {
	case LlamaCpp:
		f = fromProps(s.props.Result)
	case ollama:
		f, err = l.inspectOllama(ctx, s, model)
	case lmStudio:
		f = l.inspectLMStudio(ctx, model)
	case liteLLM:
		info := entry(l.ask(ctx, l.under("/model/info"), nil).Get("data"), "model_name", model).Get("model_info")
		f = fromListing(info)
		f.Blind = isFalse(info.Get("supports_vision"))
	default:
		f = fromListing(entry(s.list.Get("data"), "id", model))
	}
	f.Server = s.server
	return f, err
}

func fromProps(props gjson.Result) facts {
	caps := props.Get("chat_template_caps")
	f := facts{
		Window: number(props, "default_generation_settings.n_ctx"), Slots: number(props, "total_slots"),
		Blind:   isFalse(props.Get("modalities.vision")),
		NoTools: isFalse(caps.Get("supports_tools")) || isFalse(caps.Get("supports_tool_calls")),
	}
	f.unloaded = f.Window == 0
	if isFalse(caps.Get("supports_parallel_tool_calls")) {
		f.quirks |= wire.OneCall
	}
	if strings.Contains(props.Get("chat_template").Str, "[TOOL_CALLS]") {
		f.quirks |= mistralQuirks
	}
	return f
}

// fromListing knows the names that hosted services and vLLM use in their lists.
func fromListing(listed gjson.Result) facts {
	return facts{
		Window:    number(listed, "max_model_len", "top_provider.context_length", "max_input_tokens", "context_length", "context_window", "max_context_length"),
		MaxOutput: number(listed, "top_provider.max_completion_tokens", "max_output_tokens", "max_tokens"),
		Blind:     lacks(listed.Get("architecture.input_modalities"), "image"),
		NoTools:   lacks(listed.Get("supported_parameters"), "tools"),
	}
}

const (
	// ollamaDefault is the window that Ollama gives most machines unasked. It is too small for this work.
	ollamaDefault = 4096
	// ollamaWindow takes its place. It costs an 8B model about 2 GiB.
	ollamaWindow = 16384
)

// inspectOllama chooses the window, since each request to Ollama sets it. It
// keeps a loaded model's, because a change loads the model again.
func (l *link) inspectOllama(ctx context.Context, s survey, model string) (facts, error) {
	running := make(chan answer, 1)
	go func() { running <- l.ask(ctx, l.beside("/api/ps"), nil) }()
	question, _ := json.Marshal(map[string]string{"model": model}) // Strings always marshal.
	show := l.ask(ctx, l.beside("/api/show"), question)
	loaded := number(entry((<-running).Get("models"), "name", model, model+":latest"), "context_length")
	if show.status == http.StatusNotFound {
		return facts{}, &ModelError{l.String(), ollama, model, s.models()}
	}
	able := show.Get("capabilities")
	f := facts{Blind: lacks(able, "vision"), NoTools: lacks(able, "tools")}
	if lacks(able, "thinking") {
		f.quirks |= wire.NoEffort
	}
	modelfile := 0
	for line := range strings.Lines(show.Get("parameters").Str) {
		if value, found := strings.CutPrefix(line, "num_ctx "); found {
			modelfile, _ = strconv.Atoi(strings.TrimSpace(value)) // Ollama has checked it.
		}
	}
	if l.api != "" && l.api != wire.Ollama {
		// Its other APIs cannot set the window, and load the model with Ollama's own choice.
		f.Window, f.unloaded = cmp.Or(modelfile, ollamaDefault), modelfile == 0
		return f, nil
	}
	if loaded <= ollamaDefault {
		loaded = 0
	}
	trained := number(show.Result, `model_info.*\.context_length`)
	f.Window = least(trained, cmp.Or(int(l.settings.Ctx), modelfile, loaded, ollamaWindow))
	return f, nil
}

// loadedWindow reads the window of a model that a request has just loaded.
func (l *link) loadedWindow(ctx context.Context, server, model string) int {
	switch server {
	case ollama:
		return number(entry(l.ask(ctx, l.beside("/api/ps"), nil).Get("models"), "name", model, model+":latest"), "context_length")
	case lmStudio:
		return l.inspectLMStudio(ctx, model).Window
	}
	return fromProps(l.askProps(ctx, model).Result).Window
}

func (l *link) inspectLMStudio(ctx context.Context, model string) facts {
	listed := entry(l.ask(ctx, l.beside("/api/v1/models"), nil).Get("models"), "key", model)
	if !listed.Exists() {
		listed = entry(l.ask(ctx, l.beside("/api/v0/models"), nil).Get("data"), "id", model)
	}
	window := number(listed, "loaded_instances.0.config.context_length", "loaded_context_length")
	return facts{
		Window: window, unloaded: window == 0, Slots: number(listed, "loaded_instances.0.config.parallel"),
		Blind: isFalse(listed.Get("capabilities.vision")) || listed.Get("type").Str == "llm" && listed.Get("id").Exists(),
	}
}

// entry finds the item of a list whose key has one of the names.
func entry(list gjson.Result, key string, names ...string) gjson.Result {
	for _, item := range list.Array() {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, item.Get(key).Str) }) {
			return item
		}
	}
	return gjson.Result{}
}

// number returns the first positive number at any of the paths.
func number(from gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := from.Get(path).Int(); n > 0 {
			return int(n)
		}
	}
	return 0
}

func isFalse(value gjson.Result) bool { return value.Type == gjson.False }

// lacks reports whether there is a list, and the word is not in it.
func lacks(list gjson.Result, word string) bool {
	return list.IsArray() && !slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.Str == word })
}

// least returns the smallest of the limits that are set, or zero.
func least(limits ...int) (smallest int) {
	for _, limit := range limits {
		if limit > 0 && (smallest == 0 || limit < smallest) {
			smallest = limit
		}
	}
	return smallest
}
