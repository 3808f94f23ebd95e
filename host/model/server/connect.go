// Package server connects to a model server and keeps requests to it going.
package server

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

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
}

// Connect returns a client for the model that the settings name.
func Connect(_ context.Context, settings config.Server, _ Options) (model.Client, error) {
	url := strings.TrimSuffix(strings.TrimSuffix(settings.URL, "/"), "/v1") + "/v1"
	return &client{model.Info{URL: url, Model: settings.Model, Window: cmp.Or(int(settings.Ctx), 8192), WindowGuessed: settings.Ctx == 0, Slots: 1}}, nil
}

type client struct{ info model.Info }

func (c *client) Info() model.Info { return c.info }

func (c *client) Stream(ctx context.Context, request model.Request, emit func(model.Delta)) (model.Reply, error) {
	api, _ := wire.Named(wire.OpenAI)
	body, err := api.Encode(request, wire.Options{Model: c.info.Model, MaxOutput: request.Room})
	if err != nil {
		return model.Reply{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.info.URL+api.Path, bytes.NewReader(body))
	if err != nil {
		return model.Reply{}, err
	}
	post.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return model.Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return model.Reply{}, wire.NewFailure(response.StatusCode, string(text))
	}
	return api.Decode(response.Body, emit)
}
