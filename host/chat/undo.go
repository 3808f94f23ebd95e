package chat

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/undo"
)

// scope reads a number of turns, and "files" or "conversation" for only that part.
func (c *Chat) scope(argument string) (scope undo.Scope, err error) {
	for word := range strings.FieldsSeq(strings.ToLower(argument)) {
		if part, ok := map[string]undo.Parts{"files": undo.Files, "conversation": undo.Conversation}[strings.TrimLeft(word, "-")]; ok {
			scope.Parts |= part
		} else if scope.Turns, err = strconv.Atoi(word); err != nil || scope.Turns < 1 {
			return scope, errors.New(c.T("%q is not a number of turns; give 1 or more", word))
		}
	}
	return scope, nil
}

func (c *Chat) undo(ctx context.Context, argument string) error {
	scope, err := c.scope(argument)
	if err != nil {
		return err
	}
	return c.undone(c.UndoTurns(ctx, scope))
}

func (c *Chat) redo(ctx context.Context, _ string) error { return c.undone(c.RedoTurns(ctx)) }

// undone shows what was done, even if an error then cut it short.
func (c *Chat) undone(done session.Undone, err error) error {
	var text strings.Builder
	for line := range strings.Lines(done.Text()) {
		text.WriteString(c.Host(strings.TrimSuffix(line, "\n")) + "\n")
	}
	if text.Len() > 0 {
		c.screen.Show(Page{Kind: Output, Text: text.String()})
	}
	return err
}

func (c *Chat) diff(ctx context.Context, argument string) error {
	scope, err := c.scope(argument)
	if err != nil {
		return err
	}
	diff, err := c.DiffTurns(ctx, scope)
	if errors.Is(err, undo.ErrNothingToUndo) || err == nil && len(diff.Files) == 0 {
		c.note(c.T("No changes."))
		return nil
	} else if err == nil {
		c.screen.Show(Page{Kind: Diff, Text: c.Secrets.Mask(diff.Patch())})
	}
	return err
}
