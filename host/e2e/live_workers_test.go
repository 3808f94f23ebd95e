//go:build live

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// The parent is scripted, since no tiny model delegates. The workers' words are real.
func TestLiveWorkersOnTwoServers(t *testing.T) {
	w := anotherWorld(t, nil)
	briefs := map[string]string{"left": "Name the capital of France.", "right": "Name the capital of Italy."}
	relays, settings := map[string]*relay{}, "tools = [\"Task\"]\n"
	for name := range briefs {
		relays[name] = newRelay(t, startLlama(t, liveFile(t, "LIVE_TINY_MODEL"), 4096, "--threads", "1"))
		// Left alone, so small a model copies the prompt's example call, without end.
		relays[name].edit = func(body map[string]any) { body["grammar"] = `root ::= [A-Z] [A-Za-z ]{4,40} "."` }
		settings += fmt.Sprintf("[profiles.%s]\nurl = %q\nmodel = \"tiny\"\nctx = 4096\n", name, relays[name].start())
	}
	w.configure(settings)
	order := []string{"left", "right"}
	task := func(name string) args { return args{"name": name, "model": name, "task": briefs[name]} }
	w.server.Add(calls(call("Task", task(order[0])), call("Task", task(order[1]))), say("Both answered."))
	t.Log(w.run("--max-steps", "10", "Ask both.").ok().stderr, w.bulkhead("workers").ok().stdout)

	for i, name := range order {
		steps := relays[name].exchanges()
		if len(steps) == 0 {
			t.Fatalf("the server of %s got no request", name)
		}
		last := steps[len(steps)-1]
		words := strings.TrimSpace(last.reply.Message.Text)
		if t.Logf("%s: %d prompt tokens, %q", name, last.reply.Usage.Input, words); words == "" {
			t.Errorf("the server of %s said nothing", name)
		}
		contains(t, last.body, briefs[name])
		lacks(t, last.body, briefs[order[1-i]])
		contains(t, w.results()[i], name+" done: "+words)
	}
}
