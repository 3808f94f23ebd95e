package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/sdk/protocol"
)

// Steer lists, waits for, messages, merges or stops descendants.
func (b *Boss) Steer(ctx context.Context, request *protocol.SteerWorkers, readOnly bool) ([]*protocol.Worker, error) {
	chosen, err := b.choose(request.GetName())
	if err != nil || len(chosen) == 0 {
		return nil, err
	}
	if err := b.Tree.claim(ctx); err != nil {
		return nil, err
	}
	b.reopen(ctx, chosen)
	named := request.GetName() != ""
	switch request.GetAction() {
	case "list":
		if !named {
			// A list shows no summaries, so the workers stay unheard.
			var listed []*protocol.Worker
			for _, r := range chosen {
				listed = append(listed, b.describe(r))
			}
			return listed, nil
		}
	case "wait":
		if unheard := b.unheard(); named {
			chosen = chosen[:1]
		} else if len(unheard) > 0 {
			chosen = unheard
		}
		err = b.wait(ctx, chosen)
	case "stop":
		err = b.stop(ctx, chosen)
	case "send":
		chosen, err = chosen[:1], b.send(chosen[0], named, request.GetText(), readOnly)
	case "merge":
		chosen, err = b.merge(ctx, chosen, named, readOnly)
	default:
		err = fmt.Errorf("there is no action %q; use list, wait, send, merge or stop", request.GetAction())
	}
	return b.report(chosen), err
}

// choose returns the named descendant and its own, or all with no name.
func (b *Boss) choose(name string) ([]Record, error) {
	all := b.Tree.below(b.Name)
	if name == "" {
		return all, nil
	}
	var names []string
	for _, r := range all {
		if r.Name == slug(name) {
			return append([]Record{r}, b.Tree.below(r.Name)...), nil
		}
		names = append(names, r.Name)
	}
	return nil, fmt.Errorf("%q is not one of your workers. Yours are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// reopen puts right the children whose merge has since been taken back with git.
func (b *Boss) reopen(ctx context.Context, records []Record) {
	unmerged := sync.OnceValue(func() []string { return b.Shop.Unmerged(ctx) })
	for i, r := range records {
		if r.Parent == b.Name && r.State == Merged && slices.Contains(unmerged(), r.Branch) {
			records[i] = b.Tree.Update(r.Name, (*Record).unmerge)
		}
	}
}

func (b *Boss) send(r Record, named bool, text string, readOnly bool) error {
	switch {
	case !named || strings.TrimSpace(text) == "":
		return errors.New("send needs a worker's name and text")
	case r.Parent != b.Name:
		return fmt.Errorf("%s works for %s; send the message there", r.Name, r.Parent)
	case readOnly && r.Branch != "":
		return fmt.Errorf("%s commits to a branch, and this work mode is read-only", r.Name)
	case readOnly && !r.ReadOnly:
		r = b.Tree.Update(r.Name, func(r *Record) { r.ReadOnly = true })
	}
	delivered := false
	b.Tree.with(r.Name, func(w *worker) {
		if delivered = w.agent != nil; delivered {
			w.agent.Steer(text)
		}
	})
	if delivered {
		return nil
	}
	// Its last turn may be just ending.
	if err := b.wait(context.Background(), []Record{r}); err != nil {
		return err
	}
	return b.launch(r, text)
}

// merge merges the named child or, with no name, every child that is done.
func (b *Boss) merge(ctx context.Context, chosen []Record, named, readOnly bool) ([]Record, error) {
	if readOnly {
		return nil, errors.New("a merge changes files, and this work mode is read-only")
	}
	if named {
		chosen = chosen[:1]
	}
	chosen = slices.DeleteFunc(chosen, func(r Record) bool { return r.Parent != b.Name || r.Branch == "" || r.State == Merged })
	if len(chosen) == 0 {
		return nil, errors.New("there is nothing to merge: only a worker of your own with an unmerged worktree has a branch")
	}
	if err := b.wait(ctx, chosen); err != nil {
		return nil, err
	}
	for _, r := range chosen {
		var unheard bool
		b.Tree.with(r.Name, func(w *worker) { r, unheard = w.Record, w.unheard })
		if !named && r.State != Done && r.State != Conflict {
			continue
		}
		if err := b.stop(ctx, append([]Record{r}, b.Tree.below(r.Name)...)); err != nil {
			return nil, err
		}
		state, summary, err := b.Shop.Merge(ctx, r)
		if err != nil {
			return nil, fmt.Errorf("%s was not merged, nor any worker after it: %w", r.Name, err)
		}
		if state == Merged {
			summary += b.unfinished(r)
		}
		if unheard {
			summary += "\nIt said: " + r.Summary
		}
		b.Tree.Update(r.Name, func(r *Record) { r.State, r.Summary = state, summary })
	}
	return chosen, nil
}

// unfinished words what a worker's merge leaves undone.
func (b *Boss) unfinished(r Record) (text string) {
	if r.State != Done && r.State != Conflict {
		text = fmt.Sprintf(" It had not finished its task (%s).", r.State)
	}
	for _, below := range b.Tree.below(r.Name) {
		if below.Branch != "" && below.State != Merged {
			text += fmt.Sprintf(" The branch %s is not part of this: only %s can merge it.", below.Branch, below.Parent)
		}
	}
	return text
}
