package sdk

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"example.com/bulkhead/sdk/protocol"
)

// Serve runs the plugin until the host ends it. Call it last in main. What the
// plugin writes to standard error goes to the host's log.
func Serve(p Plugin) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake,
		Plugins:         protocol.Plugins(&server{plugin: p}),
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, JSONFormat: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(protocol.MaxMessage))...)
		},
	})
}

type server struct {
	protocol.UnimplementedPluginServer
	plugin Plugin
}

func (s *server) Describe(context.Context, *protocol.DescribeRequest) (*protocol.Declaration, error) {
	return declare(s.plugin), nil
}

func (s *server) Call(stream protocol.Plugin_CallServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	invocation := first.GetInvocation()
	if invocation == nil {
		return errors.New("a call must begin with an invocation")
	}
	host := newWire(stream)
	result, err := s.run(stream.Context(), newCall(host, invocation), invocation)
	if err != nil {
		result = &protocol.Result{Text: err.Error(), Failed: true}
	}
	result.Text = validText(result.GetText())
	return host.finish(result)
}

// run turns a panic into a failed call, so that calls beside it survive.
func (s *server) run(ctx context.Context, call *Call, invocation *protocol.Invocation) (result *protocol.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("panic: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("plugin %s hit a bug (%v); try another way", s.plugin.Name, cause)
		}
	}()
	tool, written := invocation.GetTool(), invocation.GetWritten()
	switch {
	case tool != nil:
		r, err := s.plugin.Invoke(ctx, call, tool.GetName(), []byte(tool.GetArgumentsJson()))
		return encodeResult(r), err
	case written != nil && s.plugin.Watch != nil:
		text, err := s.plugin.Watch.Check(ctx, call, Written{written.GetPath(), written.GetCreated(), written.GetBefore()})
		return &protocol.Result{Text: text}, err
	case invocation.GetDiscover() != nil && s.plugin.Discover != nil:
		specs, err := s.plugin.Discover(ctx, call)
		if len(specs) > 0 && err != nil {
			return &protocol.Result{Tools: convert(specs, encodeSpec), Text: err.Error(), Failed: true}, nil
		}
		return &protocol.Result{Tools: convert(specs, encodeSpec)}, err
	}
	return nil, fmt.Errorf("plugin %s does not know this kind of call", s.plugin.Name)
}

// validText is needed because protobuf refuses a string that is not UTF-8.
func validText(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}
