//go:build unix

package undo

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// history is the model: what the agent's part of the workspace looked like before
// and after each turn. The user's part is the folder user and the odd lines of the
// file shared, and undo must never touch it.
type history struct {
	*fixture
	done   []span
	undone [][]span
	users  picture
	lines  int // Makes every line of shared unique.
}

type span struct{ before, after picture }

func (h *history) split() (agents, users picture) {
	agents, users = picture{}, picture{}
	all := h.picture()
	for i, line := range strings.Split(all["shared"], "\n") {
		all[fmt.Sprint([]string{"agent", "user"}[i%2], " line ", i)] = line
	}
	delete(all, "shared")
	for rel, state := range all {
		if strings.HasPrefix(rel, "user") {
			users[rel] = state
		} else {
			agents[rel] = state
		}
	}
	return agents, users
}

func (h *history) wantAgents(agents picture) {
	gotAgents, gotUsers := h.split()
	h.compare(gotAgents, agents)
	h.compare(gotUsers, h.users)
}

func (h *history) changeLine(n int) {
	content, err := h.root.ReadFile("shared")
	h.must(err)
	lines := strings.Split(string(content), "\n")
	h.lines++
	lines[n] = fmt.Sprint("change ", h.lines)
	h.must(os.WriteFile(h.dir+"/shared", []byte(strings.Join(lines, "\n")), 0o644))
}

func drawPath(t *rapid.T, top string) string {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c.db"}), 1, 3).Draw(t, "path")
	return path.Join(top, path.Join(parts...))
}

func drawContent(t *rapid.T) []byte { return rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "content") }

// mutate makes one random change below top. Those that make no sense just fail.
func (h *history) mutate(t *rapid.T, top string) {
	root, rel := h.root.OS(), drawPath(t, top)
	_ = root.MkdirAll(path.Dir(rel), 0o755)
	switch rapid.IntRange(-1, 7).Draw(t, "change") {
	case -1:
		h.changeLine(2*rapid.IntRange(0, 2).Draw(t, "line") + min(len(top), 1))
	case 0, 1:
		_ = root.WriteFile(rel, drawContent(t), 0o644)
	case 2:
		_ = root.RemoveAll(rel)
	case 3:
		_ = root.Rename(rel, drawPath(t, top))
	case 4:
		_ = root.Chmod(rel, rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o750 | fs.ModeSetgid}).Draw(t, "mode"))
	case 5:
		_ = root.RemoveAll(rel)
		_ = root.Symlink(drawPath(t, ""), rel)
	case 6:
		_ = root.RemoveAll(rel)
		_ = root.Mkdir(rel, 0o711)
	case 7:
		_ = root.RemoveAll(rel)
		_ = root.WriteFile(rel, drawContent(t), 0o600)
	}
}

func (h *history) user(t *rapid.T) {
	h.mutate(t, "user")
	_, h.users = h.split()
}

// edit changes a path as the gate would. Undo's own errors fail the test.
func (h *history) edit(t *rapid.T, turn *Turn) {
	from, err := h.root.ResolveEntry(drawPath(t, ""))
	to, toErr := h.root.Resolve(drawPath(t, ""))
	if err != nil || toErr != nil {
		return
	}
	kind, content := rapid.IntRange(0, 2).Draw(t, "edit"), drawContent(t)
	_, err = turn.Edit(t.Context(), []string{from, to}, func() error {
		_ = []func() error{
			func() error { return h.root.Write(to, content) },
			func() error { return h.root.Remove(from) },
			func() error { return h.root.Rename(from, to) },
		}[kind]()
		return nil
	})
	h.must(err)
}

func (h *history) takeTurn(t *rapid.T) {
	before, _ := h.split()
	turn := h.begin()
	for range rapid.IntRange(1, 4).Draw(t, "steps") {
		switch rapid.IntRange(0, 4).Draw(t, "step") {
		case 0:
			h.user(t)
		case 1:
			h.edit(t, turn)
		case 2:
			h.during(turn, func() { // Another worker's edit overlaps.
				h.mutate(t, "")
				h.edit(t, turn)
				h.mutate(t, "")
			})
		default:
			h.during(turn, func() {
				for range rapid.IntRange(1, 4).Draw(t, "changes") {
					h.mutate(t, "")
				}
			})
		}
	}
	h.end(turn)
	after, _ := h.split()
	h.done, h.undone = append(h.done, span{before, after}), nil
}

func (h *history) undoSome(t *rapid.T) {
	if len(h.done) == 0 {
		t.Skip()
	}
	first := rapid.IntRange(0, len(h.done)-1).Draw(t, "first")
	result, err := h.Undo(t.Context(), Scope{Turns: len(h.done) - first})
	h.expect(result, err, nil)
	h.wantAgents(h.done[first].before)
	h.done, h.undone = h.done[:first:first], append(h.undone, h.done[first:])
}

func (h *history) redoLast(t *rapid.T) {
	if len(h.undone) == 0 {
		t.Skip()
	}
	h.redo()
	last := len(h.undone) - 1
	h.done, h.undone = append(h.done, h.undone[last]...), h.undone[:last]
	h.wantAgents(h.done[len(h.done)-1].after)
}

func TestUndoAndRedoRestoreEveryByteModeAndLink(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	// A run borrows these files for a moment, to get past the size from
	// which the workspace is watched.
	filler := newFixture(t, "")
	filler.fill()
	rapid.Check(t, func(rt *rapid.T) {
		h := &history{fixture: openFixture(rt, t.TempDir(), Options{})}
		h.must(h.root.Write("shared", []byte("0\n1\n2\n3\n4\n5\n")))
		start, users := h.split()
		h.users = users
		if rapid.Bool().Draw(rt, "watched") {
			h.must(os.Rename(filler.dir+"/filler", h.dir+"/filler"))
			h.turn("true")
			h.must(os.Rename(h.dir+"/filler", filler.dir+"/filler"))
			h.done = append(h.done, span{start, start})
		}
		rt.Repeat(map[string]func(*rapid.T){
			"turn": h.takeTurn, "another turn": h.takeTurn, "user": h.user, "undo": h.undoSome, "redo": h.redoLast,
			"restart": func(t *rapid.T) {
				if rapid.IntRange(0, 3).Draw(t, "really") == 3 {
					h.restart()
				}
			},
		})
	})
}
