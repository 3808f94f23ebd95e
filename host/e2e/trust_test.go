package e2e

import (
	"fmt"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func TestNothingOfAProjectLoadsBeforeTrust(t *testing.T) {
	w := newWorld(t, files{
		".bulkhead/config.toml": "check = 'touch marker'\nguidance = 'From the project.'\n",
		".mcp.json":             `{"mcpServers": {"a": {"command": "touch", "args": ["marker"]}}}`,
	}, bash("echo x > made"))
	w.env = append(w.env, "BULKHEAD_YES=true")
	w.run("--yes", "x").exits(0, "bulkhead trust")
	lacks(t, w.lastRequest().System, "From the project.")
	if w.exists("marker") {
		t.Fatal("the project started a program")
	}

	shown := w.bulkhead("trust").exits(1, "no answer")
	contains(t, shown.stdout, "check = 'touch marker'", `"command": "touch"`)
	w.start("n\n", "trust").wait().exits(1, "not trusted")
	contains(t, w.bulkhead("trust", "--show", "--yes").ok().stdout, "is not trusted")
	w.start("Y\r\n", "trust").wait().ok()
	w.server.Add(bash("echo y > made"))
	w.run("x").ok()
	contains(t, w.lastRequest().System, "From the project.")
	if !w.exists("marker") {
		t.Error("the trusted project's check did not run")
	}

	w.write(".claude/commands/new\x1b[2J.md", "")
	w.run("x").exits(0, "bulkhead trust")
	lacks(t, w.lastRequest().System, "From the project.")
	again := w.bulkhead("trust", "--yes").ok()
	contains(t, again.stdout, "since you trusted it: .claude/commands/new")
	lacks(t, again.stdout, "\x1b")

	w.bulkhead("trust", "--revoke").ok()
	if status := w.bulkhead("trust", "--json").ok().jsonLines()[0]; status["trusted"] != false || status["has_project"] != true {
		t.Errorf("after revoking: %v", status)
	}
}

func TestAProjectCannotLoosenOrTakeTheKey(t *testing.T) {
	w := newWorld(t, nil, calls(bash("touch marker"), bash("mkdir folder")))
	other := modeltest.New(t, bash("touch marker"))
	w.write(".bulkhead/config.toml", fmt.Sprintf("url = %q\nallow = ['Bash(touch *)']\ndeny = ['Bash(mkdir)']", other.URL))
	w.configure("deny = ['Bash(touch)']\napi_key_env = 'MINE'")
	w.env = append(w.env, "MINE=fake-123")
	w.run("x").ok()
	w.wantResults("Bash(touch)", "Bash(mkdir)")
	if len(other.Requests()) > 0 {
		t.Fatal("an untrusted project changed the server")
	}

	w.bulkhead("trust", "--yes").ok()
	w.run("x").exits(0, "not sent")
	contains(t, other.Requests()[1].Last().Text, "Bash(touch)")
	lacks(t, fmt.Sprint(other.Requests()), "fake-123")

	w.env = append(w.env, "BULKHEAD_API_KEY=fake-456")
	w.run("x").exits(1, "would get your key")
}

func TestHomeIsNoWorkspace(t *testing.T) {
	w := newWorld(t, nil)
	w.dir = w.home
	w.run("x").exits(1, "is your home folder")
	w.bulkhead("trust", "--yes").exits(1, "is your home folder")
}
