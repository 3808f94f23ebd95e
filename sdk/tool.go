package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
)

// Spec describes a tool to the model and to the host.
type Spec struct {
	// Name is letters, digits, '_' and '-'; at most 64.
	Name        string
	Description string

	// Short replaces Description in small windows. Aim for five words.
	Short string

	// ReadOnly calls of one reply run side by side, and the host refuses them
	// any effect that could change the workspace.
	ReadOnly bool

	// Concurrent calls run side by side although they may change things.
	Concurrent bool

	// Aliases are other names that models use for the tool.
	Aliases []string

	// Subject is the argument that says what a call is about. People see it
	// beside the tool's name, and rules such as Tool(pattern) match it.
	Subject string

	// When, if not empty, offers the tool only where one of these holds.
	When []Condition

	// Guidance reaches the model once in a conversation, with the first result,
	// so it costs nothing until the tool is used.
	Guidance string

	// Schema is a JSON Schema of type object. [NewTool] derives it.
	Schema json.RawMessage

	// ArgumentAliases maps other names of arguments to the real ones. [NewTool]
	// derives it.
	ArgumentAliases map[string]string
}

// Tool is a Spec with the function that runs it.
type Tool struct {
	Spec
	Run func(ctx context.Context, call *Call, arguments []byte) (Result, error)
}

// Result is what the model gets back.
type Result struct {
	Text string
	// Failed marks the call as failed. Returning an error does the same, with
	// the error as the text.
	Failed bool
	Images []Image
	// Pin, if set, keeps the latest result with this pin through compaction,
	// and shows it to the person in full.
	Pin string
}

// Image is for models that can see; check [Budget.Vision].
type Image struct {
	MediaType string
	Data      []byte
}

// Textf returns a result of formatted text.
func Textf(format string, a ...any) Result {
	return Result{Text: fmt.Sprintf(format, a...)}
}

// NewTool makes a tool of a function. The schema comes from the struct A and
// these tags on its fields:
//
//	json:"name,omitempty"      the name; without omitempty it is required
//	jsonschema:"what it is"    the description
//	enum:"todo,doing,done"     the allowed values
//	alias:"path,filename"      other names that models use
//
// The host repairs and checks arguments before run sees them. An error from
// run goes to the model, so it should say what to do next. Calls may overlap,
// and ctx ends when the call is cancelled.
//
// NewTool panics if A has no JSON Schema.
func NewTool[A any](spec Spec, run func(context.Context, *Call, A) (Result, error)) Tool {
	var err error
	if spec.Schema, spec.ArgumentAliases, err = describe(reflect.TypeFor[A]()); err != nil {
		panic(fmt.Sprintf("sdk: arguments of %s: %v", spec.Name, err))
	}
	return Tool{Spec: spec, Run: func(ctx context.Context, call *Call, arguments []byte) (Result, error) {
		var args A
		if err := json.Unmarshal(arguments, &args); err != nil {
			return Result{}, fmt.Errorf("invalid arguments for %s: %w", spec.Name, err)
		}
		return run(ctx, call, args)
	}}
}

// Invoke runs the named tool, declared or discovered.
func (p Plugin) Invoke(ctx context.Context, call *Call, tool string, arguments []byte) (Result, error) {
	for _, t := range p.Tools {
		if t.Name == tool {
			return t.Run(ctx, call, arguments)
		}
	}
	if p.Dispatch == nil {
		return Result{}, fmt.Errorf("plugin %s has no tool %s", p.Name, tool)
	}
	return p.Dispatch(ctx, call, tool, arguments)
}
