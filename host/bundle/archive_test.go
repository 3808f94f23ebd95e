package bundle

import (
	"archive/zip"
	"fmt"
	"path"
	"strings"
	"testing"
)

func FuzzNoEntryLeavesTheStage(f *testing.F) {
	for _, name := range []string{"bundle.toml", "base-1.toml", "base-/../../a.toml", "plugins/bulkhead-plugin-a.exe", "plugins/bulkhead-plugin-a/../../../b", `C:\a`} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if dir, _ := path.Split(name); limit(name) > 0 && (dir != "" && dir != "plugins/" || strings.ContainsAny(name, `\:`) || strings.Contains(name, "..")) {
			t.Errorf("%q is accepted", name)
		}
	})
}

func TestBoundsHoldBeforeAnythingIsUnpacked(t *testing.T) {
	plugins := func(count int, size uint64) (files []*zip.File) {
		for i := range count {
			files = append(files, &zip.File{FileHeader: zip.FileHeader{Name: fmt.Sprint("plugins/bulkhead-plugin-", i), UncompressedSize64: size}})
		}
		return files
	}
	for want, files := range map[string][]*zip.File{
		"more than 500 entries": plugins(501, 1),
		"larger than 1024 MiB":  plugins(2, 1<<63),
		"more than 4 GiB":       plugins(5, 1<<30),
		"twice":                 append(plugins(1, 1), plugins(1, 1)...),
	} {
		if _, err := index(&zip.Reader{File: files}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := index(&zip.Reader{File: plugins(4, 1<<30)}); err != nil {
		t.Error(err)
	}
}
