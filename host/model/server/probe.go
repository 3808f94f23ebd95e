package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model/wire"
)

// The servers that are recognised.
const (
	LlamaCpp   = "llama.cpp"
	ollama     = "Ollama"
	lmStudio   = "LM Studio"
	vLLM       = "vLLM"
	liteLLM    = "LiteLLM"
	openAI     = "OpenAI"
	azure      = "Azure"
	anthropic  = "Anthropic"
	openRouter = "OpenRouter"
)

const (
	// probeLimit is above dialLimit, so that an absent server is told from a slow one.
	probeLimit = dialLimit + 3*time.Second
	// maxAnswer is some ten times the longest public list of models.
	maxAnswer = 16 << 20
)

// answer is a server's response to a probe.
type answer struct {
	gjson.Result
	status int
	header http.Header
	err    error
}

func (l *link) ask(ctx context.Context, address url.URL, body []byte) answer {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	response, err := l.send(ctx, address, body)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return answer{gjson.ParseBytes(text), response.StatusCode, response.Header, err}
}

// survey is the outcome of the one round of probes that every server gets.
type survey struct {
	server             string
	list, props, local answer
}

func (l *link) survey(ctx context.Context, model string) survey {
	var s survey
	var round sync.WaitGroup
	if l.server == "" {
		round.Go(func() { s.props = l.askProps(ctx, model) })
		round.Go(func() { s.local = l.ask(ctx, l.beside("/api/tags"), nil) })
	}
	s.list = l.ask(ctx, l.under("/models"), nil)
	round.Wait()
	s.server = cmp.Or(l.server, s.recognise())
	return s
}

// askProps does not make llama.cpp's router load the model.
func (l *link) askProps(ctx context.Context, model string) answer {
	address := l.beside("/props")
	query := address.Query()
	query.Set("autoload", "false")
	if model != "" {
		query.Set("model", model)
	}
	address.RawQuery = query.Encode()
	return l.ask(ctx, address, nil)
}

// recognise goes by bodies, since LM Studio answers 200 to any path, and tries
// Ollama late, since others imitate its list.
func (s survey) recognise() string {
	owner := s.list.Get("data.0.owned_by").Str
	switch {
	case s.props.Get("default_generation_settings").Exists() || s.list.header.Get("Server") == LlamaCpp || owner == "llamacpp":
		return LlamaCpp
	case mentions(s.props.Get("error").Str, "unexpected endpoint") || owner == "organization_owner":
		return lmStudio
	case owner == "vllm":
		return vLLM
	case s.local.Get("models.0.digest").Str != "" || s.local.Get("models").Raw == "[]":
		return ollama
	case owner == "openai" || s.list.header.Get("X-Litellm-Version") != "":
		return liteLLM // It gives that owner to every model.
	}
	return ""
}

// models lists those that can chat, as far as their names tell.
func (s survey) models() (names []string) {
	listed, key := s.list.Get("data"), "id"
	if s.server == ollama {
		listed, key = s.local.Get("models"), "name"
	}
	for _, item := range listed.Array() {
		// Ollama passes some models' prompts on to its cloud, so those are used only when named.
		if name := item.Get(key).Str; name != "" && !mentions(name, "embed", "rerank") && item.Get("remote_host").Str == "" {
			names = append(names, name)
		}
	}
	return names
}

// lacks is false where the list proves nothing: Ollama completes names, Azure
// lists no deployments, and llama.cpp with one model answers to any name.
func (s survey) lacks(model string) bool {
	names := s.models()
	exempt := s.server == ollama || s.server == azure || s.server == LlamaCpp && len(names) == 1
	// A prefix is an alias for a dated version, and a suffix chooses a variant.
	return !exempt && len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return name == model || strings.HasPrefix(name, model+"-2") || strings.HasPrefix(model, name+":")
	})
}

func (s survey) loading() bool {
	return s.list.status == http.StatusServiceUnavailable && mentions(s.list.Raw, "loading")
}

// obstacle returns what makes a first request pointless. A server may withhold
// or be slow with its list and still chat, so that counts only if the list is needed.
func (s survey) obstacle(needList bool) error {
	refused := s.list.status == http.StatusUnauthorized || s.list.status == http.StatusForbidden
	switch {
	case s.list.err != nil && (needList || cannotConnect(s.list.err)):
		return s.list.err
	case s.server == LlamaCpp && s.props.status == http.StatusUnauthorized:
		return wire.NewFailure(s.props.status, s.props.Raw)
	case refused && needList:
		return wire.NewFailure(s.list.status, s.list.Raw)
	}
	return nil
}

// unreachable is the failure to get any response.
type unreachable struct{ error }

func (u *unreachable) Unwrap() error { return u.error }

func cannotConnect(err error) bool {
	return isDialError(err) || isTLSError(err) || errors.Is(err, context.Canceled)
}
