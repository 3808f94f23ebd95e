package gate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/sandbox"
)

// petition is something that needs a person's yes.
type petition struct {
	// what completes "Allow this?": it says what would happen, as a phrase.
	what          string
	command, diff string
	// key identifies the petitions that Always covers. Empty rules Always out.
	key string
	// choices, if set, are offered in place of Once and Always.
	choices []event.Choice
	// widens marks a way out of the sandbox, which --yes does not approve. fix
	// then says how the user can allow it where nobody can be asked.
	widens bool
	fix    string
}

// consents are the person's standing answers, and their turn to be asked.
type consents struct {
	once   sync.Once
	asking chan struct{}
	always sync.Map
}

// approve returns the person's choice, or an error for the model if it is no.
func (c *call) approve(ctx context.Context, a *action, p petition) (event.Choice, error) {
	switch byRule := c.Rules.Tool(c.shown.Tool, c.shown.Subject); {
	// A rule that names the tool stands for an Always given beforehand.
	case byRule.Kind == rule.Allow && !p.widens && p.key != "" && sandbox.Probe().Confines:
		a.reason = "the rule " + byRule.Rule
		return event.Once, nil
	case c.Config.Yes && !p.widens:
		a.decision, a.reason = "approved", "--yes: "+p.what
		return event.Once, nil
	case c.Ask == nil:
		fix := "--yes"
		if p.widens || c.Config.Policy.Approval.AtLeast(config.ApprovalConfirm) {
			fix = "an interactive session"
		}
		return event.No, a.deny("%s needs the user's approval, and nobody can be asked here. The user can allow it with %s", p.what, cmp.Or(p.fix, fix))
	}
	question := event.Question{Text: p.what, Command: p.command, Diff: p.diff, Choices: p.choices}
	if question.Choices == nil {
		if question.Choices = []event.Choice{event.Once}; p.key != "" {
			question.Choices = append(question.Choices, event.Always)
		}
	}
	answer, err := c.question(ctx, question, p.key)
	switch {
	case err != nil:
		return event.No, err
	case !slices.Contains(question.Choices, answer.Choice) && answer.Text != "":
		return event.No, a.deny("the user said no: %s", answer.Text)
	case !slices.Contains(question.Choices, answer.Choice):
		return event.No, a.deny("the user said no to %s; do not look for a way round it", p.what)
	}
	a.decision, a.reason = "approved", string(answer.Choice)+": "+p.what
	return answer.Choice, nil
}

// question waits for its turn with the person. An Always given meanwhile answers it.
func (c *call) question(ctx context.Context, q event.Question, key string) (event.Answer, error) {
	if _, ok := c.consents.always.Load(key); ok {
		return event.Answer{Choice: event.Always}, nil
	}
	q.Worker, q.Call = c.Worker, &c.shown
	return c.Question(ctx, q, key)
}

// Question puts a question to the person, one at a time for the whole session. If
// key is not empty, an answer of Always stands for later questions with that key.
// Ask must not be nil.
func (a *Authority) Question(ctx context.Context, q event.Question, key string) (event.Answer, error) {
	a.consents.once.Do(func() { a.consents.asking = make(chan struct{}, 1) })
	select {
	case a.consents.asking <- struct{}{}:
		defer func() { <-a.consents.asking }()
	case <-ctx.Done():
		return event.Answer{}, context.Cause(ctx)
	}
	if _, ok := a.consents.always.Load(key); ok {
		return event.Answer{Choice: event.Always}, nil
	}
	// The command is shown as it is: behind a mask, TOKEN="`cmd`" would run unseen.
	q.Text, q.Diff = a.Secrets.Mask(q.Text), a.Secrets.Mask(q.Diff)
	answer, err := a.Ask(ctx, q)
	if err == nil && answer.Choice == event.Always && key != "" {
		a.consents.always.Store(key, true)
	}
	return answer, err
}
