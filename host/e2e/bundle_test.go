package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestBundlesGiveTwoTeamsDifferentTools(t *testing.T) {
	packer := newWorld(t, files{
		"teams/base.toml": "guidance = \"Be brief.\"\n[plugins.lint]\nversion = \"1\"\n",
		"teams/docs.toml": "\ufeffExtends = \"base.toml\"\r\ntools = [\"Read\", \"Lint\"]\r\n",
		"teams/ops.toml":  "tools = [\"Bash\", \"Grep\"]\n[providers]\nGrep = \"grep\"\n",
	})
	packer.bulkhead("bundle", "pack", "teams/docs.toml").exits(1, "plugin lint is pinned in the settings but is not installed")
	packer.installUnruly("lint", "grep")
	packer.bulkhead("bundle", "pack", "teams/docs.toml", "-o", "teams/ops.toml").exits(1, "exists and is not a bundle's archive")
	packer.bulkhead("bundle", "pack", "minimal").exits(1, "built-in")
	packer.bulkhead("bundle", "pack", "teams/docs.toml").ok()
	packer.bulkhead("bundle", "pack", "teams/ops.toml").ok()

	w := anotherWorld(t, files{".bulkhead/config.toml": "bundle = \"docs\"\n"}, call("Lint", nil), say("ok"), call("Grep", nil), say("ok"), say("ok"))
	w.bulkhead("trust", "--yes").ok()
	w.run("go").exits(1, `there is no bundle "docs"`, "bulkhead bundle install")
	w.bulkhead("bundle", "install", packer.path("docs.zip")).exits(1, `| guidance = "Be brief."`, "Plugin lint 1", "(write)", "add --yes")
	w.wantNothingInstalled()
	for _, archive := range []string{"docs.zip", "ops.zip", "docs.zip"} {
		w.bulkhead("bundle", "install", "--yes", packer.path(archive)).ok()
	}
	listed := w.bulkhead("bundle", "list").ok().stdout
	contains(t, listed, "docs", "ops", "installed", "minimal")
	lacks(t, listed, ".toml")

	wantTools := func(want ...string) {
		t.Helper()
		if got := w.toolNames(); !slices.Equal(got, want) {
			t.Errorf("the tools are %v, want %v", got, want)
		}
	}
	w.run("go").ok()
	wantTools("Lint", "Read")
	w.wantResults("Lint by lint 1")
	contains(t, w.lastRequest().System, "Be brief.")
	w.run("--bundle", "ops", "go").ok()
	wantTools("Bash", "Grep")
	w.wantResults("Grep by grep 1")
	lacks(t, w.lastRequest().System, "Be brief.")

	w.sh("printf 2 >>~/.local/share/bulkhead/bundles/docs/plugins/bulkhead-plugin-lint")
	w.run("go").exits(0, "its file has changed", "bulkhead bundle install")
	wantTools("Read")

	w.bulkhead("bundle", "remove", "..").exits(1, "no bundle")
	w.bulkhead("bundle", "remove", "docs").ok()
	w.bulkhead("bundle", "remove", "ops").ok()
	w.wantNothingInstalled()
}

func TestBundleKeepsPluginsOutsideItIdle(t *testing.T) {
	write := func(name string) args { return args{"file_path": name, "content": "x"} }
	w := newWorld(t, nil, call("Write", write("a.txt")), say("ok"), call("Write", write("b.txt")), say("ok"))
	w.installUnruly("watcher")
	w.configure("[plugins.watcher]\nserver = \"some\"\n")
	w.run("go").exits(0, "asked to discover")
	w.wantOffered("Found", true)
	w.wantResults("watched a.txt")

	lacks(t, w.run("--bundle", "minimal", "go").ok().stderr, "asked to discover")
	lacks(t, w.results()[0], "watched")
}

// craft writes an archive with a true manifest, except for what manifest overrides.
func (w *world) craft(entries files, manifest args) string {
	sums := files{}
	for name, content := range entries {
		sums[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	}
	whole := args{"format": 1, "name": "team", "files": sums}
	maps.Copy(whole, manifest)
	raw, err := json.Marshal(whole)
	w.must(err)
	entries["manifest.json"] = string(raw)

	var out strings.Builder
	archive := zip.NewWriter(&out)
	for name, content := range entries {
		header := &zip.FileHeader{Name: name}
		if content == "link" {
			header.SetMode(os.ModeSymlink)
		}
		entry, err := archive.CreateHeader(header)
		w.must(err)
		_, err = io.WriteString(entry, content)
		w.must(err)
	}
	w.must(archive.Close())
	w.write("team.zip", out.String())
	return "team.zip"
}

func TestBundleArchivesThatAreWrongInstallNothing(t *testing.T) {
	w := newWorld(t, files{"own.toml": ""})
	const plugin = "plugins/bulkhead-plugin-lint"
	zeros, empty := strings.Repeat("0", 64), fmt.Sprintf("%x", sha256.Sum256(nil))
	for _, c := range []struct {
		entries  files
		manifest args
		want     string
	}{
		{files{"../../escaped": ""}, nil, `"../../escaped", a path that has no place`},
		{files{w.outside + "/escaped": ""}, nil, "a path that has no place"},
		{files{plugin + `\..\..\escaped`: ""}, nil, "a path that has no place"},
		{files{"base-/../../escaped.toml": ""}, nil, "a path that has no place"},
		{files{plugin: "link"}, nil, "not an ordinary file"},
		{files{}, args{"name": "../escaped"}, "a bundle cannot be called"},
		{files{}, args{"name": "Review"}, "the name of a built-in bundle"},
		{files{"later": ""}, args{"format": 2}, "newer Bulkhead"},
		{files{plugin: "x"}, args{"files": files{"bundle.toml": empty, plugin: zeros}}, plugin + ": its checksum is"},
		{files{plugin: "x"}, args{"files": files{"bundle.toml": empty}}, "the manifest does not list it"},
		{files{}, args{"files": files{"bundle.toml": empty, plugin: zeros}}, "it lacks"},
		{files{"bundle.toml": strings.Repeat("#", 2<<20)}, nil, "larger than 1 MiB"},
		{files{"bundle.toml": "tools = ["}, nil, "team.zip/bundle.toml:1"},
		{files{"bundle.toml": "extends = \"base-1.toml\"", "base-1.toml": "extends = \"bundle.toml\""}, nil, "cycle"},
		{files{"bundle.toml": "extends = \"" + w.path("own.toml") + "\""}, nil, "which is not in its archive"},
		{files{"bundle.toml": "[plugins.lint]"}, nil, "needs plugin lint"},
		{files{"bundle.toml": "[plugins.lint]\nsha256 = \"" + zeros + "\"", plugin: "x"}, nil, "plugin lint is pinned to the checksum"},
		{files{plugin: "x"}, nil, "plugin lint is not a program"},
	} {
		c.entries["bundle.toml"] += ""
		w.bulkhead("bundle", "install", "--yes", w.craft(c.entries, c.manifest)).exits(1, c.want)
	}
	good := w.craft(files{"bundle.toml": ""}, nil)
	w.bulkhead("bundle", "install", "--yes", "--sha256", zeros, good).exits(1, "get a fresh copy")
	w.write("cut.zip", w.read(good)[:100])
	w.bulkhead("bundle", "install", "--yes", "cut.zip").exits(1, "not a whole archive")
	w.wantNothingInstalled()
	lacks(t, w.sh("find .. ~"), "escaped")
	w.bulkhead("bundle", "install", "--yes", "--sha256", w.sh("sha256sum " + good)[:64], good).ok()
}

func TestAListedToolThatNoPluginHasGetsANotice(t *testing.T) {
	w := newWorld(t, files{"team.toml": `tools = ["Raed", "edit", "Gr*", "Def"]`}, say("ok"))
	w.run("--bundle", "team.toml", "go").exits(0, `matches ["Raed"]`, "bulkhead plugin list")
	w.wantOffered("Def", false)
}

func TestPackCarriesThePluginOfAListedTool(t *testing.T) {
	w := newWorld(t, files{"team.toml": `tools = ["Read", "lint"]`, "all.toml": `guidance = "x"`, "Review.toml": `guidance = "x"`})
	w.installUnruly("lint", "sound")
	contains(t, w.bulkhead("bundle", "pack", "team.toml").ok().stdout, "plugins  lint\n")
	contains(t, w.bulkhead("bundle", "pack", "all.toml").ok().stdout, "plugins  none\n")
	w.bulkhead("bundle", "pack", "Review.toml").exits(1, "the name of a built-in bundle")
	w.bulkhead("bundle", "pack", "team.toml", "-o", "nodir/x.zip").exits(1, "cannot write nodir/x.zip (no such file or directory)")
	w.sh("printf 2 >>~/.local/share/bulkhead/plugins/bulkhead-plugin-lint")
	w.bulkhead("bundle", "pack", "team.toml").exits(1, "its file has changed", `["lint"]`)
}
