package config

import (
	"path/filepath"
	"testing"
)

func TestBuiltInBundles(t *testing.T) {
	equal(t, machine{flags: "--bundle Minimal"}.load(t).Tools, []string{"Read", "Write", "Edit", "Bash"})
	shadowed := machine{files: files{"work/.bulkhead/bundles/review.toml": ""}, flags: "--bundle review", trusted: true}
	equal(t, shadowed.load(t).ReadOnlyTools, true)
}

func TestBundleChain(t *testing.T) {
	m := machine{trusted: true, files: files{
		userFile:                           "max_steps = 1\ncheck = 'user'",
		projectFile:                        "bundle = 'team'\ncheck = 'project'",
		"work/.bulkhead/bundles/team.toml": "format = 1\nextends = 'firm'\ncheck = 'team'\ndeny = ['B']",
		"data/bundles/firm/bundle.toml":    "extends = 'minimal'\nversion = '2'\nmax_steps = 2\ndeny = ['A']\n[plugins.x]\nversion = '1.0'",
		"data/bundles/bad/bundle.toml":     "format = 9",
	}}
	c := m.load(t)
	equal(t, []any{c.Check, c.MaxSteps, c.Deny, len(c.Tools), c.Plugins["x"].Version}, []any{"project", 2, []string{"A", "B"}, 4, "1.0"})
	equal(t, c.PluginDirs(), []string{filepath.Join(c.options.Dirs.Data, "bundles", "firm", "plugins")})

	var names []string
	for _, b := range ListBundles(c.options) {
		names = append(names, b.Name)
		equal(t, b.Problem != "", b.Name == "bad")
	}
	equal(t, names, []string{"bad", "default", "firm", "minimal", "review", "team"})

	m.trusted, m.flags = false, "--bundle team"
	m.fails(t, "bulkhead trust")
}

func TestAProjectKeepsTheLimitsOfTheUsersBundle(t *testing.T) {
	c := machine{trusted: true, files: files{
		userFile: "bundle = 'firm'", projectFile: "bundle = 'default'",
		"data/bundles/firm/bundle.toml": "extends = 'review'\ndeny = ['A']\ncheck = 'firm'\nallow_network = true",
	}}.load(t)
	equal(t, c.Settings, Settings{Mode: ModeAuto, Approval: ApprovalAuto, Bundle: "default", Deny: []string{"A"}, ReadOnlyTools: true})
}

func TestBundleByPath(t *testing.T) {
	c := machine{files: files{userFile: "bundle = 'sets/a.toml'", "config/sets/a.toml": "extends = 'b.toml'", "config/sets/b.toml": "check = 'b'"}}.load(t)
	equal(t, c.Check, "b")
}

func TestBadBundles(t *testing.T) {
	machine{flags: "--bundle nope"}.fails(t, `--bundle: there is no bundle "nope"; use one of default, minimal, review`)
	machine{flags: "--bundle a", files: files{
		"data/bundles/a/bundle.toml": "extends = 'b'", "data/bundles/b/bundle.toml": "\nextends = 'a'",
	}}.fails(t, "bundle.toml:2", "cycle (a, b, a)")
	machine{trusted: true, files: files{projectFile: "bundle = 'a.toml'", "work/a.toml": ""}}.fails(t, "trust does not cover")
	machine{trusted: true, flags: "--bundle a", files: files{
		"work/.bulkhead/bundles/a.toml": "extends = '../../b.toml'", "work/b.toml": "",
	}}.fails(t, "trust does not cover")
}
