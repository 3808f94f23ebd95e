package gate

import (
	"context"

	"example.com/bulkhead/sdk/protocol"
)

// fetch refuses every request: no tool that uses the network is bundled yet.
func (c *call) fetch(_, _ context.Context, a *action, _ *protocol.Fetch, _ []byte) (*protocol.Reply, error) {
	return nil, a.deny("this Bulkhead makes no requests for plugin %s", c.plugin.Name)
}
