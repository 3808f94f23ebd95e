package chat

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/bulkhead/host/skill"
	"example.com/bulkhead/host/terminal"
)

const (
	recalled     = 8
	summaryWidth = 160
)

func (c *Chat) recall(ctx context.Context, words string) error {
	if words == "" {
		return errors.New(c.T("give the words to look for, as in: /recall login bug"))
	}
	best, total, err := c.Recall(ctx, words, recalled, nil)
	if err != nil {
		return err
	}
	for _, passage := range best {
		c.screen.Show(Page{Kind: Table, Text: passage.Source})
		c.note(c.Secrets.Mask(passage.Text))
	}
	if total == 0 {
		c.note(c.T("Nothing was found."))
	} else if total > len(best) {
		c.note(c.T("… %d more", total-len(best)))
	}
	return nil
}

// memory adds a note, or lists the notes.
func (c *Chat) memory(_ context.Context, note string) error {
	if note != "" {
		if err := c.Notes().Add(c.Secrets.Mask(note)); err != nil {
			return err
		}
	}
	notes, err := c.Notes().Read()
	if err != nil {
		return err
	}
	var rows [][]string
	for _, note := range notes {
		rows = append(rows, []string{"-", c.Secrets.Mask(note)})
	}
	c.table(rows, c.T("There are no notes for this project."))
	c.note(c.T("/memory TEXT adds a note, and `bulkhead notes --edit` opens them."))
	return nil
}

func (c *Chat) skills(context.Context, string) error {
	var rows [][]string
	for _, cmd := range c.own() {
		rows = append(rows, []string{"/" + cmd.name, cmd.summary})
	}
	c.table(rows, c.T("There are no skills or commands. They live in .agents/skills and .agents/commands."))
	return nil
}

// own returns the person's commands and skills. They are read when first needed
// after each line, not at every key.
func (c *Chat) own() []command { return (*c.library.Load())() }

func (c *Chat) forgetLibrary() {
	read := sync.OnceValue(func() (commands []command) {
		library := c.Library()
		for _, item := range slices.Concat(library.Commands, library.Skills) {
			commands = append(commands, c.ownCommand(item))
		}
		return commands
	})
	c.library.Store(&read)
}

func (c *Chat) ownCommand(item skill.Item) command {
	document, err := item.Read()
	if err != nil {
		document.Description = err.Error()
	}
	// The session expands it, so only what the person typed can attach a file.
	run := func(ctx context.Context, argument string) error { return c.request(ctx, "/"+item.Name+" "+argument) }
	return command{name: item.Name, summary: terminal.Line(document.Description, summaryWidth), run: run, turn: true}
}
