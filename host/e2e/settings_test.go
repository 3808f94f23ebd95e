package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func TestConfigExplainNamesEachLayerAndNoKey(t *testing.T) {
	w := newWorld(t, files{".bulkhead/config.toml": "\ufeff# ours\r\nctx = '16K'\r\n"})
	w.configure("max_step = 3\nheaders = { X-Auth = 'fake-111' }\n[plugins.x]\npassword = 'hunter'\nnote = 'fake-222'")
	w.env = append(w.env, "BULKHEAD_CTX=4096", "BULKHEAD_API_KEY=fake-222")
	w.bulkhead("trust", "--yes").ok()

	var layers []string
	for _, origin := range w.bulkhead("config", "explain", "ctx", "--json", "--ctx", "2k").ok().jsonLines() {
		layers = append(layers, fmt.Sprint(origin["layer"], " ", origin["value"], " ", origin["in_force"]))
	}
	contains(t, strings.Join(layers, ", "), "user 32768 false, project 16384 false, variable 4096 false, flag 2048 true")

	all := w.bulkhead("config", "explain").exits(0, `config.toml:4: unknown key "max_step"; did you mean max_steps?`)
	contains(t, all.stdout, ".bulkhead/config.toml:2 (overridden)", "~/.config/bulkhead/config.toml:1", "BULKHEAD_CTX", "plugins.x.password")
	lacks(t, all.stdout, "fake-111", "fake-222", "hunter")
	w.bulkhead("config", "explain", "approvat").exits(2, "did you mean approval?")
}

func TestBrokenSettingsStopBeforeAnyRequest(t *testing.T) {
	w := newWorld(t, nil)
	w.configure("deny = ['git push']")
	w.run("x").exits(1, "config.toml:4", "Bash(git status*)")
	w.configure("")
	w.run("--approval", "never", "x").exits(2, "--approval", "auto, confirm, strict")
	if n := len(w.server.Requests()); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
}

func TestOnlyTheChosenServerIsContacted(t *testing.T) {
	w := newWorld(t, nil, bash("true"))
	other := modeltest.New(t)
	w.configure(fmt.Sprintf("[profiles.other]\nurl = %q\napi_key_env = 'OTHER'", other.URL))
	w.env = append(w.env, "OTHER=fake-333", "OPENAI_BASE_URL="+other.URL, "OPENAI_API_KEY=fake-444")
	w.run("x").ok()
	if len(w.server.Requests()) != 2 || len(other.Requests()) != 0 {
		t.Errorf("the servers got %d and %d requests, want 2 and 0", len(w.server.Requests()), len(other.Requests()))
	}
	w.run("--profile", "other", "x").ok()
	contains(t, other.Requests()[0].Header.Get("Authorization"), "fake-333")
	w.run("--profile", "other", "--model", "m", "x").ok()
	w.env = append(w.env, "BULKHEAD_PROFILE=other")
	w.run("--url", w.server.URL, "x").ok()
	lacks(t, fmt.Sprint(w.lastRequest().Header), "fake-")
}

func TestBundlesGiveTeamsDifferentTools(t *testing.T) {
	w := newWorld(t, files{
		".bulkhead/config.toml":       "bundle = 'docs'",
		".bulkhead/bundles/docs.toml": "format = 1\nextends = 'review'\ntools = ['Read', 'Write']\nguidance = 'Use British spelling.'",
	})
	w.run("--bundle", "minimal", "x").ok()
	contains(t, fmt.Sprint(w.toolNames()), "[Bash Edit Read Write]")
	w.bulkhead("trust", "--yes").ok()
	w.run("x").ok()
	contains(t, fmt.Sprint(w.toolNames()), "[Read]")
	contains(t, w.lastRequest().System, "Use British spelling.")
}

// underPolicy runs bulkhead in a mount namespace of its own, in which /etc holds
// the policy and nothing else.
func (w *world) underPolicy(policy string, arguments ...string) *ended {
	w.t.Helper()
	etc := w.outside + "/etc"
	w.write(etc+"/bulkhead/policy.toml", policy)
	enter := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount --bind "$0" /etc && exec "$@"`, etc}
	probe := exec.Command(enter[0], append(enter[1:], "true")...)
	if out, err := probe.CombinedOutput(); err != nil {
		w.t.Skipf("cannot make a mount namespace: %v %s", err, out)
	}
	r := &running{Cmd: w.command(arguments...), t: w.t}
	r.Path, r.Args, r.Stdout, r.Stderr = probe.Path, append(enter, r.Args...), &r.stdout, &r.stderr
	w.must(r.Start())
	return r.wait()
}

func TestThePolicyHolds(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.underPolicy("ofline = true", "run", "x").exits(1, "administrator", "policy.toml:1", "offline")
	w.underPolicy("servers = ['models.test']", "run", "x").exits(1, "does not allow "+w.server.URL)
	w.underPolicy("plugins = []", "run", "x").exits(0, "does not list its checksum")
	if tools := w.toolNames(); len(tools) > 0 {
		t.Errorf("got the tools %q", tools)
	}

	w.configure("allow = ['Bash']\napproval = 'auto'")
	w.server.Add(calls(bash("touch marker"), bash("rm a")))
	w.underPolicy("approval = 'confirm'\ndeny = ['Bash(touch)']", "run", "--yes", "--approval", "auto", "x").exits(0, "approval stays confirm")
	w.wantResults("the rule Bash(touch)", "an interactive session")
	if w.exists("marker") || !w.exists("a") {
		t.Error("a command got past the policy")
	}
}
