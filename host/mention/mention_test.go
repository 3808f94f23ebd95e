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
		"a/index.js": ";", "b/index.js": ";", "c/index.js": ";", "long.py": strings.Repeat("#\n", 100), "pay.csv": "1",
		".gitignore": "made.py\n", "made.py": "#", ".hooks/push.sh": "#", "vault/a.py": "#", "README.md": "#",
		"secrets.py": "A = 1", "wp-config.php": "<?php", "db.py": "connect(password='hunter')", "wide.py": "\xff\xfed\x00e\x00f\x00 \x00s\x00p\x00a\x00n\x00",
		"src/größe.py": "#", "src/e.py": "#", "my file.py": "#", "file.py": "#", "\u1100\u1161.py": "#",
	})
	if err := os.Symlink("pay.csv", filepath.Join(call.Workspace, "link.py")); err != nil {
		t.Fatal(err)
	}
	for request, want := range map[string]string{
		"In basket.py, use ./settings.json.":                "cart/basket.py",
		"`cart/basket.py:3`를 고쳐줘":                           "cart/basket.py",
		"Fix b/index.js, not the test":                      "b/index.js",
		"Truncate cuts too much, and the subtotal is wrong": "Text.GO cart/basket.py",
		"Fix span": "wide.py",
		"Fix src/größe.py, 'my file.py' and 가.py를": "src/größe.py my file.py \u1100\u1161.py",
		"Fix " + call.Workspace + "/src/e.py":      "src/e.py",
		"the basket is shared":                     "cart/basket.py",

		"fix index.js":                         "",
		"add a line to the settings":           "",
		"Create new.py with a basket":          "",
		"long.py link.py made.py a.py push.sh": "",
		"sum pay.csv as README.md says":        "",
		"Keep the secrets out of logs":         "",
		"chmod 600 wp-config.php db.py":        "",
		"Empty the basket in settings.json":    "",
	} {
		if got := strings.Join(Files(t.Context(), call, request, 100), " "); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

func TestALargeProjectYieldsOnlyCodeNamedByItsPath(t *testing.T) {
	files := map[string]string{"src/a.go": ";", "src/b.go": ";", "c.json": "1", "vault/a.py": "#"}
	for i := range maxProject {
		files[fmt.Sprint("data/", i)] = ""
	}
	got := Files(t.Context(), project(t, files), "src/a.go, b.go, c.json, vault/a.py and ../out.go", 100)
	if strings.Join(got, " ") != "src/a.go" {
		t.Errorf("got %q", got)
	}
}
