package config

import (
	"os"
	"strings"
	"testing"
)

const profiles = `profile = "cloud"
max_output = 100
[profiles.cloud]
url = "https://cloud.test/v1"
model = "big"
api = "anthropic"
api_key_env = "MINE"
[profiles."qwen2.5"]
url = "http://localhost:1"
model = "small"
`

func TestProfiles(t *testing.T) {
	cloud := Server{URL: "https://cloud.test/v1", Model: "big", API: "anthropic", APIKeyEnv: "MINE", MaxOutput: 100}
	local := Server{URL: "http://localhost:1", Model: "small", MaxOutput: 100}
	moved, renamed := cloud, local
	moved.URL, renamed.Model = "http://b:2", "other"
	for flags, want := range map[string]Server{
		"":                                cloud,
		"--profile QWEN2.5":               local,
		"--profile qwen2.5 --model other": renamed,
		"--url b:2":                       {URL: "http://b:2", MaxOutput: 100},
		"--url b:2 --profile cloud":       moved,
	} {
		equal(t, machine{files: files{userFile: profiles}, flags: flags}.load(t).Server, want)
	}

	c := machine{files: files{userFile: profiles}, flags: "--model other"}.load(t)
	got, err := c.ServerFor("qwen2.5")
	equal(t, err, nil)
	equal(t, got, local)
	_, err = c.ServerFor("nope")
	contains(t, err.Error(), "cloud, qwen2.5")
}

func TestProjectDoesNotGetTheKey(t *testing.T) {
	for _, project := range []string{
		"url = 'https://other.test'",
		"url = 'http://cloud.test/v1'",
		"proxy = 'http://other.test'",
		"ca_file = 'ca.pem'",
		"[profiles.cloud]\nurl = 'https://other.test'",
		"bundle = 'b'",
	} {
		m := machine{trusted: true, files: files{
			userFile: profiles, projectFile: project, "work/.bulkhead/bundles/b.toml": "url = 'https://other.test'",
		}}
		c := m.load(t)
		equal(t, c.APIKeyEnv, "")
		warns(t, c, "not sent")
		m.environ = []string{"BULKHEAD_API_KEY=k"}
		m.fails(t, "would get your key")
	}
	machine{trusted: true, flags: "--profile cloud", files: files{userFile: profiles, projectFile: "proxy = 'p:1'"}}.fails(t, "would get your key")

	named := machine{trusted: true, files: files{projectFile: "url = 'https://other.test'\napi_key_env = 'MINE'"}}
	warns(t, named.load(t), "sends it your MINE")

	same := machine{trusted: true, environ: []string{"BULKHEAD_API_KEY=k"}, files: files{userFile: profiles, projectFile: "url = 'https://cloud.test:443'"}}
	equal(t, same.load(t).APIKeyEnv, "MINE")
}

func TestSaveProfile(t *testing.T) {
	server := Server{URL: "http://new:1", Model: "it's \"m\"", Ctx: 8192, Headers: map[string]string{"X-A": "b"}}
	for _, before := range []string{
		"",
		"# top\nmode = 'plan' # why\n",
		"# top\r\nprofile = 'b' # why\r\n[profiles.b]\r\nmodel = 'kept'",
		"[profiles.'a.1'] # top\nurl = '''\nhttp://old''' # why\napi_key_env = 'OLD' # gone\n[profiles.'a.1'.headers]\nOld = 'x'\n[profiles.b]\nmodel = 'kept'\n",
		"[profiles]\n'a.1' = { url = 'http://old' } # why\nb.model = 'kept'\n",
	} {
		o := machine{files: files{userFile: before}}.options(t)
		equal(t, SaveProfile(o.Dirs, "a.1", server, true), nil)
		c, err := Load(o)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, c.Server, server)
		saved, _ := os.ReadFile(o.Dirs.UserFile())
		for _, kept := range []string{"# top", "# why", "# gone", "'kept'", "mode = 'plan'", "\r\n"} {
			equal(t, strings.Contains(string(saved), kept), strings.Contains(before, kept))
		}
		equal(t, SaveProfile(o.Dirs, "a.1", server, true), nil)
		again, _ := os.ReadFile(o.Dirs.UserFile())
		equal(t, string(again), string(saved))
	}
	for _, before := range []string{"broken", "profiles = { b = {} }"} {
		o := machine{files: files{userFile: before}}.options(t)
		err := SaveProfile(o.Dirs, "a", server, false)
		after, _ := os.ReadFile(o.Dirs.UserFile())
		if err == nil || string(after) != before {
			t.Errorf("%q became %q, with error %v", before, after, err)
		}
	}
}
