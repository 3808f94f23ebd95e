package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/workers"
)

// Branch is what stands before a worker's name in the tree.
func Branch(r workers.Record) string { return strings.Repeat("│ ", min(max(r.Depth-1, 0), 8)) }

// workers shows the tree or, given a name, that worker's conversation so far.
func (c *Chat) workers(_ context.Context, name string) error {
	all, err := c.Workers()
	if err != nil {
		return err
	}
	if name == "" {
		c.listWorkers(all)
		return nil
	}
	i := slices.IndexFunc(all, func(r workers.Record) bool { return strings.EqualFold(r.Name, name) })
	if i < 0 {
		return errors.New(c.T("there is no worker %s; /workers lists them", name))
	}
	r := all[i]
	c.listWorkers(all[i : i+1])
	if r.Conversation == "" {
		c.screen.Show(Page{Kind: Reply, Text: cmp.Or(r.Summary, r.Task)})
		return nil
	}
	log, err := c.History.Open(r.Conversation)
	if err != nil {
		return err
	}
	return c.replay(log, lastTurns)
}

func (c *Chat) listWorkers(all []workers.Record) {
	var rows [][]string
	for _, r := range all {
		spent := c.N(r.Steps, "1 step", "%d steps") + ", " + c.T("%s tokens", phrase.Count(r.Tokens))
		rows = append(rows, []string{Branch(r) + r.Name, c.Host(string(r.State)), spent, strings.TrimSpace(r.Purpose + " " + r.Branch)})
	}
	c.table(rows, c.T("There are no workers in this conversation."))
}
