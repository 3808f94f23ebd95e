package e2e

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// madeUpKey has the form of a well-known key.
const madeUpKey = "sk-" + "Zq3xV8mK2pL7wR5tY9bN4cH6jD1fG0sA"

// wantNowhere checks the requests, the output and what Bulkhead has saved.
// Undo's copies of the user's own files are left out.
func (w *world) wantNowhere(run *ended, secrets ...string) {
	w.t.Helper()
	lacks(w.t, run.stdout+run.stderr, secrets...)
	for _, request := range w.server.Requests() {
		lacks(w.t, request.Body, secrets...)
	}
	w.must(filepath.WalkDir(w.home+"/.local/state", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "undo" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			lacks(w.t, path+"\n"+w.read(path), secrets...)
		}
		return err
	}))
}

// lastMask is the last mask in the latest request.
func (w *world) lastMask() string {
	w.t.Helper()
	masks := regexp.MustCompile(`\[secret:\w+\]`).FindAllString(w.lastRequest().Body, -1)
	if len(masks) == 0 {
		w.t.Fatal("the request holds no mask")
	}
	return masks[len(masks)-1]
}

func read(name string) modeltest.Reply { return call("Read", args{"file_path": name}) }

func TestSecretsAreMaskedWhicheverToolFindsThem(t *testing.T) {
	w := newWorld(t, files{"api/.env": "PORT=3000\r\nDB_PASSWORD=fake-111\r\n", "app.py": "key = '" + madeUpKey + "'\n", "log.txt": "login with fake-222\n"},
		calls(read("api/.env"), call("Grep", args{"pattern": "key|login"}), bash("cut -d= -f2 api/.env"), bash("env"),
			call("Edit", args{"file_path": "app.py", "old_string": "key =", "new_string": "api ="})))
	w.env = append(w.env, "DEMO_API_KEY=fake-222", "BULKHEAD_API_KEY=fake-333", "BULKHEAD_LOG_LEVEL=trace")
	run := w.run("--json", "--yes", "my key is "+madeUpKey).ok()
	w.wantResults("PORT=3000", "login with [secret:", "3000", "PATH=", "")
	w.wantNowhere(run, "fake-111", "fake-222", "fake-333", madeUpKey)
	lacks(t, w.results()[3], "API_KEY")
	contains(t, w.lastRequest().Header.Get("Authorization"), "fake-333")
	w.wantFile("app.py", "api = '"+madeUpKey+"'\n")
}

func TestACutInTheOutputDoesNotUnmaskASecret(t *testing.T) {
	line := "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpLine00\n"
	w := newWorld(t, files{
		"first": "key " + madeUpKey[:18], "second": madeUpKey[18:] + " taken\n",
		"long": strings.Repeat("filler\n", 9000) + "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(line, 50) + strings.Repeat("end\n", 200),
	},
		background("cat first; touch one; until test -e go; do sleep .01; done; cat second; touch two; sleep 300"),
		awaitFile("one"), call("Jobs", args{"job": 1, "from_start": true}),
		bash("touch go"), awaitFile("two"), call("Jobs", args{"job": 1, "stop": true}), bash("cat long"))
	run := w.run("--json", "--ctx", "16384", "x").ok().confined()
	w.wantResults("", "", "key [secret:", "", "", "] taken", "]\nend")
	lacks(t, w.results()[6], "BEGIN")
	w.wantNowhere(run, madeUpKey[3:18], madeUpKey[18:], line[:20])
}

func TestAHiddenFileReachesTheModelByNoTool(t *testing.T) {
	w := newWorld(t, files{".env": "K=fake-123\n", "other.txt": "K=plain\n"}, calls(
		read(".env"), call("Grep", args{"pattern": "K="}), bash("cat .env"), bash("grep -r K= ."),
		call("Edit", args{"file_path": ".env", "old_string": "K=x", "new_string": "K=y"}),
		call("Write", args{"file_path": "new.txt", "content": "made later"}), read("new.txt"),
	))
	w.configure("deny = ['Read(.env)']")
	run := w.run("--json", "--yes", "x").ok()
	w.wantResults("hidden", "K=plain", "the rule Read(.env)", "K=plain", "hidden", "", "made later")
	w.wantNowhere(run, "fake-123")
}

func TestAnEditAroundAMaskKeepsTheValue(t *testing.T) {
	w := newWorld(t, files{".env": "PORT=3000\nTOKEN=fake-123\n"}, read(".env"))
	w.server.Handle(func(r modeltest.Request) modeltest.Reply {
		_, rest, _ := strings.Cut(r.Body, "TOKEN=")
		mask := rest[:strings.Index(rest, "]")+1]
		if r.Number > 2 {
			return say("Done.")
		}
		return calls(
			call("Edit", args{"file_path": ".env", "old_string": "TOKEN=" + mask, "new_string": "API_TOKEN=" + mask}),
			call("Write", args{"file_path": ".env", "content": "API_TOKEN=" + mask + "\nPORT=4000\n"}),
			call("Write", args{"file_path": "copy.txt", "content": mask}),
		)
	})
	run := w.run("--json", "x").ok()
	w.wantFile(".env", "API_TOKEN=fake-123\nPORT=4000\n")
	w.wantResults("TOKEN="+w.lastMask(), "", "", "not copied")
	w.wantNowhere(run, "fake-123")
}

func TestAMaskIsNeverSavedInPlaceOfItsValue(t *testing.T) {
	w := newWorld(t, files{"app.py": "key = '" + madeUpKey + "'\n"}, read("app.py"))
	w.run("x").ok()
	line := "api = '" + w.lastMask() + "'\n"
	w.server.Add(calls(
		call("Write", args{"file_path": "app.py", "content": line}),
		call("Write", args{"file_path": "app.py", "content": "api = '[secret:aaaaaaaa]'\n"}),
		bash("cat > app.py <<EOF\n"+line+"EOF"),
	))
	run := w.run("--continue", "--yes", "--json", "again").ok()
	w.wantFile("app.py", "api = '"+madeUpKey+"'\n")
	w.wantResults("", "", "quote its masks exactly", "commands do not get")
	w.wantNowhere(run, madeUpKey)
}

func TestARuleHidesAPathOutsideTheWorkspaceToo(t *testing.T) {
	w := newWorld(t, nil, bash(`sh -c 'grep -r word "$(printenv HOME)/papers"'`))
	for name, content := range (files{"diary/a": "word one", "deep/b.pem": "word two", "open": "word three"}) {
		w.write(w.home+"/papers/"+name, content)
	}
	w.server.Add(call("Read", args{"file_path": w.home + "/papers/diary/a"}), call("Grep", args{"pattern": "word", "path": w.home + "/papers"}))
	w.configure(`deny = ["Read(~/papers/diary/**)", "Read(~/**/*.pem)"]`)
	w.run("--allow-read", w.home+"/papers", "look").ok()
	contains(t, w.results()[0], "word three")
	lacks(t, w.lastRequest().Body, "word one", "word two")
}
