package e2e

import (
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARequestThatReachesNoServerIsSaved(t *testing.T) {
	w := newWorld(t, files{"a.txt": "what a.txt holds", "unmentioned.txt": ""})
	// Its certificate is not trusted, so it cannot be reached, and no other test takes its port.
	down := httptest.NewUnstartedServer(nil)
	down.Config.ErrorLog = log.New(io.Discard, "", 0)
	down.StartTLS()
	defer down.Close()
	w.start("a piped log", "run", "--url", down.URL, "why?").wait().exits(1)
	got := w.converse([]string{"and see @a.txt", "/status"}, "--url", down.URL, "--continue").exits(0, "bulkhead:")
	contains(t, got.stdout, "mock (not reached)")

	w.run("--continue").ok()
	contains(t, w.lastRequest().Body, `why?\n\na piped log`, "and see @a.txt", "what a.txt holds", "Go on.", "unmentioned.txt")
}

func TestABlankConversationIsRefused(t *testing.T) {
	w := newWorld(t, nil)
	w.run("hello").ok()
	for _, id := range []string{"", " "} {
		w.run("--resume", id, "x").exits(2, "is empty")
		w.bulkhead("--resume", id).exits(2, "is empty")
		w.bulkhead("history", id).exits(1, "is empty")
	}
}

func TestStatusReachesTheModelAndATinyWindowIsRefused(t *testing.T) {
	w := newWorld(t, nil)
	contains(t, w.converse([]string{"/status"}).ok().stdout, "mock", "32768 tokens")
	contains(t, w.converse([]string{"/ctx 1", "/status"}).exits(0, "ctx is 1").stdout, "32768 tokens")
	w.run("--ctx", "32", "x").exits(1, "as in 32k")
}

func TestAStaleOverwriteShowsWhatChangedAfterARestart(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"}, reading("a.txt"), bash("true"), say("Read."), writing("a.txt", "x"))
	w.run("read").ok()
	w.write("a.txt", "one\nadded outside\n")
	w.run("--continue", "write").ok()
	w.wantResults("one", "", "+added outside")
}

func TestHelpListsOnlyTheFlagsThatMatter(t *testing.T) {
	w := newWorld(t, nil)
	help := func(command string) string {
		return w.bulkhead(append(strings.Fields(command), "--help")...).ok().stdout
	}
	contains(t, help("run"), "--url", "--check", "--yes")
	contains(t, help("plugin install"), "--yes")
	lacks(t, help("plugin install")+help("history")+w.bulkhead("help", "undo").ok().stdout, "--url", "--check")
	w.bulkhead("history", "--model", "mock", "--yes").ok()
}
