package gate

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/undo"
	"example.com/bulkhead/sdk/paths"
	"example.com/bulkhead/sdk/protocol"
)

// snapshots is a turn's place in the undo history.
type snapshots struct {
	// own is nil for a worker whose changes are undone with its parent's turn.
	own *undo.Turn

	changedMu sync.Mutex
	changed   map[string]bool
	lost      sync.Map
}

func (t *Turn) beginSnapshots() {
	t.changed = map[string]bool{}
	if t.Within == nil {
		t.own = t.Undo.Begin(undo.TurnInfo{Conversation: t.Conversation, Turn: t.Turn, Prompt: t.Request})
	}
}

func (t *Turn) undoTurn() *undo.Turn {
	if t.own != nil {
		return t.own
	}
	return t.Within.undoTurn()
}

// End closes the turn's record in the undo history.
func (t *Turn) End() error {
	if t.own == nil {
		return nil
	}
	t.Undo.JobsRunning(t.jobsRunning())
	if !t.logged() && t.own.Drop() {
		return nil // It never got going, and must not stand between undo and the turn before.
	}
	report, err := t.own.End()
	if untold := slices.DeleteFunc(report.Lost, t.needsNoWord); len(untold) > 0 {
		t.Emit(event.Event{Type: event.Notice, Text: t.Secrets.Mask(cannotRestore(untold))})
	}
	return err
}

func (t *Turn) logged() bool {
	requests := t.Log.State().Requests
	return len(requests) > 0 && requests[len(requests)-1].Turn == t.Turn
}

// needsNoWord reports whether a loss has been mentioned in this turn, or is only
// a commit in a worker's own worktree. If not, the caller mentions it.
func (t *Turn) needsNoWord(lost string) bool {
	_, told := t.lost.LoadOrStore(lost, true)
	return told || filepath.IsAbs(lost) && len(t.GitWritable) > 0
}

func cannotRestore(paths []string) string { return "Undo cannot restore " + some(paths) + "." }

// Changed lists the paths that the turn has changed, with those of its workers.
func (t *Turn) Changed() []string {
	if t.own != nil {
		var changed []string
		for _, change := range t.own.Changed() {
			changed = append(changed, change.Path)
		}
		return changed
	}
	t.changedMu.Lock()
	defer t.changedMu.Unlock()
	return slices.Sorted(maps.Keys(t.changed))
}

func (c *call) listChanged() *protocol.Reply {
	changed := c.Changed()
	for i, path := range changed {
		changed[i] = strings.ToValidUTF8(path, "\uFFFD")
	}
	return &protocol.Reply{Kind: &protocol.Reply_Paths{Paths: &protocol.Paths{Paths: changed}}}
}

// edit makes a change that undo can take back. If it cannot, a person decides.
// Only the last of rels may lose its content: what is moved can be moved back.
func (c *call) edit(ctx context.Context, a *action, diff string, rels []string, act func() error) error {
	if lost := c.Undo.TooLarge(rels[len(rels)-1:]); len(lost) > 0 {
		if _, err := c.approve(ctx, a, petition{what: "changing " + some(lost) + ", which undo cannot restore,", diff: diff}); err != nil {
			return err
		}
	}
	c.writing.Lock()
	changes, err := c.undoTurn().Edit(ctx, rels, act)
	c.writing.Unlock()
	if err == nil && slices.ContainsFunc(rels, protected) {
		c.Processes.AcceptChanges()
	}
	c.announce(changes, diff)
	return err
}

// unsaved returns what undo could not bring back, at or below absolute paths.
func (c *call) unsaved(ctx context.Context, absolute []string) []string {
	rels := c.relative(absolute)
	if len(rels) == 0 {
		return nil
	}
	unsaved, err := c.Undo.Unsaved(ctx, rels)
	if err != nil {
		return []string{fmt.Sprintf("%s with no snapshot (%v)", some(rels), err)}
	}
	return unsaved
}

func (g *Gate) relative(absolute []string) []string {
	var rels []string
	for _, abs := range absolute {
		if rel, ok := paths.Within(g.Root.Dir(), filepath.Clean(abs)); ok {
			rels = append(rels, rel)
		}
	}
	return rels
}

// watch takes a snapshot before a program runs. done, called after it, reports
// what it changed. names are the absolute paths that its command line mentions.
func (c *call) watch(ctx context.Context, names []string) (done func(), err error) {
	began := time.Now()
	finish, err := c.undoTurn().Command(ctx, undo.CommandInfo{Names: c.relative(names)})
	if err != nil {
		return nil, err
	}
	return func() {
		report, err := finish()
		c.announce(report.Changes, "")
		c.nameForbidden(report.Changes)
		if err != nil {
			c.tell("Warning: %v.", err)
		}
		if untold := slices.DeleteFunc(report.Lost, c.needsNoWord); len(untold) > 0 {
			c.tell("%s", cannotRestore(untold))
		}
		for _, job := range c.Processes.Jobs() {
			if !job.Started.Before(began) {
				go c.awaitJob(job)
			}
		}
	}, nil
}

// nameForbidden reports the changes that got past a deny rule. They are not put back,
// since they may be the person's own.
func (c *call) nameForbidden(changes []undo.Change) {
	byRule := map[string][]string{}
	for _, change := range changes {
		if decision := c.Rules.Path(rule.Write, change.Path); decision.Kind == rule.Deny && !protected(change.Path) {
			byRule[decision.Rule] = append(byRule[decision.Rule], change.Path)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byRule)) {
		c.tell("[%s changed while this ran, which the rule %s forbids; the user can undo the turn.]", some(byRule[text]), text)
	}
}

// awaitJob tells undo when the last job has ended, so that what changes after
// that is known to be the person's.
func (g *Gate) awaitJob(job *process.Job) {
	<-job.Done()
	if !g.jobsRunning() {
		g.Undo.JobsRunning(false)
	}
}

func (c *call) announce(changes []undo.Change, diff string) {
	if len(changes) == 0 {
		return
	}
	files := make([]event.File, len(changes))
	c.mu.Lock()
	c.changedMu.Lock()
	for i, change := range changes {
		files[i] = event.File{Path: change.Path, Kind: string(change.Kind)}
		c.files, c.changed[change.Path] = append(c.files, change.Path), true
	}
	c.changedMu.Unlock()
	c.mu.Unlock()
	c.Emit(event.Event{Type: event.Changed, Call: &c.shown, Files: files, Text: c.Secrets.Mask(diff)})
}

// some names the first few items and counts the rest.
func some(items []string) string {
	const few = 5
	if len(items) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}
