package config

import (
	"os"
	"strings"
	"testing"
)

func TestNothingLoosensThePolicy(t *testing.T) {
	sum := strings.Repeat("ab", 32)
	c := machine{
		files: files{
			adminFile: "approval = 'Confirm'\noffline = true\nno_outside = true\ndeny = ['A']\nplugins = ['" + strings.ToUpper(sum) + "']",
			userFile:  "allow = ['Bash']\nallow_hosts = ['a.test']\ndeny = []",
		},
		flags: "--approval auto --yes --offline=false --allow-network",
	}.load(t)
	equal(t, c.Settings, Settings{Mode: ModeAuto, Approval: ApprovalConfirm, Offline: true, Deny: []string{"A"}, Bundle: "default"})
	equal(t, []bool{c.Policy.NoOutside, c.Policy.AllowsPlugin(sum), c.Policy.AllowsPlugin("cd")}, []bool{true, true, false})
	for _, o := range c.Explain("approval") {
		equal(t, o.InForce, o.Layer == LayerPolicy)
	}
	equal(t, machine{files: files{adminFile: "approval = 'confirm'"}, flags: "--approval strict"}.load(t).Approval, ApprovalStrict)
}

func TestEmptyListsAllowNothing(t *testing.T) {
	p := machine{files: files{adminFile: "servers = []\nplugins = []"}}.load(t).Policy
	equal(t, p.AllowsServer("http://a") || p.AllowsPlugin("ab"), false)
	p = machine{files: files{adminFile: "offline = true"}}.load(t).Policy
	equal(t, p.AllowsServer("http://a") && p.AllowsPlugin("ab"), true)
}

func TestBrokenPolicyStopsTheStart(t *testing.T) {
	for _, text := range []string{"ofline = true", "offline", "approval = 'x'", "plugins = ['x']", "format = 2", "file = 'x'"} {
		machine{files: files{adminFile: text}}.fails(t, "administrator", "policy.toml:1")
	}
	o := machine{}.options(t)
	if err := os.Symlink("gone", o.PolicyFile); err != nil {
		t.Skip(err)
	}
	if _, err := Load(o); err == nil {
		t.Error("a policy that leads nowhere was passed over")
	}
}

func TestAllowedServers(t *testing.T) {
	p := Policy{Servers: []string{"localhost", "*.corp.test:8000", "https://gate.test/team/v1", "[::1]"}}
	for address, want := range map[string]bool{
		"http://localhost:11434": true, "http://localhost.other.test": false, "http://localhost@other.test": false,
		"http://a.CORP.test:8000/v1": true, "http://a.corp.test": false, "http://evilcorp.test:8000": false,
		"https://gate.test/team": true, "https://gate.test:443/team/v1/": true, "http://gate.test/team": false,
		"https://gate.test/team2": false, "https://gate.test/team/../x": false, "https://gate.test:8/team": false,
		"http://[::1]:80": true,
	} {
		if p.AllowsServer(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
	m := machine{files: files{adminFile: "servers = ['localhost']", userFile: profiles}}
	m.fails(t, "does not allow https://cloud.test")
	m.flags = "--profile qwen2.5"
	if _, err := m.load(t).ServerFor("cloud"); err == nil {
		t.Error("another profile got past the policy")
	}
	m.environ = []string{"BULKHEAD_PROXY=other.test:1"}
	m.fails(t, "other.test")
}
