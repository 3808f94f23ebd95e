//go:build live

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"example.com/bulkhead/host/model"
)

// toolTemplate gives llama.cpp a chat template with tools, so that its own handling of calls is used.
var toolTemplate = []string{"--chat-template-file", "testdata/live/tools.jinja"}

func TestLiveModelEditsAFile(t *testing.T) {
	w := newLiveWorld(t, files{"greeting.txt": "Hello, world\n"})
	address := startLlama(t, liveFile(t, "LIVE_MODEL"), 8192)
	// One step to read, if it wants to, and one to edit.
	got := w.runLive("--url", address, "--bundle", "minimal", "--max-steps", "2", "In greeting.txt, replace Hello with Goodbye.")
	t.Log(got.stderr)
	if strings.TrimSpace(w.read("greeting.txt")) != "Goodbye, world" {
		t.Errorf("greeting.txt holds %q", w.read("greeting.txt"))
	}
}

// The server's grammar makes the call, so that this holds for a model that can make none.
func TestLiveForcedCallCrossesTheWire(t *testing.T) {
	w := newLiveWorld(t, files{"a.txt": "marker\n"})
	w.write(w.settingsFile(), `tools = ["Read"]`)
	relay := newRelay(t, startLlama(t, liveFile(t, "LIVE_MODEL"), 8192, toolTemplate...))
	relay.edit = func(body map[string]any) { body["tool_choice"] = "required" }
	got := w.runLive("--url", relay.start(), "--max-steps", "2", "--max-output", "80", "Read a.txt")
	t.Log(got.stderr)
	steps := relay.exchanges()
	if len(steps) != 2 || len(steps[0].reply.Calls) == 0 || steps[0].reply.Calls[0].Name != "Read" {
		t.Fatalf("the server sent %+v", steps)
	}
	contains(t, steps[1].body, `"tool_call_id":"`+steps[0].reply.Calls[0].ID)
}

// manyParts is a workspace, and a script that reads all of it: more than fits the window.
func manyParts(count int) (workspace files, script []model.Call) {
	workspace = files{}
	for i := range count {
		name := fmt.Sprintf("part%d.txt", i)
		workspace[name] = strings.Repeat(fmt.Sprintf("This is a line of part %d, with a few plain words in it.\n", i), 16)
		script = append(script, model.Call{ID: fmt.Sprint("call", i), Name: "Read", Arguments: `{"file_path":"` + name + `"}`})
	}
	return workspace, script
}

// finishes runs the relay's script, and returns the windows that were in force at its start and end.
func (w *world) finishes(relay *relay, flags ...string) (first, last int, events string) {
	w.t.Helper()
	got := w.runLive(append(flags, "--json", "--url", relay.start(), "--max-steps", "50", "Read every part.")...).ok()
	for _, line := range got.jsonLines() {
		if gauge, ok := line["context"].(map[string]any); ok {
			if last = int(gauge["window"].(float64)); first == 0 {
				first = last
			}
		}
	}
	for _, step := range relay.exchanges() {
		contains(w.t, step.body, "Read every part.")
	}
	return first, last, got.stdout
}

func TestLiveLlamaReusesThePrompt(t *testing.T) {
	for name, flags := range map[string][]string{"tools in the template": toolTemplate, "tools in the prompt": nil} {
		t.Run(name, func(t *testing.T) {
			workspace, script := manyParts(12)
			w := newLiveWorld(t, workspace)
			relay := newRelay(t, startLlama(t, liveFile(t, "LIVE_TINY_MODEL"), 4096, flags...))
			relay.script = script
			first, _, events := w.finishes(relay)
			steps, compactions := relay.exchanges(), strings.Count(events, `"type":"compaction"`)
			misses, least := 0, 1.0
			for i := 1; i < len(steps); i++ {
				before, now := steps[i-1].reply.Usage, steps[i].reply.Usage
				share := float64(now.Cached) / float64(before.Input)
				t.Logf("step %2d: %4d tokens, %4d from the cache: %5.1f%% of the previous prompt", i+1, now.Input, now.Cached, 100*share)
				if now.Input < before.Input {
					misses++
				} else {
					least = min(least, share)
				}
			}
			if first != 4096 || len(steps) != 13 || compactions == 0 || misses != compactions || !(least >= 0.95) {
				t.Errorf("window %d, %d steps, %d compactions, %d shorter prompts, least reuse %.3f", first, len(steps), compactions, misses, least)
			}
		})
	}
}

func TestLiveLlamaOverflow(t *testing.T) {
	workspace, script := manyParts(10)
	w := newLiveWorld(t, workspace)
	relay := newRelay(t, startLlama(t, liveFile(t, "LIVE_TINY_MODEL"), 3072, toolTemplate...))
	relay.script, relay.hide = script, "/props"
	if first, last, _ := w.finishes(relay); first <= 3072 || last != 3072 || relay.refusals() == 0 {
		t.Errorf("the window went from %d to %d, after %d refusals", first, last, relay.refusals())
	}
}

func TestLiveOllama(t *testing.T) {
	workspace, script := manyParts(10)
	w := newLiveWorld(t, workspace)
	relay := newRelay(t, startOllama(t, liveFile(t, "LIVE_TINY_MODEL"), 4096))
	// Less than the client believes, as if its estimates were far out. Ollama must refuse, not trim.
	relay.script, relay.edit = script, func(body map[string]any) { body["options"].(map[string]any)["num_ctx"] = 2560 }
	if first, _, _ := w.finishes(relay); first != 4096 || relay.refusals() == 0 {
		t.Errorf("the window was %d, and there were %d refusals", first, relay.refusals())
	}
	t.Logf("%d refusals in %d requests", relay.refusals(), len(relay.exchanges()))
	contains(t, relay.exchanges()[0].body, `"num_ctx":4096`)
}
