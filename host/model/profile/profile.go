// Package profile turns a model server into a saved profile that is known to connect.
package profile

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/server"
)

// Saved is the outcome of [Save].
type Saved struct {
	Name string
	Info model.Info
}

// Typed returns the server settings that came from flags, and none from a file or variable.
func Typed(settings *config.Config) config.Server {
	typed := settings.Server
	for field, value := range reflect.ValueOf(&typed).Elem().Fields() {
		if !slices.ContainsFunc(settings.Explain(field.Tag.Get("koanf")), func(o config.Origin) bool { return o.Layer == config.LayerFlag }) {
			value.SetZero()
		}
	}
	return typed
}

// Save connects to a server and, if that works, makes it the user's default
// profile. An empty name is derived from the server. A profile of that name
// for the same server keeps the settings that chosen leaves out. When a model
// has to be picked first, the error is a [*server.ModelError].
func Save(ctx context.Context, dirs config.Dirs, name string, chosen config.Server, options server.Options) (Saved, error) {
	// Without a workspace, so that nothing of a project's is copied into the user's settings.
	user, err := config.Load(config.Options{Dirs: dirs, Environ: []string{}})
	if err != nil {
		return Saved{}, err
	}
	address, err := server.BaseURL(chosen.URL)
	if err != nil {
		return Saved{}, err
	}
	name = cmp.Or(name, nameFor(address, user.Profiles))
	if old := user.Profiles[name]; isAt(old, address) {
		chosen = fill(chosen, old)
	}
	trial := chosen
	trial.Proxy, trial.CAFile = cmp.Or(chosen.Proxy, user.Proxy), cmp.Or(chosen.CAFile, user.CAFile)
	if err := user.Policy.CheckServer(trial); err != nil {
		return Saved{}, err
	}
	options.Listed = true
	client, err := server.Connect(ctx, trial, options)
	if err != nil {
		return Saved{}, err
	}
	info := client.Info()
	// llama.cpp serves whichever model it was last started with, so a name would go stale.
	if info.Server != server.LlamaCpp {
		chosen.Model = info.Model
	}
	return Saved{name, info}, config.SaveProfile(dirs, name, chosen, true)
}

// nameFor is a name that no other server's profile has.
func nameFor(address string, profiles map[string]config.Server) string {
	parsed, _ := url.Parse(address) // It is the outcome of parsing.
	stem := strings.Trim(strings.NewReplacer(".", "-", ":", "-", "[", "", "]", "").Replace(parsed.Host), "-")
	for n, name := 2, stem; ; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if old, taken := profiles[name]; !taken || isAt(old, address) {
			return name
		}
	}
}

func isAt(profile config.Server, address string) bool {
	base, err := server.BaseURL(profile.URL)
	return err == nil && base == address
}

// fill gives the fields that are not set their old values.
func fill(chosen, old config.Server) config.Server {
	if chosen.APIKeyEnv != "" {
		old.APIKeyCommand = "" // It would win over the new source.
	}
	to, from := reflect.ValueOf(&chosen).Elem(), reflect.ValueOf(old)
	for i := range to.NumField() {
		if to.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
	return chosen
}
