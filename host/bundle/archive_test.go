package bundle

import (
	"archive/zip"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/install"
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

// The first release packed this archive. Its plugin is a script that cannot start here.
func TestAReleasedArchiveOpensWhole(t *testing.T) {
	in := Installer{Shelf: install.Shelf{Dirs: config.Dirs{Data: t.TempDir()}}}
	stage, err := in.NewStage()
	if err != nil {
		t.Fatal(err)
	}
	name, err := open("testdata/format1.zip", "2318be372d308c29ed2d3e78bbba5e2087fda23c26582ae90e689b7d84949e28", stage)
	if err != nil {
		t.Fatal(err)
	}
	c, err := in.load(name, stage.Dir)
	if err != nil {
		t.Fatal(err)
	}
	plugin, _ := os.ReadFile(filepath.Join(stage.Dir, pluginDir, "bulkhead-plugin-word-count"))
	got := fmt.Sprintf("%s %q %v %v %q %s %q %v", name, c.Bundles[0].Description, c.Tools, c.Deny, c.Guidance, c.Plugins["word-count"].Version, plugin, c.Warnings)
	if want := `writers "Tools for writers" [Read WordCount] [Write(src/)] "Use British spelling." 0.1.0 "#!/usr/games/word-count\n" []`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
