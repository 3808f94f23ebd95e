package brief

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func hidesPrivate(name string) bool { return name == "private" }

func TestOnlyDefinedCommandsAreNamed(t *testing.T) {
	dir := folder(t, map[string]string{
		".git/HEAD": "ref: refs/heads/fix/login\n", "src/a.ts": "", "private": "", "pnpm-lock.yaml": "", "setup.py": "",
		"makefile":     "lint := x\r\nbuild deploy: a\r\n\ttest: no\r\n",
		"package.json": "\ufeff" + `{"scripts":{"test":"echo \"Error: no test specified\"","lint":"eslint ."}}`,
	})
	want := "{[Node Python] fix/login [make build pnpm run lint] [src/ makefile package.json pnpm-lock.yaml setup.py]}"
	if got := fmt.Sprint(Read(dir, hidesPrivate)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRulesAreReadAsSavedButNeverFromElsewhere(t *testing.T) {
	dir := folder(t, map[string]string{"Claude.md": "\xff\xfeT\x00a\x00b\x00s\x00\r\x00\n\x00", "private": "secret"})
	outside := folder(t, map[string]string{"key": "secret"})
	for _, target := range []string{filepath.Join(outside, "key"), "private"} {
		os.Remove(filepath.Join(dir, "AGENTS.md"))
		if err := os.Symlink(target, filepath.Join(dir, "AGENTS.md")); err != nil {
			t.Fatal(err)
		}
		if name, rules := Rules(dir, hidesPrivate); name != "Claude.md" || rules != "Tabs" {
			t.Errorf("with a link to %s: %s holds %q", target, name, rules)
		}
	}
}
