package undo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/merge"
	"example.com/bulkhead/host/undo/tree"
)

// Why a path is left alone.
const (
	changedSince = "it has been changed since, and the two changes do not merge"
	neverSaved   = "its earlier content was not saved: it was too large, unreadable or in a dependency folder"
	cannotSave   = "it is too large to save, or unreadable, so it was not touched"
	copyMissing  = "its saved copy is missing or damaged"
	folderTaken  = "a file or link has taken the place of its folder"
	gitMoved     = "HEAD, a branch or the index has moved since"
)

func notRecordedReason(name string) string {
	if name == "." {
		return "what a command changed here could not be recorded"
	}
	return "this git folder lies outside the workspace; git reflog shows where HEAD was"
}

// maxText is the size up to which files are merged and shown in a diff.
const maxText = 16 << 20

// A plan works out the steps that take changes back. Making it changes nothing in
// the workspace, and saves whatever the steps will replace.
type plan struct {
	*Store
	ctx    context.Context
	result *Result
	// steps lead from the present to the goal, each folder before what it holds.
	steps []change
	now   map[string]tree.State
	goal  map[string]tree.State
}

func (s *Store) newPlan(ctx context.Context, result *Result) *plan {
	return &plan{Store: s, ctx: ctx, result: result, now: map[string]tree.State{}, goal: map[string]tree.State{}}
}

func (p *plan) leave(rel, reason string) {
	p.result.LeftAlone = append(p.result.LeftAlone, Left{Path: rel, Reason: reason})
}

// look saves and returns the present state of rel. It follows no link on the way.
func (p *plan) look(rel string) (state tree.State, err error) {
	if rel == "." {
		return tree.State{Kind: tree.Folder}, nil
	}
	if state, ok := p.now[rel]; ok {
		return state, nil
	}
	parent, err := p.look(path.Dir(rel))
	if err == nil && parent.Kind == tree.Folder {
		// The store drops a damaged copy on reading it, so a second look saves a good one.
		if state, err = p.scanner.Look(p.ctx, rel); err == nil && !p.intact(state) {
			state, err = p.scanner.Look(p.ctx, rel)
		}
	}
	p.now[rel] = state
	return state, err
}

func (p *plan) intact(state tree.State) bool {
	if !state.HasContent() {
		return true
	}
	_, err := io.Copy(io.Discard, p.blobs.Open(state.ID))
	return err == nil
}

// reverse plans to take back each chain.
func (p *plan) reverse(all []chain) error {
	removed := map[string]bool{}
	for _, c := range all {
		if _, err := p.look(c.path); err != nil {
			return err
		}
		if c.links[0].Before.Kind == tree.Absent {
			removed[strings.ToLower(c.path)] = true
		}
	}
	moved := p.movedBack(all)
	for _, c := range all {
		if c.net().After.Kind == tree.Absent && removed[strings.ToLower(c.path)] && p.now[c.path].Same(c.net().Before) {
			p.now[c.path] = tree.State{} // A file system that ignores case shows its twin, which is about to go.
		}
		goal, ok := moved[c.path]
		if !ok {
			var err error
			if goal, err = p.rewind(c); err != nil {
				return err
			}
		}
		p.aim(c.path, goal, c.observed)
	}
	return nil
}

// movedBack returns the goals of the unsaved paths that a rename can put back.
func (p *plan) movedBack(all []chain) map[string]tree.State {
	deltas, goals := nets(all), map[string]tree.State{}
	moved := moves(deltas)
	for _, d := range deltas {
		from, ok := moved[d.Path]
		now := p.now[d.Path]
		if ok && p.now[from].Kind == tree.Absent && (now.SameContent(d.After) || now.Kind == tree.Folder && d.After.Kind == tree.Folder) {
			p.now[d.Path], goals[d.Path], goals[from] = d.After, tree.State{}, d.After
		}
	}
	return goals
}

// aim adds the step that brings rel to goal, after any folders that it needs.
func (p *plan) aim(rel string, goal tree.State, observed bool) bool {
	switch {
	case p.now[rel].Same(goal):
	case !p.intact(goal):
		p.leave(rel, copyMissing)
		return false
	case goal.Kind != tree.Absent && !p.needFolder(path.Dir(rel)):
		p.leave(rel, folderTaken)
		return false
	default:
		p.goal[rel] = goal
		p.steps = append(p.steps, change{tree.Delta{Path: rel, Before: p.now[rel], After: goal}, observed})
	}
	return true
}

func (p *plan) needFolder(dir string) bool {
	state, planned := p.goal[dir]
	if !planned {
		state = p.now[dir]
	}
	if dir != "." && !planned && state.Kind == tree.Absent {
		return p.aim(dir, tree.State{Kind: tree.Folder, Mode: 0o755}, false)
	}
	return dir == "." || state.Kind == tree.Folder
}

// rewind returns what the path would be without the chain's changes.
func (p *plan) rewind(c chain) (tree.State, error) {
	now := p.now[c.path]
	state := now
	for _, d := range slices.Backward(c.links) {
		if d.After.Kind == tree.Folder && d.After.Unsaved && state.Kind != tree.File {
			p.result.Skipped = append(p.result.Skipped, c.path)
			return now, nil
		}
		next, reason, err := p.without(state, d)
		if err != nil {
			return now, err
		}
		if reason != "" {
			p.leave(c.path, reason)
			if now.Unsaved && now.Same(d.After) && d.Before.Kind == now.Kind {
				now.Mode = d.Before.Mode // That much can be done, and may make it readable.
			}
			return now, nil
		}
		state = next
	}
	if net := c.net(); state.Kind == tree.File && !state.Same(now) && !state.Same(net.Before) {
		p.result.Merged = append(p.result.Merged, c.path)
	}
	return state, nil
}

// without returns state with d taken back, or the reason why that cannot be.
func (p *plan) without(state tree.State, d tree.Delta) (_ tree.State, reason string, err error) {
	// A file and a folder swap places in two steps, and a kill may fall between them.
	halfSwapped := state.Kind == tree.Absent && swapsFolder(d)
	switch {
	case state.Same(d.Before) && !d.After.Same(d.Before):
		return state, "", nil
	case loses(d):
		return state, neverSaved, nil
	case state.Unsaved && state.Kind == tree.File && !state.SameContent(d.Before):
		return state, cannotSave, nil
	case state.Same(d.After) || halfSwapped || p.sameStaged(d.Path, state, d.After):
		return d.Before, "", nil
	case state.Kind != d.Before.Kind || state.Kind != d.After.Kind:
		return state, changedSince, nil
	}
	next := d.Before
	if state.Mode != d.After.Mode {
		next.Mode = state.Mode
	}
	switch {
	case state.SameContent(d.After):
	case state.SameContent(d.Before) || d.Before.SameContent(d.After):
		state.Mode = next.Mode
		return state, "", nil
	default:
		return p.merge(next, d.After, state)
	}
	return next, "", nil
}

// merge makes a file that has the changes from base to earlier and to present.
func (p *plan) merge(earlier, base, present tree.State) (_ tree.State, reason string, err error) {
	texts, ok, err := p.texts(base, earlier, present)
	if errors.Is(err, blob.ErrMissing) {
		return present, copyMissing, nil
	}
	if err != nil || !ok || present.Kind != tree.File {
		return present, changedSince, err
	}
	merged, ok := merge.ThreeWay(texts[0], texts[1], texts[2])
	if !ok {
		return present, changedSince, nil
	}
	earlier.Size = int64(len(merged))
	earlier.ID, err = p.blobs.Put([]byte(merged))
	return earlier, "", err
}

// texts loads the states, and reports whether all are text of a manageable size.
func (s *Store) texts(states ...tree.State) (texts []string, ok bool, err error) {
	if slices.ContainsFunc(states, func(state tree.State) bool { return state.Unsaved || state.Size > maxText }) {
		return nil, false, nil
	}
	contents, err := s.contents(states...)
	for _, content := range contents {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, false, err
		}
		texts = append(texts, string(content))
	}
	return texts, err == nil, err
}

// swapsFolder reports whether d puts a folder where a file or link was, or the reverse.
func swapsFolder(d tree.Delta) bool {
	return d.Before.Kind != tree.Absent && d.After.Kind != tree.Absent && (d.Before.Kind == tree.Folder) != (d.After.Kind == tree.Folder)
}
