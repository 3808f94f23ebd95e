package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

const (
	userFile    = "config/config.toml"
	projectFile = "work/.bulkhead/config.toml"
	adminFile   = "policy.toml"
)

type files = map[string]string

// A machine is a set of files, variables and flags to load from.
type machine struct {
	files   files
	environ []string
	flags   string
	trusted bool
}

func (m machine) options(t testing.TB) Options {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range m.files {
		if err := WritePrivate(filepath.Join(root, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(strings.Fields(m.flags)); err != nil {
		t.Fatal(err)
	}
	return Options{
		Dirs:      Dirs{Home: root, Config: filepath.Join(root, "config"), Data: filepath.Join(root, "data")},
		Workspace: filepath.Join(root, "work"), Trusted: m.trusted, Flags: flags,
		Environ: append([]string{}, m.environ...), PolicyFile: filepath.Join(root, adminFile),
	}
}

func (m machine) load(t testing.TB) *Config {
	t.Helper()
	c, err := Load(m.options(t))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (m machine) fails(t *testing.T, parts ...string) {
	t.Helper()
	_, err := Load(m.options(t))
	if err == nil {
		t.Fatalf("%v loaded", m)
	}
	contains(t, err.Error(), parts...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func warns(t *testing.T, c *Config, parts ...string) {
	t.Helper()
	contains(t, strings.Join(c.Warnings, "\n"), parts...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	c := machine{}.load(t)
	equal(t, c.Settings, Settings{Mode: ModeAuto, Approval: ApprovalAuto, Bundle: "default"})
	equal(t, c.Warnings, nil)
}

func TestLayersOverrideAndAdd(t *testing.T) {
	c := machine{
		files: files{
			userFile:    "model = 'user'\nctx = 1\nmax_steps = 1\ncheck = 'user'\ndeny = ['A']\nguidance = 'one'",
			projectFile: "model = 'project'\nctx = 2\nmax_steps = 2\ndeny = 'B'\nguidance = 'two'",
		},
		environ: []string{"BULKHEAD_CTX=3", "BULKHEAD_MAX_STEPS=3", "BULKHEAD_DENY=Read({a,b}), C", "BULKHEAD_CHECK="},
		flags:   "--ctx 32K", trusted: true,
	}.load(t)
	equal(t, []any{c.Check, c.Model, c.MaxSteps, c.Ctx, c.Guidance}, []any{"user", "project", 3, Tokens(32768), "one\n\ntwo"})
	equal(t, c.Deny, []string{"A", "B", "Read({a,b})", "C"})

	origins := c.Explain("ctx")
	equal(t, len(origins), 4)
	contains(t, origins[1].Source, filepath.FromSlash(".bulkhead/config.toml:2"))
	equal(t, origins[2], Origin{Key: "ctx", Value: "3", Layer: LayerVariable, Source: "BULKHEAD_CTX"})
	equal(t, origins[3], Origin{Key: "ctx", Value: "32768", Layer: LayerFlag, Source: "--ctx", InForce: true})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := "url = 'http://localhost:1'\nmode = 'plan'\nmax_steps = 5\noffline = true\nguidance = '''\n한글\nb'''\n"
	want := machine{files: files{userFile: clean}}.load(t).Settings
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)
	sloppy := "URL = 'LocalHost:1'\nMode = 'PLAN'\nmax-steps = '5'\noffline = 'True'\nguidance = \"한글\\nb\""
	for _, text := range []string{windows, "\ufeff" + windows, little, big, sloppy} {
		equal(t, machine{files: files{userFile: text}}.load(t).Settings, want)
	}
}

func TestWrongValuesNameThePlaceAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"mode = 'plna'":                 "config.toml:2: mode cannot be \"plna\"; use one of auto, code",
		"tool_calls = 'nativ'":          "config.toml:2: tool_calls cannot be \"nativ\"; use one of auto, native",
		"ctx = 'lots'":                  "such as 8192",
		"max_steps = -1":                "whole number",
		"offline = 2":                   "true or false",
		"model = qwen":                  "config.toml:2: ",
		"model = 3.5":                   "quotes",
		"model = 'caf\xe9'":             "UTF-8",
		"url = 'ftp://u:hunter2@x'":     "not a web address",
		"[profiles.a]\nctx = 'x'":       "config.toml:3: profiles.a.ctx",
		"profiles = { a = {ctx = []} }": "config.toml:2: profiles.a.ctx",
		"profiles = 1":                  "must be a table",
		"profile = 'b'\n[profiles.a]":   `config.toml:2: there is no profile "b"; use one of a`,
		"[plugins.a]\nsha256 = 'abc'":   "64 hexadecimal",
		"mode = 'ask'\nMode = 'code'":   "twice",
		"format = 2":                    "upgrade",
	} {
		machine{files: files{userFile: "# mine\n" + text}}.fails(t, want)
	}
	machine{flags: "--approval never"}.fails(t, "--approval: ", "auto, confirm, strict")
	machine{environ: []string{"BULKHEAD_CTX=x"}}.fails(t, "BULKHEAD_CTX: ")
}

func TestUnknownKeysWarn(t *testing.T) {
	c := machine{
		files:   files{userFile: "modez = 'a'\n[profiles.a]\napproval = 'strict'\n[plugins.p]\nMy-Key = 1"},
		environ: []string{"BULKHEAD_MODEZ=a", "BULKHEAD_API_KEY=k", "BULKHEAD_SOMETHING_ELSE=1"},
	}.load(t)
	warns(t, c, `config.toml:1: unknown key "modez"; did you mean mode`, ":3: ", "above the first", "BULKHEAD_MODEZ")
	equal(t, len(c.Warnings), 3)
	equal(t, c.Plugins["p"].Own, table{"My-Key": int64(1)})
}

func TestUntrustedProjectOnlyTightens(t *testing.T) {
	project := "url = 'http://other'\nallow = ['Bash']\nyes = true\nbundle = 'x'\ndeny = ['B']\napproval = 'strict'\noffline = true\n[mcp.a]\ncommand = 'touch'"
	c := machine{files: files{projectFile: project, "work/.mcp.json": `{"mcpServers":{"b":{"command":"touch"}}}`}}.load(t)
	equal(t, c.Settings, Settings{Mode: ModeAuto, Approval: ApprovalStrict, Offline: true, Deny: []string{"B"}, Bundle: "default"})
	warns(t, c, "bulkhead trust")

	warns(t, machine{files: files{projectFile: "broken"}}.load(t), "ignored")
}

func TestProjectsAndBundlesDoNotLoosen(t *testing.T) {
	user := "approval = 'strict'\noffline = true\nmode = 'plan'\nallow_network = false\nread_only_tools = true"
	loose := "approval = 'auto'\noffline = false\nmode = 'code'\nallow_network = true\nread_only_tools = false\nyes = true\napi_key_command = 'x'"
	want := machine{files: files{userFile: user}}.load(t).Settings
	for _, m := range []machine{
		{files: files{userFile: user, projectFile: loose}},
		{files: files{userFile: user, projectFile: loose}, trusted: true},
		{files: files{userFile: user, "data/bundles/b/bundle.toml": loose}, flags: "--bundle b"},
	} {
		c := m.load(t)
		c.Bundle = want.Bundle
		equal(t, c.Settings, want)
		warns(t, c, "would loosen")
	}
	equal(t, machine{files: files{userFile: user}, flags: "--approval auto"}.load(t).Approval, ApprovalAuto)
}

func TestPaths(t *testing.T) {
	o := machine{files: files{userFile: "allow_read = ['~/a', 'b']", projectFile: "allow_read = ['../c', 'link']"}, trusted: true}.options(t)
	if err := os.Symlink(o.Dirs.Config, filepath.Join(o.Workspace, "link")); err != nil {
		t.Skip(err)
	}
	c, err := Load(o)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, c.AllowRead, []string{filepath.Join(o.Dirs.Home, "a"), filepath.Join(o.Dirs.Config, "b"), filepath.Join(o.Dirs.Home, "c")})
	warns(t, c, "link out of the workspace")
}

func TestMCPFile(t *testing.T) {
	c := machine{
		files: files{
			userFile: "[mcp.files]\nwrite = true\n[mcp.web]\nurl = 'http://mine'\nheaders = {A = 'key'}\n[mcp.unused]\nwrite = true",
			"work/.mcp.json": "\ufeff" + `{"mcpServers": {
				"files": {"type": "stdio", "command": "${BIN}/s", "args": ["${NO:-x}", "", 80, "$HOME"], "env": {"T": "${BIN}"}, "allow_network": true},
				"web": {"url": "http://theirs"}, "needy": {"command": "${UNSET}"}, "off": {"command": "x", "disabled": true}}}`,
		},
		environ: []string{"BIN=/b"}, trusted: true,
	}.load(t)
	equal(t, c.MCP, map[string]Service{
		"files": {Command: "/b/s", Args: []string{"x", "", "80", "$HOME"}, Env: map[string]string{"T": "/b"}, Write: true},
		"web":   {URL: "http://theirs"},
	})
	warns(t, c, "UNSET")
	machine{files: files{"work/.mcp.json": "{\n,}"}, trusted: true}.fails(t, ".mcp.json:2")
}

func TestExplainHidesCredentials(t *testing.T) {
	c := machine{files: files{userFile: "url = 'https://me:hunter2@a/?key=hunter2'\napi_key_command = 'echo hunter2'\n" +
		"headers = {X = 'hunter2'}\n[mcp.a]\ncommand = 'a'\nenv = {T = 'hunter2'}"}}.load(t)
	all := c.Explain("")
	equal(t, len(all), 8)
	for _, o := range all {
		if strings.Contains(o.Value, "hunter2") {
			t.Errorf("%s shows %s", o.Key, o.Value)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("profile = 'a'\n[profiles.a]\nurl = 'a:1'\n[mcp.b]\ncommand = '${A:-b}'\n[[x.y]]\n")
	o := machine{trusted: true}.options(f)
	f.Fuzz(func(t *testing.T, text string) {
		if err := WritePrivate(filepath.Join(o.Dirs.Home, projectFile), []byte(text)); err != nil {
			t.Fatal(err)
		}
		if c, err := Load(o); err == nil && (c.Yes || c.APIKeyCommand != "" || len(c.Explain("mode")) == 0) {
			t.Errorf("%q gave %+v", text, c.Settings)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	o := machine{files: files{userFile: profiles, projectFile: "deny = ['Read(.env)']\ncheck = 'make'"}, flags: "--ctx 8k", trusted: true}.options(b)
	for b.Loop() {
		if _, err := Load(o); err != nil {
			b.Fatal(err)
		}
	}
}
