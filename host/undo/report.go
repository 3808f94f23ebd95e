package undo

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
)

// Kind says what happened to a path.
type Kind string

// The kinds of change.
const (
	Created  Kind = "created"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// Change is one changed path, relative to the workspace. A git folder or a
// dependency folder counts as one path. Any other folder is listed only when
// nothing in it is.
type Change struct {
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
}

// Report says what a command or a turn changed.
type Report struct {
	Changes []Change `json:"changes,omitempty"`
	// Lost are the paths whose earlier content undo cannot bring back.
	Lost []string `json:"lost,omitempty"`
}

// A chain is the changes of one path, oldest first. It has several links only
// where someone else changed the path between them.
type chain struct {
	path     string
	links    []tree.Delta
	observed bool
}

func (c chain) net() tree.Delta {
	return tree.Delta{Path: c.path, Before: c.links[0].Before, After: c.links[len(c.links)-1].After}
}

func byPath(c chain, rel string) int { return strings.Compare(c.path, rel) }

// chains groups changes by path, each folder before what it holds.
func chains(changes []change) (all []chain) {
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
	for _, ch := range changes {
		if len(all) == 0 || all[len(all)-1].path != ch.Path {
			all = append(all, chain{path: ch.Path})
		}
		c := &all[len(all)-1]
		c.observed = c.observed || ch.observed
		if n := len(c.links); n > 0 && c.links[n-1].After.Same(ch.Before) {
			ch.Before, c.links = c.links[n-1].Before, c.links[:n-1]
		}
		if ch.Before.Unsaved || !ch.Before.Same(ch.After) {
			c.links = append(c.links, ch.Delta)
		}
	}
	return slices.DeleteFunc(all, func(c chain) bool { return len(c.links) == 0 })
}

// loses reports whether d replaced content of which there is no copy.
func loses(d tree.Delta) bool {
	onlyMode := d.Before.SameContent(d.After) && d.Before.Mode != d.After.Mode
	return d.Before.Unsaved && !onlyMode
}

// moves pairs unsaved paths that went with the paths at which they turned up. The
// result maps each new path to the old one.
func moves(deltas []tree.Delta) map[string]string {
	went, moved := map[[8]byte]string{}, map[string]string{}
	for _, d := range deltas {
		if d.Before.Unsaved && d.After.Kind == tree.Absent && d.Before.Identity() != [8]byte{} {
			went[d.Before.Identity()] = d.Path
		}
	}
	for _, d := range deltas {
		if from, ok := went[d.After.Identity()]; ok && d.After.Unsaved && d.Before.Kind == tree.Absent {
			moved[d.Path] = from
			delete(went, d.After.Identity())
		}
	}
	return moved
}

func nets(all []chain) []tree.Delta {
	deltas := make([]tree.Delta, len(all))
	for i, c := range all {
		deltas[i] = c.net()
	}
	return deltas
}

func summarise(changes []change) (r Report) {
	all := chains(changes)
	deltas, moved := nets(all), map[string]bool{}
	for _, from := range moves(deltas) {
		moved[from] = true
	}
	for _, c := range all {
		if slices.ContainsFunc(c.links, loses) && !moved[c.path] {
			r.Lost = append(r.Lost, c.path)
		}
	}
	r.Changes = listChanges(deltas)
	return r
}

// listChanges takes deltas that are sorted by path.
func listChanges(deltas []tree.Delta) (changes []Change) {
	listed, holdsMore := map[string]bool{}, map[string]bool{}
	for _, d := range deltas {
		holdsMore[path.Dir(displayPath(d.Path))] = true
	}
	for _, d := range deltas {
		c := Change{displayPath(d.Path), Modified}
		if c.Path == d.Path {
			c.Kind = kindOf(d)
		}
		if !listed[c.Path] && (c.Kind == Modified || !holdsMore[c.Path]) {
			listed[c.Path] = true
			changes = append(changes, c)
		}
	}
	return changes
}

func kindOf(d tree.Delta) Kind {
	switch {
	case d.Before.Kind == tree.Absent:
		return Created
	case d.After.Kind == tree.Absent:
		return Deleted
	}
	return Modified
}

// displayPath lets a git folder stand for all that is in it.
func displayPath(rel string) string { return cmp.Or(gitstate.Dir(rel), rel) }

func diskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explain adds the fix to an error that has one.
func explain(err error) error {
	if diskFull(err) {
		return fmt.Errorf("%w; free some disk space and try again", err)
	}
	return err
}
