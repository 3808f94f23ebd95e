package mention

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/bulkhead/sdk"
)

func project(t *testing.T, files map[string]string) *sdk.Call {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o755)
		}
		if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return &sdk.Call{Workspace: dir, Hidden: []string{"vault"}}
}

func TestFiles(t *testing.T) {
	call := project(t, map[string]string{
		"cart/basket.py": "def add(): pass\ndef subtotal(): pass\n", "Text.GO": "func (t *T) Truncate() {}\n", "settings.json": "{}",
		"a/index.js": "", "b/index.js": "", "c/index.js": "", "long.py": strings.Repeat("#\n", 100), "pay.csv": "1",
		".gitignore": "local.json\n", "local.json": "{}", ".hooks/push.sh": "", "vault/key.py": "", "README.md": "",
	})
	if err := os.Symlink("pay.csv", filepath.Join(call.Workspace, "link.py")); err != nil {
		t.Fatal(err)
	}
	for request, want := range map[string]string{
		"In basket.py, use ./settings.json.":                "cart/basket.py settings.json",
		"`cart/basket.py:3`를 고쳐줘":                           "cart/basket.py",
		"Fix b/index.js, not the test":                      "b/index.js",
		"Truncate cuts too much, and the subtotal is wrong": "Text.GO cart/basket.py",
		"the basket is shared":                              "cart/basket.py",

		"fix index.js":                              "",
		"add a line to the settings":                "",
		"Create new.py with a basket":               "",
		"long.py link.py local.json key.py push.sh": "",
		"sum pay.csv as README.md says":             "",
		"Don’t ever open basket.py":                 "",
		"test it without reading basket.py":         "",
		"basket.py는 읽지 마":                           "",
	} {
		if got := strings.Join(Files(t.Context(), call, request, 100), " "); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

func TestALargeProjectYieldsOnlyCodeNamedByItsPath(t *testing.T) {
	files := map[string]string{"src/a.go": "", "src/b.go": "", "c.json": "", "vault/key.py": ""}
	for i := range maxProject {
		files[fmt.Sprint("data/", i)] = ""
	}
	got := Files(t.Context(), project(t, files), "src/a.go, b.go, c.json, vault/key.py and ../out.go", 100)
	if strings.Join(got, " ") != "src/a.go" {
		t.Errorf("got %q", got)
	}
}
