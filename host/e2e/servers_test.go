package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func (w *world) settingsFile() string { return w.home + "/.config/bulkhead/config.toml" }

// gateway stands before the world's server, hides its make, and lists two models.
func (w *world) gateway() *httptest.Server {
	target, err := url.Parse(strings.TrimSuffix(w.server.URL, "/v1"))
	w.must(err)
	routes := http.NewServeMux()
	routes.Handle("POST /", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("GET /v1/models", func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(out, `{"data":[{"id":"small"},{"id":"large"}]}`)
	})
	gateway := httptest.NewServer(routes)
	w.t.Cleanup(gateway.Close)
	return gateway
}

func TestAnAddressIsEnough(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Window(6000)
	w.write(w.settingsFile(), "")
	w.run("hi").exits(1, "bulkhead setup")
	got := w.run("--json", "--url", strings.TrimPrefix(w.server.URL, "http://"), "hi").ok()
	contains(t, got.stdout, `"window":6000`)
	if requests := w.server.Requests(); len(requests) != 1 || requests[0].Model != modeltest.Model {
		t.Errorf("one prompt made these requests: %+v", requests)
	}
}

func TestServerTroubleNamesTheFixAndLosesNothing(t *testing.T) {
	w := newWorld(t, nil, modeltest.Reply{Status: 401, Text: "bad key sk-test-0123456789"})
	w.env = append(w.env, "BULKHEAD_API_KEY=sk-test-0123456789")
	got := w.run("first").exits(1, "check the API key from BULKHEAD_API_KEY")
	lacks(t, got.stderr, "0123456789")

	w.server.Add(slices.Repeat([]modeltest.Reply{{Text: "half", Break: true}}, 3)...)
	w.run("--continue", "second").exits(1, "broke off")

	w.server.Add(modeltest.Reply{Status: 429}, say("Back."))
	contains(t, w.run("--continue", "third").ok().stdout, "Back.")
	contains(t, w.lastRequest().Body, "first", "second", "third")

	gone := w.gateway()
	gone.Close()
	w.run("--url", gone.URL, "hi").exits(1, "cannot reach a model server", "bulkhead scan")
}

func TestToolsThroughThePromptAfterARefusal(t *testing.T) {
	w := newWorld(t, files{"a.txt": "marker\n"},
		modeltest.Reply{Status: 400, Text: "mock does not support tools"},
		say(`<tool_call>{"name": "Read", "arguments": {"file_path": "a.txt"}}</tool_call>`))
	w.run("read it").ok()
	last := w.lastRequest()
	contains(t, last.System, "<tools>", `"name":"Read"`)
	contains(t, last.Messages[1].Text, "<tool_call>", "a.txt")
	contains(t, last.Last().Text, "<tool_response>", "marker")
	if len(last.Tools) > 0 || !last.Extends(w.server.Requests()[1]) {
		t.Errorf("the last request is %s", last.Body)
	}
}

func TestReasoningGoesBackAfterAResume(t *testing.T) {
	w := newWorld(t, nil, modeltest.Reply{Reasoning: "They greet me.\n", Text: "Hello."})
	w.run("hi").ok()
	w.run("--continue", "again").ok()
	if got := w.lastRequest().Messages[1].Reasoning; got != "They greet me.\n" {
		t.Errorf("the reasoning went back as %q", got)
	}
}

func TestSetupSavesAProfile(t *testing.T) {
	w := newWorld(t, nil)
	address := w.gateway().URL
	w.write(w.settingsFile(), "# mine\nmax_output = 900\n")
	w.env = append(w.env, "TEAM_KEY=team-0123456789")

	w.bulkhead("setup", "--url", address).exits(1, "pass --model")
	w.bulkhead("setup", "--url", address, "--model", "lrage").exits(1, "small, large")
	w.wantFile(w.settingsFile(), "# mine\nmax_output = 900\n")

	w.start("7\r\n2\r\n", "setup", "team", "--url", address, "--api-key-env", "TEAM_KEY", "--ctx", "16k").wait().exits(0, "2  large")
	w.run("hi").ok()
	if last := w.lastRequest(); last.Model != "large" || last.Header.Get("Authorization") != "Bearer team-0123456789" {
		t.Errorf("sent to %s with %v", last.Model, last.Header)
	}

	w.bulkhead("setup", "team", "--url", address+"/v1", "--model", "small").ok()
	saved := w.read(w.settingsFile())
	contains(t, saved, "# mine", "small", "TEAM_KEY", "16384")
	if strings.Contains(saved, "0123456789") || strings.Count(saved, "max_output") != 1 {
		t.Errorf("the settings are:\n%s", saved)
	}

	contains(t, w.bulkhead("setup", "--url", w.server.URL).ok().stdout, "profile 127-0-0-1-")
	w.run("hi").ok()
	if last := w.lastRequest(); last.Model != modeltest.Model || last.Header.Get("Authorization") != "" {
		t.Errorf("sent to %s with %v", last.Model, last.Header)
	}
}

func TestDoctor(t *testing.T) {
	w := newWorld(t, nil, call("open_file", args{"path": "notes.txt"}), say("I cannot."))
	verdicts := map[any]any{}
	for _, finding := range w.bulkhead("doctor", "--json").ok().jsonLines() {
		verdicts[finding["check"]] = finding["status"]
	}
	if verdicts["sandbox"] == nil || fmt.Sprint(verdicts["plugins"], verdicts["server"], verdicts["tool calls"], verdicts["window"]) != "okokokok" {
		t.Errorf("the verdicts are %v", verdicts)
	}

	w.server.Window(2048)
	contains(t, w.bulkhead("doctor").exits(1).stdout, "trained to call tools", "2048 tokens hold little")

	w.write(w.settingsFile(), "")
	contains(t, w.bulkhead("doctor").exits(1).stdout, "bulkhead setup")
}

func TestRunScriptUsesTheServerInTheSettings(t *testing.T) {
	w := newWorld(t, nil, say("From the script."))
	w.fakeLlama()
	script := fmt.Sprintf("'%s/host/scripts/run.sh' '%s' run hi", moduleDir, binDir)
	contains(t, w.sh(script), "From the script.")
	contains(t, w.sh("! LOCAL_MODEL=missing.gguf "+script), "no model file missing.gguf")

	w.write("m.gguf", "")
	contains(t, w.sh("LOCAL_MODEL=m.gguf "+script), "Done.")
	if key := w.lastRequest().Header.Get("Authorization"); key != "Bearer "+w.read("key") || len(key) < 32 || !w.exists("stopped") {
		t.Errorf("sent the key %q; the server was stopped: %v", key, w.exists("stopped"))
	}
}

// fakeLlama puts a llama-server on the path that points at the world's server.
func (w *world) fakeLlama() {
	w.write(w.outside+"/llama-server", `#!/bin/sh
printf %s "$LLAMA_API_KEY" > key
trap 'touch stopped; exit' TERM
echo "main: server is listening on `+w.server.URL+`"
while sleep 0.05; do :; done
`)
	w.sh("chmod +x ../outside/llama-server")
	w.env = append(w.env, "PATH="+w.outside+":"+os.Getenv("PATH"))
}
