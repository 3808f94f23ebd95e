package e2e

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

const userPlugins = "/.local/share/bulkhead/plugins/"

// unruly returns a path at which the test plugin has a name and a version.
func (w *world) unruly(name, version string) string {
	w.t.Helper()
	path, built := filepath.Join(w.outside, "v"+version, "bulkhead-plugin-"+name), testPlugin(w.t, "unruly")
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	if w.exists(path) {
		return path
	}
	if version == "1" {
		w.must(os.Symlink(built, path))
	} else {
		w.sh("cp " + built + " " + path + " && printf " + version + " >>" + path)
	}
	return path
}

func (w *world) installUnruly(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.bulkhead("plugin", "install", "--yes", w.unruly(name, "1")).ok()
	}
}

// listed returns the strongest entry of a name in `plugin list`, or nil.
func (w *world) listed(name string) map[string]any {
	w.t.Helper()
	for _, line := range w.bulkhead("plugin", "list", "--json").ok().jsonLines() {
		if line["name"] == name {
			return line
		}
	}
	return nil
}

func (w *world) wantNothingInstalled() {
	w.t.Helper()
	if left := w.sh("find ~/.local/share/bulkhead -mindepth 2 2>/dev/null || true"); left != "" {
		w.t.Errorf("left behind: %.500s", left)
	}
}

func (w *world) wantOffered(tool string, want bool) {
	w.t.Helper()
	if slices.Contains(w.toolNames(), tool) != want {
		w.t.Errorf("want %s offered to be %v, among %v", tool, want, w.toolNames())
	}
}

func how(tool, how string) modeltest.Reply { return call(tool, args{"how": how}) }

func TestPluginInstallNeedsAYes(t *testing.T) {
	w := newWorld(t, nil, call("Lint", nil), say("ok"))
	path := w.unruly("lint", "1")
	w.env = append(w.env, "BULKHEAD_YES=true")
	sum := w.sh("sha256sum " + path)[:64]
	w.bulkhead("plugin", "install", path).exits(1, "Plugin lint 1", sum, "change files in the workspace (write)", "TEAM_TOKEN", "add --yes")
	w.start("n\n", "plugin", "install", path).wait().exits(1, "nothing was done")
	w.wantNothingInstalled()

	w.start("Yes\r\n", "plugin", "install", path).wait().ok()
	if got := w.listed("lint"); got["origin"] != "user" || got["sha256"] != sum || got["loaded"] != true || got["tokens"].(float64) < 10 {
		t.Errorf("listed as %v", got)
	}
	w.run("go").ok()
	w.wantResults("Lint by lint 1")

	w.bulkhead("plugin", "remove", "lint").ok()
	w.wantNothingInstalled()
	w.bulkhead("plugin", "remove", "../lint").exits(1, "there is no plugin")
	w.bulkhead("plugin", "remove", "read").exits(1, "comes with Bulkhead", "tools setting")
	w.bulkhead("plugin", "remoove").exits(2)

	// The consent went with the file.
	w.sh("cp " + path + " ~" + userPlugins)
	contains(t, w.listed("lint")["problem"].(string), "without your consent")
}

func TestPluginTextCannotPassForItsPermissions(t *testing.T) {
	w := newWorld(t, nil)
	lacks(t, w.bulkhead("plugin", "install", w.unruly("spoofer", "1")).exits(1).stderr, "\n  may      only answer", "\x1b")
}

func TestPluginThatWasDroppedInOrChangedIsNotRun(t *testing.T) {
	w := newWorld(t, files{"a.txt": "alpha\n"}, call("Read", args{"file_path": "a.txt"}), say("ok"), call("Lint", nil), say("ok"))
	w.installUnruly("lint")
	installed := w.home + userPlugins + "bulkhead-plugin-lint"
	w.sh("printf 2 >>" + installed + "; cp " + w.unruly("stillborn", "1") + " " + w.unruly("read", "1") + " ~" + userPlugins)
	got := w.run("go").exits(0, "its file has changed since you installed it", "bulkhead plugin install "+installed, "stillborn is not loaded: it was put in place without")
	lacks(t, got.stderr, "a library is missing")
	w.wantOffered("Lint", false)
	w.wantResults("alpha")

	w.bulkhead("plugin", "install", "--yes", installed).ok()
	w.run("go").ok()
	w.wantResults("Lint by lint 2")
}

func TestPluginBesideBulkheadIsNotTakenForBundled(t *testing.T) {
	w := newWorld(t, nil)
	w.sh("mkdir ~/bin; cp " + binDir + "/bulkhead " + binDir + "/bulkhead-plugin-jobs " + w.unruly("lint", "1") + " ~/bin")
	contains(t, w.sh("~/bin/bulkhead plugin list --json"), `"origin":"bundled"`, `"origin":"stray"`, "lint is not loaded: it lies beside Bulkhead but did not come with it")
	contains(t, w.sh("~/bin/bulkhead plugin install --yes ~/bin/bulkhead-plugin-lint; ~/bin/bulkhead run go"), "Installed")
	w.wantOffered("Lint", true)
}

func TestPluginsAreSwappedWhileRunning(t *testing.T) {
	w := newWorld(t, nil, say("none"), how("Do", "hold"), say("first"), call("Do", nil), say("second"), say("none"))
	cmd := w.command()
	input, err := cmd.StdinPipe()
	w.must(err)
	w.must(cmd.Start())
	request := func() {
		_, err := io.WriteString(input, "go\n")
		w.must(err)
	}
	reach := func(n int) { w.until("the next request", func() bool { return len(w.server.Requests()) == n }) }
	request()
	reach(1)
	w.wantOffered("Do", false)

	w.installUnruly("unruly")
	request()
	w.until("the call is in flight", func() bool { return w.exists("held") })
	w.bulkhead("plugin", "install", "--yes", w.unruly("unruly", "2")).ok()
	w.write("go", "")
	request()
	reach(5)
	w.wantResults("Do by unruly 1: hold done", "Do by unruly 2")

	w.bulkhead("plugin", "remove", "unruly").ok()
	request()
	reach(6)
	w.wantOffered("Do", false)
	w.must(input.Close())
	w.must(cmd.Wait())
}

func TestPluginProvidersSettleAClash(t *testing.T) {
	w := newWorld(t, nil, call("Grep", nil), say("ok"), say("ok"))
	clash := "plugins grep (user) and read (bundled) both provide the tool Grep"
	w.bulkhead("plugin", "install", "--yes", w.unruly("grep", "1")).exits(0, clash)
	w.run("go").exits(1, clash, "[providers]")

	w.configure("[providers]\ngrep = \"Grep\"\n")
	w.run("go").ok()
	w.wantResults("Grep by grep 1")
	contains(t, w.bulkhead("plugin", "list").ok().stdout, "(Grep)")

	w.bulkhead("plugin", "remove", "grep").ok()
	w.run("go").exits(0, "the settings take it from plugin Grep", "bulkhead plugin install")
	w.wantOffered("Grep", false)
	w.wantOffered("Read", true)
}

func TestPluginGetsItsOwnSettingsAndSecrets(t *testing.T) {
	w := newWorld(t, nil, calls(how("One", "settings"), how("Two", "settings")), say("ok"))
	w.installUnruly("one", "two")
	w.env = append(w.env, "TEAM_TOKEN=value-one", "OTHER_TOKEN=value-two", "UNASKED=value-three")
	w.configure("[plugins.one]\ndepth = 3\nsecrets = [\"TEAM_TOKEN\", \"UNASKED\"]\n")
	w.run("go").ok()
	w.wantResults(`{"depth":3}[TEAM_TOKEN] false`, `{}[] false`)
}

func TestPluginPinsNameThePluginAndTheFix(t *testing.T) {
	w := newWorld(t, nil)
	w.installUnruly("old", "other", "right")
	sum := w.listed("right")["sha256"].(string)
	w.configure("[plugins.old]\nversion = \"2\"\n[plugins.other]\nsha256 = \"" + strings.Repeat("0", 64) + "\"\n[plugins.absent]\nversion = \"1\"\n" +
		"[plugins.my_tool]\ndepth = 1\n[plugins.right]\nversion = \"v1\"\nsha256 = \"" + strings.ToUpper(sum) + "\"\n")
	w.run("go").exits(0, `plugin old is pinned to version "2"`, "plugin other is pinned to the checksum 0000", "install the pinned one",
		"plugin absent is pinned in the settings but is not installed", "[plugins.my_tool] in the settings has no effect")
	for tool, want := range map[string]bool{"Old": false, "Other": false, "Right": true, "Read": true} {
		w.wantOffered(tool, want)
	}
}

func TestPluginToolsLoadOnDemandInASmallWindow(t *testing.T) {
	w := newWorld(t, nil, call("UseTool", args{"name": "Extra59"}), call("UseTool", args{"name": "Extra59", "arguments": args{"how": "this"}}), say("ok"))
	w.installUnruly("many")
	w.run("--ctx", "8k", "go").ok()
	w.wantOffered("Extra59", false)
	w.wantOffered("Read", true)
	w.wantResults(`"how"`, "Extra59 by many 1: this done")
	if !w.lastRequest().Extends(w.server.Requests()[0]) {
		t.Error("loading a tool changed the prefix")
	}
}

func TestPluginTestCallsAToolThroughTheGate(t *testing.T) {
	w := newWorld(t, nil)
	path := w.unruly("unruly", "1")
	w.bulkhead("plugin", "test", path, "Do").exits(1, "Let it make this call?")
	w.installUnruly("unruly")
	try := func(arguments ...string) *ended {
		return w.bulkhead(append([]string{"plugin", "test", "unruly"}, arguments...)...)
	}
	try("Nothing").exits(1, "Look")
	contains(t, try("Do", `{"how":"run"}`).ok().stdout, "did not declare the run permission")
	contains(t, try("Look", `{"how":"write"}`).ok().stdout, "denied")
	contains(t, try("Do", `{"how":"write"}`, "--approval", "strict").ok().stdout, "needs the user's approval")
	contains(t, try("Do", `{"how":"crash"}`).exits(1).stdout, "out of cheese")
	contains(t, try("Do", `{"how":"write"}`, "--json").ok().stdout, `"files":["large.txt"]`)
	w.bulkhead("undo").ok()
	if w.exists("large.txt") || len(w.server.Requests()) > 0 || len(w.bulkhead("history", "--json").ok().jsonLines()) > 0 {
		t.Error("the call left a file, a request or a conversation")
	}
}

func TestPluginTestFindsBreaches(t *testing.T) {
	w := newWorld(t, nil)
	got := w.bulkhead("plugin", "test", w.unruly("sloppy", "1")).exits(1, "plugin sloppy does not keep to the protocol")
	contains(t, got.stdout, "FAIL  declares the same at every start", `the subject of Sloppy, "nothing"`,
		"FAIL  refuses a tool that it does not have", "FAIL  refuses a kind of call", "ok    answers a call to Sloppy")
}

func TestPluginTestPassesEveryBundledPlugin(t *testing.T) {
	w := newWorld(t, nil)
	paths, _ := filepath.Glob(binDir + "/bulkhead-plugin-*")
	var all string
	for _, path := range paths {
		all += w.bulkhead("plugin", "test", path).ok().stdout
	}
	contains(t, all, "ok    answers a call to Bash", "ok    answers when told of a write", "ok    answers while another call waits")
}
