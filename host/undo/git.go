package undo

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
	"example.com/bulkhead/sdk/paths"
)

// reverseTurn plans to take back a turn. A repository's HEAD, refs and index go
// back together or not at all.
//
// Of what belongs to other worktrees, only what was deleted comes back.
// Objects that the turn added stay, since later commits may use them. They are
// returned as if removed, so that a redo puts back any that git prunes meanwhile.
func (p *plan) reverseTurn(j *journal) (unreferenced []change, err error) {
	all := chains(j.changes)
	created, moved := map[string]bool{}, map[string]bool{}
	for _, c := range all {
		dir := gitstate.Dir(c.path)
		if c.path == dir && c.net().Before.Kind != tree.Folder {
			created[dir] = true
		}
		if _, known := moved[dir]; !known && gitstate.IsCore(c.path) {
			moved[dir] = gitstate.Mark(p.root, dir) != j.marks[dir]
		}
	}
	all = slices.DeleteFunc(all, func(c chain) bool {
		dir := gitstate.Dir(c.path)
		added := gitstate.IsObject(c.path) && c.net().Before.Kind == tree.Absent
		if added && !created[dir] && c.net().After.IsSavedFile() {
			unreferenced = append(unreferenced, change{Delta: c.net().Reversed()})
		}
		foreign := gitstate.IsForeign(c.path) && c.net().After.Kind != tree.Absent
		return (added || foreign) && !created[dir]
	})
	all = p.withoutRemovedWorktrees(all)
	first := len(p.result.LeftAlone)
	if err := p.reverse(all); err != nil {
		return nil, err
	}
	p.spare(moved, first)
	return unreferenced, nil
}

// withoutRemovedWorktrees leaves out git's record of each worktree that has gone
// from outside the workspace. Brought back, it would only block its branch.
func (p *plan) withoutRemovedWorktrees(all []chain) []chain {
	var gone []string
	for _, c := range all {
		if !gitstate.IsForeign(c.path) || path.Base(c.path) != "gitdir" {
			continue
		}
		contents, _ := p.contents(c.net().Before) // Without it, the plan reports the missing copy.
		place := strings.TrimSpace(string(contents[0]))
		if _, inside := paths.Within(p.root.Dir(), place); filepath.IsAbs(place) && !inside {
			if _, err := os.Lstat(place); err != nil {
				gone = append(gone, path.Dir(c.path)+"/")
			}
		}
	}
	return slices.DeleteFunc(all, func(c chain) bool {
		return slices.ContainsFunc(gone, func(dir string) bool { return strings.HasPrefix(c.path+"/", dir) })
	})
}

// spare drops the steps in repositories that have moved, or in which a core file
// was left alone from the first-th on, except for putting objects back.
func (p *plan) spare(moved map[string]bool, first int) {
	left := slices.Clone(p.result.LeftAlone[first:])
	p.result.LeftAlone = p.result.LeftAlone[:first]
	var dirs []string
	for dir := range moved {
		if moved[dir] {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range sortedSet(dirs) {
		p.leave(dir, gitMoved)
	}
	for _, l := range left {
		if dir := gitstate.Dir(l.Path); gitstate.IsCore(l.Path) && !moved[dir] {
			moved[dir] = true
			p.leave(dir, l.Path+": "+l.Reason)
		}
	}
	spared := func(rel string) bool { return moved[gitstate.Dir(rel)] }
	p.result.LeftAlone = append(p.result.LeftAlone, slices.DeleteFunc(left, func(l Left) bool { return spared(l.Path) })...)
	p.result.Merged = slices.DeleteFunc(p.result.Merged, spared)
	p.steps = slices.DeleteFunc(p.steps, func(c change) bool {
		return spared(c.Path) && (!gitstate.IsObject(c.Path) || c.After.Kind == tree.Absent)
	})
}
