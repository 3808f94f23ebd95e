package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"google.golang.org/protobuf/encoding/protowire"

	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// exampleFile exists in the workspace and is the value of every text argument, so
// that a tool that takes a path gets as far as its effects.
const exampleFile = "example.txt"

var errRefused = errors.New("denied: this is a test, in which every effect is refused")

// host refuses every effect, after showing it to a check.
type host func(ctx, life context.Context)

func (h host) Effect(ctx, life context.Context, _ *protocol.Effect) (*protocol.Reply, error) {
	h(ctx, life)
	return nil, errRefused
}

func (host) Progress(string) {}

func toolCall(name string, arguments []byte) *protocol.Invocation {
	return &protocol.Invocation{Kind: &protocol.Invocation_Tool{Tool: &protocol.ToolCall{Name: name, ArgumentsJson: string(arguments)}}}
}

func unknownTool() *protocol.Invocation { return toolCall("no-such-tool", []byte("{}")) }

// laterKind is an invocation as a later version of the host might send it.
func laterKind() *protocol.Invocation {
	invocation := new(protocol.Invocation)
	invocation.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, 9999, protowire.BytesType), nil))
	return invocation
}

func (s *suite) calls() []check {
	checks := []check{
		{"refuses a tool that it does not have", s.refuses(unknownTool())},
		{"refuses a kind of call that it does not know", s.refuses(laterKind())},
	}
	d := s.plugin.Declaration
	for _, tool := range d.GetTools() {
		// The declaration was checked, and an example is made of JSON's own values.
		schema, _ := toolbox.Schema(tool)
		arguments, _ := json.Marshal(example(schema))
		checks = append(checks, check{"answers a call to " + tool.GetName(), s.answers(toolCall(tool.GetName(), arguments))})
	}
	if len(d.GetWatches()) > 0 {
		written := &protocol.Invocation_Written{Written: &protocol.Written{Path: exampleFile, Created: true}}
		checks = append(checks, check{"answers when told of a write", s.answers(&protocol.Invocation{Kind: written})})
	}
	if d.GetDiscovers() {
		discover := &protocol.Invocation_Discover{Discover: &protocol.Discover{}}
		checks = append(checks, check{"answers when asked for its tools", s.answers(&protocol.Invocation{Kind: discover})})
	}
	return checks
}

func (s *suite) invoke(ctx context.Context, invocation *protocol.Invocation, h host) (*protocol.Result, error) {
	if err := os.WriteFile(filepath.Join(s.workspace, exampleFile), []byte("two\none\n"), 0o600); err != nil {
		return nil, err
	}
	invocation.Scope = &protocol.Scope{Conversation: "conformance", Turn: 1, Workspace: s.workspace}
	invocation.Budget, invocation.SettingsJson = toolbox.TrialBudget(), "{}"
	result, err := s.pool.Invoke(ctx, s.plugin, invocation, h)
	if result.GetFailed() && result.GetText() == "" {
		return nil, errors.New("a failed result must say why in its text")
	}
	return result, err
}

func (s *suite) refuses(invocation *protocol.Invocation) func(context.Context) error {
	return func(ctx context.Context) error {
		result, err := s.invoke(ctx, invocation, func(_, _ context.Context) {})
		if err == nil && !result.GetFailed() {
			return errors.New("it reported success; send a result with failed set")
		}
		return err
	}
}

// answers accepts a failed result too, since the arguments are made up.
func (s *suite) answers(invocation *protocol.Invocation) func(context.Context) error {
	return func(ctx context.Context) error {
		var asked atomic.Bool
		_, err := s.invoke(ctx, invocation, func(_, _ context.Context) { asked.Store(true) })
		if err == nil && asked.Load() {
			s.asking = invocation
		}
		return err
	}
}

// overlaps holds a call at its first effect, makes another, cancels the first and
// makes a third.
func (s *suite) overlaps(ctx context.Context) error {
	held, cancel := context.WithCancel(ctx)
	defer cancel()
	var life context.Context
	var beside error
	var first atomic.Bool
	_, err := s.invoke(held, s.asking, func(_, process context.Context) {
		if first.CompareAndSwap(false, true) {
			life, beside = process, s.refuses(unknownTool())(ctx)
			cancel()
		}
	})
	if life == nil {
		// This time it asked for nothing.
		return err
	}
	if err := errors.Join(beside, s.refuses(unknownTool())(ctx)); err != nil {
		return err
	}
	if life.Err() != nil {
		return errors.New("its process ended when a call was cancelled")
	}
	return nil
}
