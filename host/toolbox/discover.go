package toolbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"example.com/bulkhead/sdk/protocol"
)

// discoveryLife bounds how long a server's new tools stay unnoticed.
const discoveryLife = 24 * time.Hour

type discovery struct {
	// Settings is a hash, as they may hold secrets.
	Settings string    `json:"settings"`
	Time     time.Time `json:"time"`
	Result   []byte    `json:"result"`
	// Partial is set if Result lacks some tools, and Setback if finding that out took long.
	Partial bool     `json:"partial,omitempty"`
	Setback *setback `json:"setback,omitempty"`
}

func (d discovery) recent() bool { return time.Since(d.Time) < discoveryLife }

// settled reports whether there is no need to ask again yet.
func (d discovery) settled() bool {
	return d.Setback.stands() || !d.Partial && d.Setback == nil && d.recent()
}

// Discover returns the tools that a plugin has with these settings in a workspace.
// It calls ask unless it remembers them; with a nil ask it only remembers. Tools
// may come with an error, when only some could be found. Those are kept, and the
// next ask gets their names, so that it need look only for the rest.
func (c *Catalog) Discover(ctx context.Context, p *Plugin, dir string, settings any, ask func(listed []string) (*protocol.Result, error)) ([]*protocol.Tool, error) {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%x", sha256.Sum256(encoded))
	known, result := c.read(p).Discovered[dir], new(protocol.Result)
	if known.Settings != key || ask != nil && !known.settled() && !known.recent() || proto.Unmarshal(known.Result, result) != nil {
		known, result = discovery{Settings: key, Time: time.Now(), Partial: true}, nil
	}
	kept := result.GetTools()
	if known.Setback.stands() {
		return kept, known.Setback.report(p)
	}
	if ask == nil || known.settled() {
		return kept, nil
	}
	var listed []string
	for _, tool := range kept {
		listed = append(listed, tool.GetName())
	}
	began := time.Now()
	result, err = ask(listed)
	if err == nil && result.GetFailed() {
		err = fmt.Errorf("plugin %s: %s", p.Name, result.GetText())
	}
	tools, invalid := validTools(p, result.GetTools())
	tools = slices.Concat(kept, slices.DeleteFunc(tools, func(t *protocol.Tool) bool { return slices.Contains(listed, t.GetName()) }))
	if failed := c.launcher.setback(ctx, began, err); err == nil || failed != nil || len(tools) > len(kept) {
		// Only text that is not UTF-8 fails to encode, and these have crossed the wire.
		raw, _ := proto.Marshal(&protocol.Result{Tools: tools})
		c.remember(p, dir, discovery{Settings: key, Time: known.Time, Result: raw, Partial: err != nil, Setback: failed})
	}
	return tools, errors.Join(err, invalid)
}

func validTools(p *Plugin, found []*protocol.Tool) (tools []*protocol.Tool, problems error) {
	for _, tool := range found {
		if err := validateTool(tool); err != nil {
			problems = errors.Join(problems, fmt.Errorf("plugin %s: %w", p.Name, err))
		} else {
			tools = append(tools, tool)
		}
	}
	return tools, problems
}

func (c *Catalog) remember(p *Plugin, dir string, found discovery) {
	c.update(p, func(e *entry) {
		all := map[string]discovery{}
		maps.Copy(all, e.Discovered)
		maps.DeleteFunc(all, func(_ string, d discovery) bool { return !d.recent() })
		all[dir], e.Discovered = found, all
	})
}
