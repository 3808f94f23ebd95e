package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/intent"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/repair"
	"example.com/bulkhead/host/toolbox"
)

// open mends what an earlier crash left, settles the prefix and saves the request.
func (t *turn) open(input Input) error {
	state := t.Log.State()
	prefix, window := t.Prefix(state.Prefix), t.Model.Info().Window
	size := t.meter.Messages(model.Message{Text: input.Text + input.Attached, Images: input.Images})
	room := prompt.Limit(window) - t.prefixSize(prefix)
	if size > room {
		return &stop{event.Limit, fmt.Sprintf("the request takes about %d tokens, and the window of %d has room for %d; "+
			"put long material in a file and name it, or give the model a larger window (--ctx)", size, window, max(room, 0))}
	}
	for _, call := range state.Unanswered() {
		if err := t.Log.Append(history.Record{Entry: failure(call, interrupted)}); err != nil {
			return err
		}
	}
	if err := t.adopt(prefix); err != nil {
		return err
	}
	standing, told := t.Notes(), t.Log.State().Notes
	if told[prompt.BriefTopic] == "" {
		standing[prompt.BriefTopic] = prompt.BriefNote(t.Brief(), window, len(t.Tools))
	}
	changed, notes := standing.Since(told)
	var related Input
	if t.Related != nil && input.Attached == "" && intent.WantsChange(input.Text) &&
		!intent.BarsReading(slices.Concat(t.said(), []string{input.Text}, slices.Collect(maps.Values(standing)))...) {
		related = t.Related(min(window/8, (room-size)/4))
	}
	parts := slices.DeleteFunc([]string{notes, related.Attached, input.Text, input.Attached, t.Hint}, func(part string) bool { return part == "" })
	entry := history.Entry{Message: model.Message{Images: input.Images}, Said: input.Text, Notes: changed}
	if err := t.say(entry, strings.Join(parts, "\n\n")); err != nil {
		return err
	}
	return t.noteSeen(slices.Concat(related.Seen, input.Seen))
}

// said returns the person's own words in this conversation.
func (t *turn) said() (texts []string) {
	for _, request := range t.Log.State().Requests {
		texts = append(texts, request.Text)
	}
	return texts
}

func (t *turn) noteSeen(seen []history.Seen) (err error) {
	for i := range seen {
		err = errors.Join(err, t.Log.Append(history.Record{Seen: &seen[i]}))
	}
	return err
}

// Prefix returns the prefix for a turn with this setup: the current one, unless the
// plugins, the model or the window have changed. If the conversation has learnt that
// the window is smaller than given, the setup's model is held to that again.
func (s *Setup) Prefix(current history.Prefix) history.Prefix {
	source, info := s.Source, s.Model.Info()
	source.Model, source.Window = info.Model, info.Window
	for _, tool := range s.Tools {
		offered := PromptTool(tool)
		offered.Singly = s.IsSmall()
		source.Tools = append(source.Tools, offered)
	}
	if learnt := source; current.Assumed == info.Window {
		if learnt.Window = current.Window; learnt.Key() == current.Key {
			s.Model = narrowed{s.Model, current.Window}
			return current
		}
	}
	switch source.Key() {
	case current.Key:
		return current
	case s.Shared.Key:
		return s.Shared
	}
	source.Notes = s.Notes()
	return prompt.Build(source)
}

// narrowed is a model whose window is known to be at most this.
type narrowed struct {
	model.Client
	window int
}

func (n narrowed) Info() model.Info {
	info := n.Client.Info()
	info.Window = min(info.Window, n.window)
	return info
}

func (t *turn) adopt(prefix history.Prefix) error {
	t.repairer = newRepairer(t.Tools, prefix)
	old := t.Log.State().Prefix
	if prefix.Key == old.Key {
		return nil
	}
	if old.Key != "" {
		t.notice("The tools, model, window or instructions changed, so the model reads the whole prompt once more.")
	}
	t.meter.Reset()
	return t.Log.Append(history.Record{Prefix: &prefix})
}

func (a *Agent) prefixSize(prefix history.Prefix) int {
	return a.meter.Fixed(prefix.System, prefix.Tools)
}

// PromptTool is a tool as the prompt sees it.
func PromptTool(tool toolbox.Tool) prompt.Tool {
	return prompt.Tool{
		Name:        tool.GetName(),
		Description: tool.GetDescription(),
		Short:       tool.GetShort(),
		Schema:      json.RawMessage(tool.GetSchemaJson()),
		Added:       tool.Discovered || tool.Plugin.Origin != toolbox.Bundled,
	}
}

func newRepairer(tools []toolbox.Tool, prefix history.Prefix) *repair.Repairer {
	known := toolbox.Repairable(tools)
	if slices.ContainsFunc(prefix.Tools, func(t model.Tool) bool { return t.Name == prompt.Loader.Name }) {
		known = append(known, repair.Tool{Name: prompt.Loader.Name, Schema: prompt.Loader.Schema})
	}
	return repair.New(known)
}
