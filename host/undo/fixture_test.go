//go:build unix

package undo

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/workspace"
)

// failer is what *testing.T, *testing.B and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

// fixture is a workspace, base/work, with a store in base/store.
type fixture struct {
	t failer
	*Store
	base, dir string
	options   Options
	turns     int
}

// newFixture runs setUp, a shell line, in a new workspace.
func newFixture(t *testing.T, setUp string) *fixture {
	t.Helper()
	f := openFixture(t, t.TempDir(), Options{})
	f.sh(setUp)
	return f
}

func openFixture(t failer, base string, options Options) *fixture {
	f := &fixture{t: t, base: base, dir: filepath.Join(base, "work"), options: options}
	f.must(os.MkdirAll(f.dir, 0o755))
	root, err := workspace.Open(f.dir)
	f.must(err)
	f.options.Dir, f.options.Root = filepath.Join(base, "store"), root
	f.restart()
	t.Cleanup(func() {
		f.Close()
		root.Close()
	})
	return f
}

func (f *fixture) restart() {
	if f.Store != nil {
		f.must(f.Close())
	}
	var err error
	f.Store, err = Open(f.options)
	f.must(err)
}

// another is a second Bulkhead in the same workspace.
func (f *fixture) another() *fixture { return openFixture(f.t, f.base, f.options) }

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

// sh runs a line as the user.
func (f *fixture) sh(line string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = f.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.base, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=T", "GIT_COMMITTER_NAME=T", "EMAIL=t@example.com",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (f *fixture) begin() *Turn {
	f.turns++
	return f.Begin(TurnInfo{Conversation: "c", Turn: f.turns, Prompt: "do it"})
}

// during runs act as a command of the turn.
func (f *fixture) during(turn *Turn, act func()) Report {
	f.t.Helper()
	finish, err := turn.Command(f.background, CommandInfo{})
	f.must(err)
	act()
	report, err := finish()
	f.must(err)
	return report
}

func (f *fixture) command(turn *Turn, line string) Report {
	f.t.Helper()
	return f.during(turn, func() { f.sh(line) })
}

func (f *fixture) write(turn *Turn, rel, content string) {
	f.t.Helper()
	_, err := turn.Edit(f.background, []string{rel}, func() error { return f.root.Write(rel, []byte(content)) })
	f.must(err)
}

func (f *fixture) end(turn *Turn) Report {
	f.t.Helper()
	report, err := turn.End()
	f.must(err)
	return report
}

// turn runs each line as a command of one turn.
func (f *fixture) turn(lines ...string) Report {
	f.t.Helper()
	turn := f.begin()
	for _, line := range lines {
		f.command(turn, line)
	}
	return f.end(turn)
}

// undo and redo expect exactly the paths in left to be left alone.
func (f *fixture) undo(left ...string) Result {
	f.t.Helper()
	result, err := f.Undo(f.background, Scope{})
	return f.expect(result, err, left)
}

func (f *fixture) redo(left ...string) Result {
	f.t.Helper()
	result, err := f.Redo(f.background, "")
	return f.expect(result, err, left)
}

func (f *fixture) expect(result Result, err error, left []string) Result {
	f.t.Helper()
	f.must(err)
	if !slices.EqualFunc(result.LeftAlone, left, func(l Left, path string) bool { return l.Path == path }) {
		f.t.Fatalf("left alone: %v, want %v", result.LeftAlone, left)
	}
	return result
}

func (f *fixture) equal(got any, want string) {
	f.t.Helper()
	if fmt.Sprint(got) != want {
		f.t.Fatalf("got %q, want %q", fmt.Sprint(got), want)
	}
}

// picture maps each path to its type, mode and content, without the code under test.
type picture map[string]string

func (f *fixture) picture() picture {
	f.t.Helper()
	p := picture{}
	f.must(filepath.WalkDir(f.dir, func(name string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(name)
		if err != nil || name == f.dir {
			return err
		}
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(name)
			content = string(data)
		}
		p[strings.TrimPrefix(name, f.dir+"/")] = info.Mode().String() + " " + content
		return nil
	}))
	return p
}

func (f *fixture) want(want picture) {
	f.t.Helper()
	f.compare(f.picture(), want)
}

func (f *fixture) compare(got, want picture) {
	f.t.Helper()
	all := maps.Clone(want)
	maps.Copy(all, got)
	for _, rel := range slices.Sorted(maps.Keys(all)) {
		if got[rel] != want[rel] {
			f.t.Fatalf("%q is %.200q, want %.200q", rel, got[rel], want[rel])
		}
	}
}

// roundTrip checks that a turn can be undone and redone exactly, twice.
func (f *fixture) roundTrip(lines ...string) Report {
	f.t.Helper()
	before := f.picture()
	report := f.turn(lines...)
	after := f.picture()
	if maps.Equal(before, after) {
		f.t.Fatalf("%q changed nothing", lines)
	}
	for range 2 {
		f.undo()
		f.want(before)
		f.restart()
		f.redo()
		f.want(after)
	}
	return report
}

// fill makes the workspace large enough to be watched rather than walked.
func (f *fixture) fill() {
	f.must(os.Mkdir(f.dir+"/filler", 0o755))
	for i := range 1100 {
		f.must(os.WriteFile(fmt.Sprintf("%s/filler/%d", f.dir, i), nil, 0o644))
	}
}
