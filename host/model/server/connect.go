// Package server connects to a model server and keeps requests to it going.
package server

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/go-hclog"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/wire"
)

// Options are the caller's side of a connection. Every field may be left out.
type Options struct {
	Logger hclog.Logger
	// CacheDir keeps what remote servers have said of their models.
	CacheDir string
	// OnSecret is told of each key, so that it can be masked.
	OnSecret func(string)
	// OnWait is told why Connect is taking long, as when the server is loading its model.
	OnWait func(string)
	// Listed refuses a model that the server's list lacks. Otherwise the first request tells.
	Listed bool
}

// Connect returns a client for the model that the settings name or, if they
// name none, for the server's only one. It contacts no other server. When the
// model is the trouble, the error is a [*ModelError].
func Connect(ctx context.Context, settings config.Server, options Options) (model.Client, error) {
	l, err := newLink(settings, options.OnSecret)
	if err != nil {
		return nil, err
	}
	if err := l.chooseAPI(); err != nil {
		return nil, err
	}
	if err := l.renewKey(ctx); err != nil {
		return nil, err
	}
	c := &client{
		link: l, model: settings.Model, cache: l.cache(options.CacheDir), sleep: sleep, alone: make(chan struct{}, 1),
		log: cmp.Or(options.Logger, hclog.NewNullLogger()),
	}
	found, cached := c.cache.load()
	if !cached {
		if found, err = c.discover(ctx, options); err != nil {
			return nil, c.explain(ctx, err)
		}
		c.remember(found)
	}
	c.adopt(found)
	c.log.Debug("connected", "info", c.Info(), "api", c.state.api.Name)
	return c, nil
}

// discover finds the model and its facts, waiting while the server loads it.
func (c *client) discover(ctx context.Context, options Options) (facts, error) {
	s := c.survey(ctx, c.model)
	if s.loading() && options.OnWait != nil {
		options.OnWait(loadingNote)
	}
	for deadline := time.Now().Add(c.limits().first); s.loading(); s = c.survey(ctx, c.model) {
		if time.Now().After(deadline) {
			return facts{}, &silence{c.limits().first, firstTokenSetting}
		}
		if err := c.sleep(ctx, loadingPoll); err != nil {
			return facts{}, err
		}
	}
	if err := s.obstacle(c.model == ""); err != nil {
		return facts{}, err
	}
	switch names := s.models(); {
	case c.model == "" && len(names) == 1:
		c.model = names[0]
	case c.model == "" || options.Listed && s.lacks(c.model):
		return facts{}, &ModelError{c.String(), s.server, c.model, names}
	}
	return c.inspect(ctx, s, c.model)
}

// adopt settles how to talk to a server with these facts.
func (c *client) adopt(f facts) {
	name := cmp.Or(c.api, wire.OpenAI)
	if c.api == "" && f.Server == ollama {
		name = wire.Ollama
	}
	c.state.api, _ = wire.Named(name)
	f.quirks |= knownQuirks(f.Server, c.model)
	if c.settings.ToolCalls == promptTools || f.NoTools && c.settings.ToolCalls != nativeTools {
		f.quirks |= wire.PromptTools
	}
	if f.Blind {
		f.quirks |= wire.NoImages
	}
	if c.settings.Ctx > 0 && !selfHosted(f.Server) {
		f.Window = 0 // A gateway lists what someone configured, so the user may know better.
	}
	c.state.facts = f
}

func (c *client) remember(f facts) {
	if err := c.cache.save(f); err != nil {
		c.log.Debug("cannot cache the model's facts", "error", err)
	}
}

// guessWindow errs on the small side where an overflow may be silent.
func guessWindow(server string, local bool) int {
	switch {
	case server == lmStudio:
		return 4 << 10 // What it loads a model with unless told otherwise.
	case local || selfHosted(server):
		return 8 << 10
	case server == "" || server == liteLLM:
		return 32 << 10
	}
	return 128_000
}
