//go:build unix

package trust

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestLargeFilesAreNotHashedAgain(t *testing.T) {
	defer func(old time.Duration) { settled = old }(settled)
	settled = -time.Hour
	p := newProject(t)
	plugin := p.write(".bulkhead/plugins/p", strings.Repeat("a", largeFile))
	p.grant()

	// Only a checksum that was taken from the stamps can be this wrong.
	cache := filepath.Join(p.dirs.Project(p.root), stampFile)
	p.must(save(cache, map[string]string{stamp(plugin): "remembered"}))
	p.want(false)
	p.must(os.Remove(cache))
	p.want(true)

	info, err := os.Stat(plugin)
	p.must(err)
	for before := stamp(plugin); stamp(plugin) == before; {
		p.write(".bulkhead/plugins/p", strings.Repeat("b", largeFile))
		p.must(os.Chtimes(plugin, info.ModTime(), info.ModTime()))
	}
	p.want(false)
}

func TestLinksAndModes(t *testing.T) {
	p := newProject(t)
	target := p.write("tools/p", "one")
	dir := filepath.Dir(p.write(".bulkhead/config.toml", ""))
	p.must(os.Symlink("../tools", filepath.Join(dir, "plugins")))
	p.must(os.Symlink(".", filepath.Join(dir, "loop")))
	p.must(os.Symlink("../later", filepath.Join(dir, "dangling")))
	for _, change := range []func(){
		func() { p.write("tools/p", "two") },
		func() { p.must(os.Chmod(target, 0o700)) },
		func() { p.write("later", "") },
		func() { p.must(os.Symlink(os.DevNull, filepath.Join(dir, "device"))) },
	} {
		p.grant()
		change()
		p.want(false)
	}
	if err := grantNow(p.dirs, p.root); err == nil {
		t.Error("a device was trusted")
	}
}
