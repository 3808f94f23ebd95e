// Package protocol is the wire between the host and its plugins. Authors of Go
// plugins use package sdk instead.
package protocol

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

//go:generate buf generate

// Version is the major version in the package name of plugin.proto.
const Version = 1

// MaxMessage leaves room for a result with images. File contents travel in
// chunks, so they never come near it.
const MaxMessage = 16 << 20

// Service is the name under which go-plugin hands out the connection.
const Service = "tools"

// Handshake makes a plugin that is run by hand explain itself, and one of
// another major version fail before any call.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "BULKHEAD_PLUGIN",
	MagicCookieValue: "tools",
}

// Plugins is the set that both ends give go-plugin. The host passes nil.
func Plugins(server PluginServer) plugin.PluginSet {
	return plugin.PluginSet{Service: &binding{server: server}}
}

type binding struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (b *binding) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, b.server)
	return nil
}

func (*binding) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, c *grpc.ClientConn) (any, error) {
	return NewPluginClient(c), nil
}
