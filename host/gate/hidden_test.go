package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func touch(t testing.TB, dir, names string) {
	for name := range strings.FieldsSeq(names) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheFinderFollowsTheWorkspace(t *testing.T) {
	dir := t.TempDir()
	var f finder
	want := func(names string) {
		t.Helper()
		found := f.within(dir, []string{"**/.env", "**/private", "conf/**/*.pem", "top/**", "*.key"})
		slices.Sort(found)
		if got := filepath.ToSlash(strings.ReplaceAll(strings.Join(found, " "), dir+string(filepath.Separator), "")); got != names {
			t.Errorf("got  %s\nwant %s", got, names)
		}
	}
	touch(t, dir, ".env a.key a/b.key a/private/.env a/x.pem conf/a/b/x.pem node_modules/m/.env top/a/b")
	want(".env a.key a/private conf/a/b/x.pem node_modules/m/.env top")
	touch(t, dir, "a/new/.env")
	if err := os.Rename(filepath.Join(dir, "node_modules"), filepath.Join(dir, "moved")); err != nil {
		t.Fatal(err)
	}
	want(".env a.key a/new/.env a/private conf/a/b/x.pem moved/m/.env top")
}

func BenchmarkFindingHiddenFilesAmong20000(b *testing.B) {
	dir, globs := b.TempDir(), []string{"**/.env", "**/*.pem"}
	for i := range 20_000 {
		touch(b, dir, fmt.Sprintf("p%d/d%d/f%d.txt", i/500, i/20, i))
	}
	time.Sleep(3 * time.Second) // What has only just changed is not remembered.
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			new(finder).within(dir, globs)
		}
	})
	b.Run("again", func(b *testing.B) {
		var f finder
		f.within(dir, globs)
		for b.Loop() {
			f.within(dir, globs)
		}
	})
}
