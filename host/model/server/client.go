package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/wire"
)

type client struct {
	*link
	model string
	cache cache
	log   hclog.Logger
	sleep func(context.Context, time.Duration) error
	// alone is held by each request once the server has proved crowded.
	alone chan struct{}

	stateMu sync.Mutex
	state   state
}

// state is what the client has learnt so far.
type state struct {
	facts
	api wire.API
	// crowded means that the server's slots share one window, and have run out of it.
	crowded bool
}

// change applies an edit to the state and returns the outcome.
func (c *client) change(edit func(*state)) state {
	c.stateMu.Lock()
	defer c.stateMu.Unlock()
	edit(&c.state)
	return c.state
}

func (c *client) current() state { return c.change(func(*state) {}) }

func (c *client) Info() model.Info {
	s := c.current()
	window := least(int(c.settings.Ctx), s.Window)
	slots := cmp.Or(c.settings.Slots, s.Slots)
	if slots == 0 && (s.Server == vLLM || !c.local && !selfHosted(s.Server)) {
		slots = 4 // These take many requests at once, but do not say how many.
	}
	return model.Info{
		URL: c.String(), Model: c.model, Server: s.Server, Local: c.local,
		Window: cmp.Or(window, guessWindow(s.Server, c.local)), WindowGuessed: window == 0,
		Slots: max(slots, 1), Vision: !s.quirks.Has(wire.NoImages), PromptedTools: s.quirks.Has(wire.PromptTools),
	}
}

func (c *client) Stream(ctx context.Context, request model.Request, emit func(model.Delta)) (model.Reply, error) {
	if emit == nil {
		emit = func(model.Delta) {}
	}
	tries := attempts{began: time.Now()}
	for {
		s := c.current()
		reply, err := c.attempt(ctx, s, request, emit)
		nameCalls(reply.Calls, request.Messages)
		if err == nil {
			return c.review(ctx, s, request, reply)
		}
		if ctx.Err() != nil {
			return reply, ctx.Err()
		}
		if overflow := asOverflow(err); overflow != nil {
			c.learnWindow(overflow.Window)
			return reply, overflow
		}
		why, wait := c.nextTry(ctx, s, err, &tries)
		if why == "" {
			return reply, c.explain(ctx, err)
		}
		c.log.Debug("sending the request again", "error", err, "wait", wait)
		emit(model.Delta{Retry: why})
		if err := c.sleep(ctx, wait); err != nil {
			return model.Reply{}, err
		}
	}
}

// attempt sends the request once.
func (c *client) attempt(ctx context.Context, s state, request model.Request, emit func(model.Delta)) (model.Reply, error) {
	options := wire.Options{Model: c.model, MaxOutput: c.outputCap(s, request.Room), Window: c.Info().Window, Quirks: s.quirks}
	body, err := s.api.Encode(request, options)
	if err != nil {
		return model.Reply{}, err
	}
	if s.crowded {
		select {
		case c.alone <- struct{}{}:
			defer func() { <-c.alone }()
		case <-ctx.Done():
			return model.Reply{}, ctx.Err()
		}
	}
	address := c.under(s.api.Path)
	if s.api.Name == wire.Ollama {
		address = c.beside(s.api.Path)
	}
	ctx, dog := watch(ctx, c.limits())
	defer dog.stop()
	response, err := c.send(ctx, address, body)
	if err != nil {
		return model.Reply{}, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || mentions(response.Header.Get("Content-Type"), "text/html") {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status says enough without it.
		return model.Reply{}, &refusal{wire.NewFailure(response.StatusCode, c.redact(string(text))), response.Header}
	}
	reply, err := s.api.Decode(dog.reader(response.Body), func(delta model.Delta) {
		dog.replyBegan()
		emit(delta)
	})
	if err != nil {
		return reply, cmp.Or(context.Cause(ctx), err)
	}
	dog.drain(response.Body)
	// Some servers report a call that the cap cut short as a finished one.
	reply.Cut = reply.Cut || options.MaxOutput > 0 && reply.Usage.Output >= options.MaxOutput
	return reply, nil
}

// anthropicOutput is a cap that all of Anthropic's current models take. Its API needs one.
const anthropicOutput = 32_000

// outputCap leaves the cap to servers that refuse one above their own limit:
// the room is an estimate, and they stop at the window's end anyway.
func (c *client) outputCap(s state, room int) int {
	wanted := int(c.settings.MaxOutput)
	switch {
	case s.api.Name == wire.Anthropic:
		wanted = cmp.Or(wanted, anthropicOutput)
	case wanted == 0 && (s.Server == vLLM || !c.local && !selfHosted(s.Server)):
		return 0
	}
	return least(wanted, room, s.MaxOutput)
}

// review learns from a request that succeeded, and fails it if the server shortened the prompt.
func (c *client) review(ctx context.Context, s state, request model.Request, reply model.Reply) (model.Reply, error) {
	if s.unloaded {
		c.change(func(s *state) { s.unloaded = false })
		c.learnWindow(c.loadedWindow(ctx, s.Server, c.model))
	}
	cut, warning := checkCount(s.Server, request, reply.Usage.Input)
	if cut != nil {
		c.learnWindow(cut.Window)
		return model.Reply{}, cut
	}
	reply.Warning = warning
	return reply, nil
}

func (c *client) learnWindow(window int) {
	if window > 0 {
		c.remember(c.change(func(s *state) { s.Window = window }).facts)
	}
}

// nameCalls gives an ID to each call that has none, or one that the conversation has used.
func nameCalls(calls []model.Call, history []model.Message) {
	if len(calls) == 0 {
		return
	}
	used := map[string]bool{"": true}
	for _, message := range history {
		used[message.CallID] = true
	}
	for i := range calls {
		if used[calls[i].ID] {
			calls[i].ID = "call_" + rand.Text()[:10]
		}
		used[calls[i].ID] = true
	}
}
