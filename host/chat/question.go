package chat

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/phrase"
)

// ErrDismissed is a Screen's answer when the person closes an open question.
var ErrDismissed = errors.New("the user closed the question without an answer")

// Option is a ready answer to a question.
type Option struct {
	// Key, typed by itself, chooses it.
	Key, Label string
	Answer     event.Answer
}

// Offered lists the ready answers to a question. The last to an approval is No.
func Offered(l phrase.Language, q event.Question) []Option {
	var options []Option
	for i, text := range q.Options {
		options = append(options, Option{strconv.Itoa(i + 1), text, event.Answer{Text: text}})
	}
	if len(q.Choices) == 0 {
		return options
	}
	approvals := map[event.Choice]Option{
		event.Once:       {Key: "y", Label: l.T("yes, once")},
		event.Always:     {Key: "a", Label: l.T("always, until Bulkhead exits")},
		event.ForProject: {Key: "p", Label: l.T("for this project")},
		event.Outside:    {Key: "o", Label: l.T("outside the sandbox, once")},
		event.No:         {Key: "n", Label: l.T("no, or type a reason")},
	}
	for _, choice := range append(slices.Clone(q.Choices), event.No) {
		option := approvals[choice]
		option.Answer.Choice = choice
		options = append(options, option)
	}
	return options
}

// Understand reads a typed answer. To an approval, anything unknown is No with that reason.
func Understand(q event.Question, typed string) event.Answer {
	typed = strings.TrimSpace(typed)
	word := strings.ToLower(typed)
	// With a Korean keyboard layout on, the keys y, a, p, o and n type these.
	if key, ok := map[string]string{"yes": "y", "예": "y", "네": "y", "아니요": "n", "ㅛ": "y", "ㅁ": "a", "ㅔ": "p", "ㅐ": "o", "ㅜ": "n"}[word]; ok {
		word = key
	}
	for _, option := range Offered("", q) {
		if word != "" && (word == option.Key || word == string(option.Answer.Choice)) {
			return option.Answer
		}
	}
	if len(q.Choices) > 0 {
		return event.Answer{Choice: event.No, Text: typed}
	}
	return event.Answer{Text: typed}
}

// Asking words a question, and who puts it.
func Asking(l phrase.Language, q event.Question) (who, what string) {
	approval, plugin := len(q.Choices) > 0, ""
	if q.Call != nil && approval {
		plugin = q.Call.Plugin
	}
	switch {
	case plugin != "" && q.Worker != "":
		who = l.T("Plugin %s asks, for worker %s.", plugin, q.Worker)
	case plugin != "":
		who = l.T("Plugin %s asks.", plugin)
	case q.Worker != "":
		who = l.T("Worker %s asks.", q.Worker)
	}
	if !approval {
		return who, q.Text
	}
	return who, l.T("Allow %s?", l.Host(strings.TrimSuffix(q.Text, ",")))
}

// pick asks for one of the options. Without one, it returns -1 and what was typed instead.
func (c *Chat) pick(ctx context.Context, text string, options []string) (index int, typed string, err error) {
	answer, err := c.screen.Ask(ctx, event.Question{Text: text, Options: options})
	if errors.Is(err, io.EOF) || err == nil && answer.Text == "" {
		err = ErrDismissed
	}
	return slices.IndexFunc(options, func(o string) bool { return err == nil && strings.EqualFold(o, answer.Text) }), answer.Text, err
}

// confirm asks for a yes or a no, with the likelier first. Any other words are returned.
func (c *Chat) confirm(ctx context.Context, text, yes, no string, likely bool) (agreed bool, other string, err error) {
	options := []string{no, yes}
	if likely {
		slices.Reverse(options)
	}
	i, typed, err := c.pick(ctx, text, options)
	if errors.Is(err, ErrDismissed) {
		return false, "", nil
	} else if i >= 0 || err != nil {
		return i >= 0 && options[i] == yes, "", err
	}
	answer := Understand(event.Question{Choices: []event.Choice{event.Once}}, typed)
	return answer.Choice == event.Once, answer.Text, nil
}
