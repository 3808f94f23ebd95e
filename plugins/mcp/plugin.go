// Package mcp is the plugin that offers the tools of Model Context Protocol servers.
// The host starts, sandboxes and reaches the servers; the plugin knows them by name.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/bulkhead/sdk"
)

const version = "0.1.0"

// Plugin returns the mcp plugin.
func Plugin() sdk.Plugin {
	all := &servers{known: map[string]*server{}}
	return sdk.Plugin{
		Name:        "mcp",
		Version:     version,
		Description: "Offers the tools of the MCP servers in the settings.",
		Permissions: []sdk.Permission{sdk.Spawn, sdk.Fetch},
		Discover:    all.discover,
		Dispatch:    all.dispatch,
	}
}

type settings struct {
	// Services gives each server's transport, stdio or http.
	Services map[string]string `json:"services"`
	// Roots lists, for each server that is to be told, its folders beside the workspace.
	Roots map[string][]string `json:"roots"`

	Timeout      seconds `json:"timeout"`
	StartTimeout seconds `json:"start_timeout"`
}

type seconds float64

func (s seconds) duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// caller is a call with its settings.
type caller struct {
	*sdk.Call
	settings
}

func newCaller(call *sdk.Call) (caller, error) {
	c := caller{call, settings{Timeout: 120, StartTimeout: 15}}
	err := call.Settings(&c.settings)
	if err == nil && (c.Timeout <= 0 || c.StartTimeout <= 0) {
		err = errors.New("under [plugins.mcp], timeout and start_timeout must be above 0")
	}
	return c, err
}

// servers are those that have been used so far.
type servers struct {
	mu    sync.Mutex
	known map[string]*server
}

func (all *servers) named(name string) *server {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.known[name] == nil {
		all.known[name] = &server{name: name, opening: make(chan struct{}, 1)}
	}
	return all.known[name]
}

// discover asks all servers at once, so that none holds up another.
func (all *servers) discover(ctx context.Context, call *sdk.Call) ([]sdk.Spec, error) {
	c, err := newCaller(call)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(c.Services))
	specs, errs := make([][]sdk.Spec, len(names)), make([]error, len(names))
	var group sync.WaitGroup
	for i, prefix := range prefixes(names) {
		if slices.ContainsFunc(call.Listed, func(tool string) bool { return strings.HasPrefix(tool, prefix) }) {
			continue
		}
		group.Go(func() {
			tools, err := all.named(names[i]).list(ctx, c)
			specs[i], errs[i] = describe(prefix, tools), err
		})
	}
	group.Wait()
	return slices.Concat(specs...), errors.Join(errs...)
}

func (all *servers) dispatch(ctx context.Context, call *sdk.Call, tool string, arguments []byte) (sdk.Result, error) {
	c, err := newCaller(call)
	if err != nil {
		return sdk.Result{}, err
	}
	names := slices.Sorted(maps.Keys(c.Services))
	for i, prefix := range prefixes(names) {
		if strings.HasPrefix(tool, prefix) {
			return all.named(names[i]).call(ctx, c, prefix, tool, arguments)
		}
	}
	return sdk.Result{}, fmt.Errorf("the settings no longer name a server for %s", tool)
}
