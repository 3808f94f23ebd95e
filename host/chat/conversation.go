package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/terminal"
)

// lastTurns is how much of a conversation is shown when it is taken up again.
const lastTurns = 3

const (
	initRequest = "Look at this project, then write AGENTS.md, or improve it if it exists: how to build, test and lint, " +
		"the layout, and the conventions to follow. Only what you have checked, in under 40 lines."
	commitRequest = "Look at git status, git diff and the last few commit messages. Then commit the changes with a message " +
		"in the same style that says why. Leave out secrets and build output. Do not push."
	reviewRequest = "Review the uncommitted changes (git diff HEAD), or what I name below. List the real faults, worst first, " +
		"each with its file, line and fix. Change nothing."
)

// errand is a command that sends a fixed request, with whatever the person adds.
func (c *Chat) errand(request string) func(context.Context, string) error {
	return func(ctx context.Context, more string) error {
		return c.request(ctx, strings.TrimSpace(request+"\n\n"+more))
	}
}

func (c *Chat) review(ctx context.Context, what string) error {
	if before := c.Mode(); !before.ReadOnly() {
		c.SetMode(config.ModeAsk)
		defer func() {
			if c.Mode() == config.ModeAsk {
				c.SetMode(before)
			}
		}()
	}
	return c.errand(reviewRequest)(ctx, what)
}

func (c *Chat) context(ctx context.Context, _ string) error {
	shares, err := c.measure(ctx)
	if err != nil {
		return err
	}
	names := map[string]string{
		"system": c.T("Instructions"), "tools": c.T("Tools"), "user": c.T("Requests"), "assistant": c.T("Replies"), "tool": c.T("Tool results"),
	}
	gauge := c.Gauge()
	row := func(name string, tokens int) []string {
		return []string{name, fmt.Sprintf("%6s", phrase.Count(tokens)), Bar(tokens, gauge.Window, 12)}
	}
	var rows [][]string
	for _, share := range shares {
		rows = append(rows, row(names[share.Name], share.Tokens))
	}
	rows = append(rows, row(c.T("Free"), max(gauge.Window-gauge.Used, 0)))
	c.screen.Show(Page{Kind: Table, Text: c.T("About %d of %d tokens", gauge.Used, gauge.Window), Rows: rows})
	return nil
}

// Bar draws a share of a whole in so many cells, with its percentage.
func Bar(part, whole, cells int) string {
	whole = max(whole, 1)
	full := min((part*cells+whole/2)/whole, cells)
	return strings.TrimSpace(fmt.Sprintf("%s%s %d%%", strings.Repeat("▰", full), strings.Repeat("▱", cells-full), (part*100+whole/2)/whole))
}

func (c *Chat) compact(ctx context.Context, how string) error {
	if how != "" && !strings.EqualFold(how, "summary") {
		return c.unknown(how, []string{"summary"})
	}
	if err := c.Compact(ctx, how != ""); err != nil {
		return err
	}
	_, err := c.measure(ctx)
	if err == nil {
		c.note(c.T("Compacted the conversation to %d of %d tokens.", c.Gauge().Used, c.Gauge().Window))
	}
	return err
}

func (c *Chat) clear(context.Context, string) error {
	c.Clear()
	c.note(c.T("This is a new conversation. /history has the earlier ones."))
	return nil
}

func (c *Chat) history(ctx context.Context, id string) error {
	if id == "" {
		all, err := c.History.WithPerson()
		if err != nil || len(all) == 0 {
			return errors.Join(err, errors.New(c.T("there is no saved conversation in this folder")))
		}
		var labels []string
		for _, s := range all {
			labels = append(labels, fmt.Sprintf("%s  %s  (%s)", s.Updated.Local().Format("01-02 15:04"), terminal.Line(s.Title, 44), s.ID))
		}
		var i int
		if i, id, err = c.pick(ctx, c.T("Which conversation?"), labels); err != nil {
			return err
		} else if i >= 0 {
			id = all[i].ID
		}
	}
	if err := c.Resume(id); err != nil {
		return err
	}
	return c.resumed()
}

func (c *Chat) resumed() error {
	c.note(c.T("Going on with conversation %s.", c.Log().ID()))
	return c.replay(c.Log(), lastTurns)
}

// replay shows the last turns of a saved conversation.
func (c *Chat) replay(log *history.Log, turns int) error {
	records, err := log.Transcript()
	start := len(records)
	for ; start > 0; start-- {
		if start == len(records) || records[start-1].Turn != records[start].Turn {
			if turns--; turns < 0 {
				c.note(c.T("The earlier turns are in `bulkhead history %s`.", log.ID()))
				break
			}
		}
	}
	for _, r := range records[start:] {
		switch e := r.Entry; {
		case e.Said != "":
			c.screen.Show(Page{Kind: Said, Text: e.Said})
		case e.Role == model.Assistant && strings.TrimSpace(e.Text) != "":
			c.screen.Show(Page{Kind: Reply, Text: e.Text})
		case e.Label != "":
			c.screen.Show(Page{Kind: Step, Text: e.Label})
		}
	}
	return err
}

func (c *Chat) export(_ context.Context, name string) error {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = c.Dirs.Home + "/" + rest
	}
	name, err := c.Export(name)
	if err == nil {
		c.note(c.T("Saved in %s.", name))
	}
	return err
}
