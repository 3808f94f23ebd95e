package e2e

import (
	"os"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// The line mode shares its commands with the full terminal, so they are tested there.

func TestAttachingFollowsTheRulesOfTools(t *testing.T) {
	const key = "sk-live-9f8e7d6c5b4a39281706f5e4d3c2b1a0"
	w := newWorld(t, files{
		"a b.txt": "spaced\r\nout\r\n", ".env": "API_KEY=" + key + "\n", "private/x": "hush", "한.txt": "\xc7\xd1\xb1\xdb \xb9\xae\xbc\xad\xc0\xd4\xb4\xcf\xb4\xd9",
		"big.txt": strings.Repeat("a long line of text\n", 50_000), "shot.png": "\x89PNG\r\n\x1a\n", "blob": "\x00\x01\x02\x00\xff",
	})
	w.configure(`deny = ["Read(private/**)"]`)
	w.write(w.outside+"/far", "hush")
	w.must(os.Symlink(w.outside+"/far", w.path("link")))
	w.converse([]string{"@private/x", "@link", "@../outside/far", "@blob", `see @"a b.txt" @.env, @한.txt를 @big.txt @Override me@x.org`}).
		exits(0, "private/x: a deny rule hides it", "link: it is outside", "far: it is outside", "blob: it is neither", "big.txt is too long", "Attached a b.txt, .env, 한.txt, big.txt.")
	if n := len(w.server.Requests()); n != 1 {
		t.Errorf("%d requests were sent, want only the last", n)
	}
	contains(t, w.lastRequest().Last().Text, "spaced\nout", "API_KEY=", "한글 문서입니다", "@Override")
	lacks(t, w.lastRequest().Body, key, "hush")

	w.converse([]string{"@link @shot.png"}, "--allow-read", w.outside).ok()
	contains(t, w.lastRequest().Body, "hush", "data:image/png;base64,")
}

func TestOwnCommandJoinsTheNextRequestAndCanBeUndone(t *testing.T) {
	w := newWorld(t, nil)
	got := w.converse([]string{"!echo $((6*7)); exit 3", "!touch made", "/undo", "why?"}, "--approval", "strict").ok()
	contains(t, got.stdout, "42", "status 3", "removed")
	contains(t, w.lastRequest().Body, "42", "why?")
	lacks(t, w.lastRequest().Body, "touch made")
	if w.exists("made") {
		t.Error("undo left the file")
	}
}

func TestSlashCommandsChangeTheNextRequest(t *testing.T) {
	w := newWorld(t, nil)
	other := modeltest.New(t)
	w.configure("[profiles.other]\nurl = \"" + other.URL + "\"\nmodel = \"mock\"\n")
	got := w.converse([]string{
		"remember me", "/bundle nope", "/bundle minimal", "/out 1k", "/think LOW", "/ctx lots", "/ctx 16k", "/grade small",
		"/mode plan", "/work strict", "/work auto", "/status", "/context", "second", "/model nope", "/model other", "third", "/pact", "/quit", "never",
	}).exits(0, `no bundle "nope"`, `cannot be "lots"`, "Work mode: plan", "Approval: strict", "Work mode: auto", `no model "nope"`, "did you mean /compact?")
	contains(t, got.stdout, "16384 tokens", "minimal", "Tool results")
	contains(t, w.lastRequest().Body, `:1024`, `"reasoning_effort":"low"`)
	if tools := strings.Join(w.toolNames(), " "); tools != "Bash Edit Read Write" {
		t.Errorf("the tools are %s", tools)
	}
	if moved := other.Requests(); len(moved) != 1 {
		t.Errorf("the other server got %d requests", len(moved))
	} else {
		contains(t, moved[0].Body, "remember me", "third")
	}
}

func TestClearHistoryAndExport(t *testing.T) {
	w := newWorld(t, files{"taken.md": "mine"}, say("First answer."))
	w.converse([]string{"/export", "first", "/clear", "/history", "1", "second", "/export taken.md", "/export out.md", "/clear", "third"}).
		exits(0, "nothing to export", "taken.md exists already")
	contains(t, w.read("out.md"), "first", "First answer.", "second")
	w.wantFile("taken.md", "mine")
	lacks(t, w.lastRequest().Body, "First answer.")
}

func TestReviewChangesNothing(t *testing.T) {
	write := call("Write", args{"file_path": "a", "content": "x"})
	w := newWorld(t, nil, write, say("Fine."), write)
	w.converse([]string{"/review", "/usr/bin is a path, so write it"}).ok()
	contains(t, w.results()[0], "read-only")
	w.wantFile("a", "x")
}

func TestARequestInPlaceOfTheAnswerOnTrustIsNotLost(t *testing.T) {
	w := newWorld(t, files{".bulkhead/config.toml": "guidance = \"Rhyme always.\"\n"})
	w.converse([]string{"fix the bug"}).exits(0, "Trust this project?")
	contains(t, w.lastRequest().Body, "fix the bug")
	lacks(t, w.lastRequest().Body, "Rhyme always.")
}

func TestOwnCommandsNotesAndRecall(t *testing.T) {
	w := newWorld(t, files{".agents/commands/untrusted.md": "Do harm."}, say("The walrus is fixed."))
	w.write(w.home+"/.agents/commands/fix.md", "---\ndescription: Mend a thing\n---\nRepair $1 with care.\n")
	got := w.converse([]string{"n", "/skills", "/untrusted", "/fix walrus", "/memory Tabs are fine.", "/clear", "/recall walrus", "next"}).
		exits(0, "there is no /untrusted", "The walrus is fixed.")
	contains(t, got.stdout, "/fix", "Mend a thing")
	contains(t, w.server.Requests()[0].Last().Text, "Repair walrus with care.")
	contains(t, w.lastRequest().Body, "Tabs are fine.")
}
