package acp

import (
	"context"
	"errors"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
)

var errNoForms = errors.New("this editor cannot put an open question; end your turn with it, and the user will reply")

// Ask implements chat.Screen.
func (t *thread) Ask(ctx context.Context, q event.Question) (answer event.Answer, err error) {
	who, what := chat.Asking("", q)
	text := strings.TrimSpace(who + " " + what)
	switch {
	case len(q.Choices) == 0 && t.hasForms.Load():
		answer.Text, err = t.fillIn(ctx, text, q.Options)
	case len(q.Choices)+len(q.Options) > 0:
		answer, err = t.choose(ctx, text, q)
	default:
		err = errNoForms
	}
	if ctx.Err() != nil {
		return event.Answer{}, ctx.Err()
	}
	if err == nil && len(q.Choices) == 0 && answer.Text == "" {
		err = chat.ErrDismissed
	}
	return answer, err
}

// choose asks on the card of the call. Anything but an offered option is No.
func (t *thread) choose(ctx context.Context, text string, q event.Question) (event.Answer, error) {
	content := []wire.ToolCallContent{wire.ToolContent(wire.TextBlock(literal(text)))}
	if q.Command != "" {
		content = append(content, code(q.Command))
	}
	c, answered := t.cardFor(q, text)
	defer answered()
	request := wire.RequestPermissionRequest{SessionId: t.id, ToolCall: wire.ToolCallUpdate{
		ToolCallId: c.id,
		// Some editors show no more than the title.
		Title:   wire.PatchSet(title(text + " " + q.Command)),
		Kind:    wire.PatchSet(c.kind),
		Status:  wire.PatchSet(wire.ToolCallStatusPending),
		Content: wire.PatchSet(append(content, t.diffs(q.Diff)...)),
	}}
	offered := chat.Offered("", q)
	if len(q.Choices) == 0 {
		offered = append(offered, chat.Option{Answer: event.Answer{Choice: event.No}})
	}
	answers := map[wire.PermissionOptionId]event.Answer{}
	for _, o := range offered {
		option := permissionOption(o)
		request.Options, answers[option.OptionId] = append(request.Options, option), o.Answer
	}
	response, err := t.editor.RequestPermission(ctx, request)
	if selected := response.Outcome.Selected; err == nil && selected != nil {
		if answer, ok := answers[selected.OptionId]; ok {
			return answer, nil
		}
	}
	return event.Answer{Choice: event.No}, err
}

func permissionOption(o chat.Option) wire.PermissionOption {
	option := wire.PermissionOption{OptionId: wire.PermissionOptionId(o.Answer.Choice), Name: title(o.Label), Kind: wire.PermissionOptionKindAllowOnce}
	switch o.Answer.Choice {
	case event.Always, event.ForProject:
		option.Kind = wire.PermissionOptionKindAllowAlways
	case event.No:
		option.Name, option.Kind = "no", wire.PermissionOptionKindRejectOnce
	case "":
		option.OptionId = wire.PermissionOptionId(o.Key)
	default:
	}
	return option
}

// cardFor returns the card of the call that asks, or a new one if the host does, and
// what puts it right once there is an answer.
func (t *thread) cardFor(q event.Question, text string) (c card, answered func()) {
	t.showing.Lock()
	defer t.showing.Unlock()
	var key cardKey
	if q.Call != nil {
		key = cardKey{q.Worker, q.Call.ID}
	}
	own := q.Call == nil || t.cards[key] == nil
	if own {
		id := newID()
		key = cardKey{call: string(id)}
		t.show(key, &card{id: id, title: title(text), kind: wire.ToolKindOther})
	}
	t.cards[key].asking = true
	return *t.cards[key], func() {
		t.showing.Lock()
		defer t.showing.Unlock()
		if own {
			t.finish(key, false, "")
		} else if c := t.cards[key]; c != nil {
			c.asking = false
			t.update(c.running())
		}
	}
}

// fillIn puts an open question as a form. The person's own words count before a choice.
func (t *thread) fillIn(ctx context.Context, text string, options []string) (string, error) {
	fields := map[string]wire.ElicitationPropertySchema{"text": {String: &wire.ElicitationPropertySchemaString{Title: new("Your answer")}}}
	if len(options) > 0 {
		fields["choice"] = wire.ElicitationPropertySchema{String: &wire.ElicitationPropertySchemaString{Title: new("Suggestions"), Enum: options}}
	}
	response, err := t.editor.CreateElicitation(ctx, wire.CreateElicitationRequest{Form: &wire.CreateElicitationForm{
		Message:         text,
		RequestedSchema: wire.ElicitationSchema{Type: wire.ElicitationSchemaTypeObject, Properties: fields},
		Session:         &wire.ElicitationSessionScope{SessionId: t.id},
	}})
	if err != nil || response.Accept == nil {
		return "", err
	}
	for _, name := range []string{"text", "choice"} {
		if value := response.Accept.Content[name].String; value != nil && strings.TrimSpace(string(*value)) != "" {
			return string(*value), nil
		}
	}
	return "", nil
}
