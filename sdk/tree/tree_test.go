package tree_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
	"example.com/bulkhead/sdk/tree"
)

func list(t *testing.T, kit *sdktest.Kit, name string) (string, tree.Skipped) {
	t.Helper()
	files, skipped, err := tree.Files(t.Context(), kit.Call, name)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range files {
		if !strings.HasSuffix(f.Path, "ignore") {
			names = append(names, f.Path)
		}
	}
	return strings.Join(names, " "), skipped
}

func TestWalkSkipsAndCounts(t *testing.T) {
	kit := sdktest.New(t, sdk.Plugin{}, map[string]string{
		".gitignore": "\uFEFF*.log\r\nout/\r\n", ".ignore": "!keep.log\n", ".git/info/exclude": "mine\n", ".claude/x": "",
		"a.go": "", "a.log": "", "keep.log": "", "mine": "", "out/b.log": "", "secret/key": "",
		"src/.gitignore": "/gen.go\n", "src/gen.go": "", "src/sub/gen.go": "", "src/c.log": "",
	})
	kit.Call.Hidden = []string{"secret"}
	got, skipped := list(t, kit, "")
	if got != "a.go keep.log src/sub/gen.go" {
		t.Errorf("got %s", got)
	}
	want := "Skipped 6 ignored (.claude/, a.log, mine, out/, …; give one as the path to include it), 1 hidden by the user's rules."
	if skipped.String() != want {
		t.Errorf("got %s", skipped)
	}
	for name, want := range map[string]string{"src": "src/sub/gen.go", "out": "out/b.log", "a.log": "a.log", ".claude": ".claude/x"} {
		if got, _ := list(t, kit, name); got != want {
			t.Errorf("in %s: got %s, want %s", name, got, want)
		}
	}
	if _, _, err := tree.Files(t.Context(), kit.Call, "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWalkStaysInside(t *testing.T) {
	kit := sdktest.New(t, sdk.Plugin{}, map[string]string{"a": "", "secret": ""})
	kit.Call.Hidden = []string{"secret"}
	other := sdktest.New(t, sdk.Plugin{}, map[string]string{"b": ""}).Call.Workspace
	for link, target := range map[string]string{"in": "a", "loop": ".", "out": other, "outfile": filepath.Join(other, "b"), "peek": "secret"} {
		if err := os.Symlink(target, filepath.Join(kit.Call.Workspace, link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	if err := exec.Command("mkfifo", filepath.Join(kit.Call.Workspace, ".gitignore")).Run(); err != nil {
		t.Skip("needs mkfifo:", err)
	}
	got, skipped := list(t, kit, "")
	if got != "a in" || !slices.Equal(skipped.Special, []string{".gitignore", "loop", "out", "outfile", "peek"}) {
		t.Errorf("got %s; %s", got, skipped)
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	files := map[string]string{}
	for _, dir := range []string{"", "a/", "a/b/", "b/", "b/a/c/"} {
		for _, name := range []string{"x.o", "y.c", "{z}", "#n", "s p", "d"} {
			files[dir+name] = ""
		}
	}
	kit := sdktest.New(t, sdk.Plugin{}, files)
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-C", kit.Call.Workspace, "-c", "core.excludesFile="}, args...)...)
		out, err := command.Output()
		if err != nil {
			t.Skip("needs git:", err)
		}
		return string(out)
	}
	git("init")
	lines := []string{"*.o", "!x.o", "a", "a/", "/b", "b/*", "!b/a", "a/**", "**/c", "b/**/y.c", "{z}", "#n", `\#n`, "s p  ", "d/",
		"*", "!*/", "!*.c", "[xy].?", "[!x].c", "/*.c", "**/b/", "a/**/", "!a/b", "[", "**", "*/d", "/"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 80 {
		var rules [2]string
		for i := range 5 {
			rules[i%2] += lines[random.IntN(len(lines))] + "\n"
		}
		kit.SetFile(".gitignore", rules[0])
		kit.SetFile("b/.gitignore", rules[1])
		kept := strings.FieldsFunc(git("ls-files", "-zo", "--exclude-standard", "-x", ".gitignore"), func(r rune) bool { return r == 0 })
		if got, _ := list(t, kit, ""); got != strings.Join(kept, " ") {
			t.Fatalf("rules %q:\n got %s\nwant %s", rules, got, strings.Join(kept, " "))
		}
	}
}
