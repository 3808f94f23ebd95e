package verify

import (
	"fmt"
	"strings"
	"testing"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

func TestReport(t *testing.T) {
	got := sdktest.New(t, Plugin(), map[string]string{
		"good.json": "{}", "bad.json": "{", "comma.json": "[1,]", "binary.go": "\x00\x01\xff", "go.mod": "module a",
	}).Run("Verify", "{}")
	want := `Workspace: 1 broken, 1 checked, 3 not checked.
bad.json:1: unexpected end of JSON input
Not checked: comma.json:1: trailing comma (some tools allow this)
Not checked (binary): binary.go
Not checked (no parser): go.mod
No tests were run; to run them: go test ./...`
	if !got.Failed || got.Text != want {
		t.Errorf("failed %v:\n%s", got.Failed, got.Text)
	}
}

func TestDefaultIsWhatTheTurnChanged(t *testing.T) {
	plugin := Plugin()
	plugin.Permissions = append(plugin.Permissions, sdk.Write)
	kit := sdktest.New(t, plugin, map[string]string{"old.json": "{", "gone.json": "{"})
	if err := kit.Host.Write(sdk.File{Path: "new.json", Content: []byte("{}")}); err != nil {
		t.Fatal(err)
	}
	if err := kit.Host.Remove("gone.json"); err != nil {
		t.Fatal(err)
	}
	if got := kit.Run("Verify", "{}"); got.Failed || got.Text != "Changed this turn: 0 broken, 1 checked, 0 not checked." {
		t.Error(got.Text)
	}
}

func TestABadPathFailsButHidesNothing(t *testing.T) {
	got := sdktest.New(t, Plugin(), map[string]string{"a/b.json": "{}"}).Run("Verify", arguments{Paths: []string{"typo.json", "a", "a/b.json"}})
	if !got.Failed || got.Text != "0 broken, 1 checked, 0 not checked.\ntypo.json does not exist" {
		t.Error(got.Text)
	}
}

func TestReportKeepsToTheBudget(t *testing.T) {
	files := map[string]string{}
	for i := range 100 {
		files[fmt.Sprint(i, ".json")], files[fmt.Sprint(i, ".png")], files[fmt.Sprint(i, ".md")] = "{", "", "```"
	}
	kit := sdktest.New(t, Plugin(), files)
	kit.Call.Budget.Bytes = 1000
	got := kit.Run("Verify", "{}").Text
	if rest := fmt.Sprintf("And %d more broken files", 100-strings.Count(got, ".json")); len(got) > 1000 || !strings.Contains(got, rest) {
		t.Errorf("%d bytes:\n%s", len(got), got)
	}
}

func TestTestCommand(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"make test": {"Makefile": "all:\r\ntest: all\r\n", "go.mod": ""},
		"pnpm test": {"package.json": `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": ""},
		"pytest":    {"pyproject.toml": "[tool.pytest.ini_options]"},
		"":          {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`},
	} {
		if got := testCommand(sdktest.New(t, Plugin(), files).Call); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAfterWrite(t *testing.T) {
	const macros = "BEGIN_API(a) extern int a b;\n"
	for _, c := range []struct{ about, name, before, after, want string }{
		{"a clean edit", "a.json", "[1]", "[2]", ""},
		{"a new error", "a.json", "[1]", "[\n1 2]", "a.json:2: invalid character '2' after array element"},
		{"a new file", "a.py", "", "def f():\n", "a.py:1: the file ends in the middle of a statement"},
		{"an old error that moved", "a.py", "x = (\n", "import a\nx = (\n", ""},
		{"an old error that came to light", "a.py", "a =\n\n\nb = 1 +\n", "a = 1\n\n\nb = 1 +\n", ""},
		{"a new error above an old one", "a.py", "a = 1\nb =\n", "a = 1 +\nb =\n", "a.py:1: the line ends in the middle of an expression"},
		{"a new error among macros", "a.c", macros + "void f() {\n\n\n}\n", macros + "void f() {\n\n\n", `a.c:2: "{" is never closed`},
		{"a new file with macros", "a.c", "", macros, ""},
		{"one new error of two", "a.html", "<html><img src=a.png>\n<b>\n\n</b>", "<html><img src=a.png>\n<b>\n\n", "a.html:2: <b> is never closed"},
		{"a new doubt", "a.json", "[1]", "[1,]", "a.json:1: trailing comma (some tools allow this)"},
		{"a template", "a.json", "[1]", "[{{ a }}]", ""},
		{"no parser", "a.txt", "a", "(", ""},
	} {
		kit := sdktest.New(t, Plugin(), map[string]string{c.name: c.after})
		written := sdk.Written{Path: c.name, Created: c.before == "", Before: []byte(c.before)}
		if got, err := Plugin().Watch.Check(t.Context(), kit.Call, written); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.about, got, err)
		}
	}
}
