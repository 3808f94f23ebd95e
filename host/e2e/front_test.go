package e2e

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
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
	w := newWorld(t, files{"a.txt": "one\n"}, reading("a.txt"), bash("true"), say("Read."), write("a.txt", "x"))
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

func TestAnEditorGetsAllOfAFastReplyBeforeItsEnd(t *testing.T) {
	w, text := newWorld(t, nil), prose(20_000)
	e := w.openEditor(args{}, "--url", streamer(t, text))
	e.prompt(e.newSession(w.dir), "go", "end_turn")
	if got := e.said(); got != text+"\n"+finished {
		t.Errorf("the editor got %d bytes, which end in %q", len(got), got[max(len(got)-50, 0):])
	}
}

// finished is the model's last word.
const finished = "Finished."

// prose is about size bytes of lines that all differ.
func prose(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "Line %d tells of **item** %x, with `code(%d)` and some more words.\n", i, i*7919, i%977)
	}
	return text.String()
}

// streamer starts a server that sends text in pieces the size of tokens.
func streamer(t testing.TB, text string) (url string) {
	var events strings.Builder
	piece := func(text string) {
		fmt.Fprintf(&events, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", text)
	}
	for ; text != ""; text = text[min(len(text), 4):] {
		piece(text[:min(len(text), 4)])
	}
	piece("\n" + finished)
	events.WriteString("data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[{"id":"mock"}]}`) })
	routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte(`"content":"."`)) {
			http.Error(w, "no warming", http.StatusBadRequest)
		} else {
			fmt.Fprint(w, events.String())
		}
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}
