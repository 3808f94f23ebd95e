package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/protocol"
)

// maxBefore is the most of a file's old content that a watching plugin is sent.
const maxBefore = 2 << 20

// target returns the path that a change would really touch, if it may be changed.
func (c *call) target(a *action, name string, resolve func(string) (string, error)) (string, error) {
	switch {
	case c.shown.ReadOnly:
		return "", a.deny("%s declares itself read-only", c.shown.Tool)
	case c.ReadOnly():
		return "", a.deny("this work mode is read-only; describe the change instead")
	}
	rel, err := resolve(name)
	if err != nil {
		return "", a.deny("%v", err)
	}
	if decision := c.Rules.Path(rule.Write, rel); decision.Kind == rule.Deny {
		return "", a.deniedBy(decision)
	}
	return rel, nil
}

// approveChange asks, if it must, before the change that what describes. From the
// level given on, every such change needs approval.
func (c *call) approveChange(ctx context.Context, a *action, what, diff string, from config.Approval, paths ...string) error {
	p := petition{what: what, diff: diff}
	allowed := true
	for _, rel := range paths {
		p.widens = p.widens || protected(rel)
		allowed = allowed && c.Rules.Path(rule.Write, rel).Kind == rule.Allow
	}
	switch {
	case p.widens:
		p.what, p.fix = what+", which decides what git or Bulkhead runs,", "an interactive session"
	case !allowed && c.Approval().AtLeast(from):
		p.key = c.plugin.Name + " " + a.effect
	default:
		return nil
	}
	_, err := c.approve(ctx, a, p)
	return err
}

// read returns a file's content; nil and false if there is no such file.
func (g *Gate) read(rel string) (content []byte, exists bool, err error) {
	if info, err := g.Root.OS().Stat(rel); err == nil && info.Size() > protocol.MaxPayload {
		return nil, true, fmt.Errorf("%s is larger than %d MiB; change it with a command", rel, protocol.MaxPayload>>20)
	}
	content, err = g.Root.ReadFile(rel)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return content, true, err
}

func (c *call) write(ctx context.Context, a *action, w *protocol.Write, content []byte) error {
	rel, err := c.target(a, w.GetPath(), c.Root.Resolve)
	if err != nil {
		return err
	}
	a.target = rel
	old, exists, err := c.expected(rel, w.GetExpect())
	if err != nil {
		return err
	}
	known, lastSeen := c.Log.Knows(rel, w.GetExpect())
	known = known || len(old) == 0
	if w.GetOverwrite() && !known && !bytes.Equal(old, content) {
		return c.unseen(ctx, rel, old, lastSeen)
	}
	if err := c.checkSecrets(a, rel, old, content); err != nil {
		return err
	}
	if exists && bytes.Equal(old, content) {
		return nil
	}
	diff := difference(rel, old, content)
	if err := c.approveChange(ctx, a, "writing "+rel, diff, config.ApprovalStrict, rel); err != nil {
		return err
	}
	err = c.edit(ctx, a, diff, []string{rel}, func() error {
		// The person may have taken minutes to answer.
		if _, _, err := c.expected(rel, w.GetExpect()); err != nil {
			return err
		}
		return c.Root.Write(rel, content)
	})
	if err != nil {
		return err
	}
	c.wrote(rel, old, exists)
	if !known {
		return nil
	}
	sum := sdk.Hash(content)
	c.contents.keep(sum, content)
	return c.Log.Append(history.Record{Seen: &history.Seen{Path: rel, Hash: sum}})
}

// expected returns a file's content if that is what the plugin means to replace.
func (c *call) expected(rel string, want []byte) (content []byte, exists bool, err error) {
	content, exists, err = c.read(rel)
	switch {
	case err != nil:
	case exists && len(want) == 0:
		err = fmt.Errorf("%s exists already; read it before you replace it", rel)
	case len(want) > 0 && (!exists || !bytes.Equal(sdk.Hash(content), want)):
		err = fmt.Errorf("%s changed while it was being edited; nothing was written, so try again", rel)
	}
	return content, exists, err
}

func (c *call) remove(ctx context.Context, a *action, r *protocol.Remove) error {
	rel, err := c.target(a, r.GetPath(), c.Root.ResolveEntry)
	if err != nil {
		return err
	}
	if err := c.approveChange(ctx, a, "deleting "+rel, "", config.ApprovalConfirm, rel); err != nil {
		return err
	}
	return c.edit(ctx, a, "", []string{rel}, func() error { return c.Root.Remove(rel) })
}

func (c *call) rename(ctx context.Context, a *action, r *protocol.Rename) error {
	from, err := c.target(a, r.GetFrom(), c.Root.ResolveEntry)
	if err != nil {
		return err
	}
	to, err := c.target(a, r.GetTo(), c.Root.ResolveEntry)
	if err != nil {
		return err
	}
	for _, hidden := range c.HiddenPaths() {
		if strings.HasPrefix(hidden, filepath.Join(c.Root.Dir(), from)+string(filepath.Separator)) {
			return a.deny("%s holds files that the user's rules hide", from)
		}
	}
	if err := c.approveChange(ctx, a, fmt.Sprintf("moving %s to %s", from, to), "", config.ApprovalStrict, from, to); err != nil {
		return err
	}
	return c.edit(ctx, a, "", []string{from, to}, func() error {
		if _, err := c.Root.OS().Lstat(to); err == nil {
			return fmt.Errorf("%s exists already; remove it first, or choose another name", to)
		}
		return c.Root.Rename(from, to)
	})
}

// wrote remembers the first content of each file that the call wrote.
func (c *call) wrote(rel string, old []byte, existed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.written {
		if w.GetPath() == rel {
			return
		}
	}
	w := &protocol.Written{Path: rel, Created: !existed}
	if existed && len(old) <= maxBefore {
		w.Before = append([]byte{}, old...)
	}
	c.written = append(c.written, w)
}

// checkWrites adds to the result what watching plugins say of the files written.
// A watcher that fails never fails the write.
func (c *call) checkWrites(ctx context.Context) (broken []string) {
	for _, written := range c.written {
		for _, plugin := range c.Kit.Watchers(written.GetPath()) {
			shown := event.Call{ID: c.shown.ID, Plugin: plugin.Name, Tool: "(checking a write)", ReadOnly: true}
			watcher := &call{Turn: c.Turn, plugin: plugin, shown: shown, budget: c.budget}
			got, err := watcher.invoke(ctx, &protocol.Invocation{Kind: &protocol.Invocation_Written{Written: written}})
			switch {
			case ctx.Err() != nil:
				return broken
			case err != nil:
				c.note("%s was not checked: %v", written.GetPath(), err)
			case got.GetText() != "":
				c.note("%s", got.GetText())
				broken = append(broken, got.GetText())
			}
		}
	}
	return broken
}
