package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// Result is the outcome of a call, masked.
type Result struct {
	Text   string
	Failed bool
	Images []model.Image
	Pin    string
	// Files are the paths that the call changed.
	Files []string
	// Seen is what Text shows of files. It holds only if Text is not cut.
	Seen []history.Seen
	// Repeatable is set when the call did nothing but read.
	Repeatable bool
	// Broken is what the plugins that check writes found wrong.
	Broken []string
	// Denied is set when a rule, the guard or the person refused some of it.
	Denied bool
	// Echo is set when it searched the saved conversations.
	Echo bool
}

// call answers one plugin during one invocation.
type call struct {
	*Turn
	plugin *toolbox.Plugin
	shown  event.Call
	budget *protocol.Budget
	// listing is set when the plugin is only asked for its tools.
	listing bool

	denied atomic.Bool

	mu sync.Mutex
	// notes are the host's own additions to the result.
	notes   []string
	files   []string
	seen    []history.Seen
	written []*protocol.Written
	acted   bool
	echoes  bool
	// closing runs when the invocation has ended.
	closing []func()
	// engaged lists the services that this call has been cleared to use.
	engaged []string
}

// Call runs a tool, whose arguments have been checked against its schema.
func (t *Turn) Call(ctx context.Context, tool toolbox.Tool, shown event.Call, budget *protocol.Budget) Result {
	c := &call{Turn: t, plugin: tool.Plugin, shown: shown, budget: budget}
	var got *protocol.Result
	err := c.audited(action{effect: "call", target: shown.Subject}, func(a *action) (err error) {
		if decision := t.Rules.Tool(shown.Tool, shown.Subject); decision.Kind == rule.Deny {
			return a.deniedBy(decision)
		}
		request := &protocol.ToolCall{Name: tool.GetName(), ArgumentsJson: c.arguments()}
		if got, err = c.invoke(ctx, &protocol.Invocation{Kind: &protocol.Invocation_Tool{Tool: request}}); got.GetFailed() {
			a.outcome = "failed"
		}
		return err
	})
	result := Result{Text: got.GetText(), Failed: got.GetFailed(), Pin: got.GetPin()}
	if err != nil {
		result = Result{Text: err.Error(), Failed: true}
	}
	result.Broken = c.checkWrites(ctx)
	for _, image := range got.GetImages() {
		result.Images = append(result.Images, model.Image{MediaType: image.GetMediaType(), Data: image.GetData()})
	}
	if !result.Failed {
		result.Seen = c.seen
	}
	result.Text, result.Files, result.Repeatable = c.finish(result.Text), c.files, shown.ReadOnly && !c.acted
	result.Echo, result.Denied = c.echoes, c.denied.Load() || result.Failed && c.outOfReach(shown.Subject)
	return result
}

// outOfReach tells a path that a plugin refuses by itself, before it asks the host.
func (c *call) outOfReach(name string) bool {
	rel, err := c.Root.Resolve(name)
	return name != "" && (err != nil || c.Hides(rel))
}

// Discover asks a plugin for the tools that come from its settings, other than those listed before.
func (t *Turn) Discover(ctx context.Context, plugin *toolbox.Plugin, listed []string) (*protocol.Result, error) {
	c := &call{Turn: t, plugin: plugin, shown: event.Call{Plugin: plugin.Name, Tool: "(listing tools)"}, listing: true}
	return c.invoke(ctx, &protocol.Invocation{Kind: &protocol.Invocation_Discover{Discover: &protocol.Discover{Listed: listed}}})
}

// finish adds the host's notes to a result's text, and masks it.
func (c *call) finish(text string) string {
	if len(c.files) > 0 {
		c.Secrets.LearnFiles(c.Root.Dir(), c.Rules.Hidden())
	} else {
		c.Secrets.RefreshFiles(c.Root.Dir(), c.Rules.Hidden())
	}
	if len(c.notes) > 0 {
		text = strings.TrimSpace(strings.TrimRight(text, "\n") + "\n" + strings.Join(c.notes, "\n"))
	}
	return c.Secrets.Mask(strings.ToValidUTF8(text, "\uFFFD"))
}

func (c *call) note(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// tell is a note that the person sees too.
func (c *call) tell(format string, args ...any) {
	c.note(format, args...)
	c.Emit(event.Event{Type: event.Notice, Text: c.Secrets.Mask(fmt.Sprintf(format, args...))})
}

func (c *call) invoke(ctx context.Context, invocation *protocol.Invocation) (*protocol.Result, error) {
	settings, err := json.Marshal(c.PluginSettings(c.plugin.Name))
	if err != nil {
		return nil, fmt.Errorf("the settings of plugin %s: %w", c.plugin.Name, err)
	}
	invocation.SettingsJson, invocation.Secrets, invocation.Budget = string(settings), c.secretsFor(c.plugin), c.budget
	invocation.Scope = &protocol.Scope{
		Conversation: c.Conversation,
		Turn:         uint32(c.Scope.Turn),
		Worker:       c.Worker,
		Workspace:    c.Root.Dir(),
		Readable:     c.Pool.Readable[1:],
		Hidden:       slices.Concat(c.Rules.Hidden(), c.Rules.HiddenAnywhere()),
	}
	defer c.close()
	return c.Pool.Invoke(ctx, c.plugin, invocation, c)
}

func (c *call) close() {
	for _, f := range c.closing {
		f()
	}
}

// Progress implements toolbox.Host.
func (c *call) Progress(line string) {
	c.Emit(event.Event{Type: event.Progress, Call: &c.shown, Text: fmt.Sprintf("%.200s", c.Secrets.Mask(line))})
}

// MayChange reports whether the work mode lets the turn change files.
func (t *Turn) MayChange() bool { return !t.ReadOnly() }

// readOnly reports whether this call may change nothing.
func (c *call) readOnly() bool {
	return c.shown.ReadOnly || c.ReadOnly()
}
