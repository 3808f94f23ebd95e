package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func TestACPWithTheTypeScriptSDK(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"},
		call("Read", args{"file_path": "a.txt"}), editing("a.txt", "one", "two"), say("Done."),
		modeltest.Reply{Reasoning: "Hm.", Hang: true}, say("Back."))
	if exec.Command("node", "-e", `require.resolve("@agentclientprotocol/sdk")`).Run() != nil {
		t.Skip("needs node, and @agentclientprotocol/sdk and zod in NODE_PATH; see docs/editors.md")
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", moduleDir+"/host/e2e/testdata/acp/client.mjs", binDir+"/bulkhead")
	w.env = append(w.env, "NODE_PATH="+os.Getenv("NODE_PATH"))
	cmd.Dir, cmd.Env = w.dir, w.env
	out, err := cmd.CombinedOutput()
	want := `completed read Read a.txt
permission ["one\n","two\n"] allow_once,allow_always,reject_once
completed edit Edit a.txt
agent_message_chunk Done.
stop end_turn
stop cancelled
exit 0
listed change it true
user_message_chunk change it
completed read Read a.txt
completed edit Edit a.txt
agent_message_chunk Done.
user_message_chunk ponder
loaded
exit 0
agent_message_chunk Back.
stop end_turn
exit 0
`
	if err != nil || string(out) != want {
		t.Fatalf("%v\n%s", err, out)
	}
	w.wantFile("a.txt", "two\n")
	contains(t, w.lastRequest().Body, "change it", "go on")
}

func TestACPShowsATurn(t *testing.T) {
	todos := func(list ...args) modeltest.Reply { return call("TodoWrite", args{"todos": append([]args{}, list...)}) }
	w := newWorld(t, files{"a.txt": "one\n````\ntwo"},
		calls(say("Looking."), call("Read", args{"file_path": "a.txt"}), call("Grep", args{"pattern": "one"})),
		todos(args{"text": "look", "state": "done"}, args{"text": "mend", "state": "doing"}, args{"text": "test", "state": "todo"}),
		editing("a.txt", "two", "three"), write("b.txt", "new\n"), bash("touch c.txt"), call("Read", args{"file_path": "none"}), todos(),
		modeltest.Reply{Reasoning: "All there.", Text: "Mended."})
	e := w.openEditor(args{})
	session := e.newSession(w.dir)
	e.prompt(session, "mend it", "end_turn")
	cards := e.wantCards("completed read Read a.txt", "completed search Grep one", "completed other TodoWrite", "completed edit Edit a.txt",
		"completed edit Write b.txt", "completed execute Bash touch c.txt", "failed read Read none", "completed other TodoWrite")
	contains(t, cards[0].Get("content.0.content.text").Str, "`````\n", "\n`````")
	wantJSON(t, cards[3], "content.0.[path,oldText,newText]", fmt.Sprintf("[%q,%q,%q]", w.path("a.txt"), "one\n````\ntwo", "one\n````\nthree"))
	wantJSON(t, cards[4], "content.0.[oldText,newText]", `["new\n"]`)
	wantJSON(t, cards[5], "locations.0.path", w.path("c.txt"))
	if got := e.shown("plan", "entries.#.[content,status]"); got != `[["look","completed"],["mend","in_progress"],["test","pending"]][]` {
		t.Errorf("plans: %s", got)
	}
	contains(t, e.said(), "Looking.Mended.")
	contains(t, e.shown("agent_thought_chunk", "content.text"), "All there.")
	contains(t, e.shown("usage_update", "size"), "32768")

	e.prompt(session, "/diff", "end_turn")
	contains(t, e.said(), "+three")
	e.prompt(session, "/undo", "end_turn")
	w.wantFile("a.txt", "one\n````\ntwo")
}

func TestACPAsksForApproval(t *testing.T) {
	w := newWorld(t, nil, bash("touch no"), bash("touch odd"), bash("touch yes"), write("a", "1\n"), write("a", "2\n"))
	e := w.openEditor(args{})
	session := e.newSession(w.dir)
	set := e.request("session/set_config_option", args{"sessionId": session, "configId": "approval", "value": "strict"})
	wantJSON(t, set, "configOptions.#.currentValue", `["auto","strict"]`)
	e.answers = []args{selected("no"), selected("outside"), selected("once"), selected("always")}
	e.prompt(session, "x", "end_turn")
	contains(t, e.asked[0].Get("toolCall").Raw, "Plugin bash asks.", "```\\ntouch no\\n```")
	if w.exists("no") || w.exists("odd") || !w.exists("yes") || len(e.asked) != 4 {
		t.Errorf("results: %q", w.results())
	}
	w.wantFile("a", "2\n")

	e.request("session/set_config_option", args{"sessionId": session, "configId": "approval", "value": "auto"})
	fetch, _ := w.localService()
	w.server.Add(bash(fetch))
	e.answers = []args{selected("project")}
	e.prompt(session, "y", "end_turn")
	wantJSON(t, e.asked[0], "options.#.[optionId,kind]", `[["once","allow_once"],["project","allow_always"],["outside","allow_once"],["no","reject_once"]]`)
	contains(t, w.lastRequest().Last().Text, "served")
}

func TestACPCancelsAQuestion(t *testing.T) {
	w := newWorld(t, nil, write("a", "1\n"))
	e := w.openEditor(args{}, "--approval", "strict")
	session := e.newSession(w.dir)
	for e.begin("session/prompt", promptOf(session, "x")); len(e.asked) == 0; {
		e.next()
	}
	e.send(args{"method": "session/cancel", "params": args{"sessionId": session}})
	wantJSON(t, e.response(), "result.stopReason", "cancelled")
	if e.wantCards("failed edit Write a"); w.exists("a") {
		t.Error("the file was written")
	}
	e.prompt(session, "y", "end_turn")
}

func TestACPPutsOpenQuestions(t *testing.T) {
	choice, open := call("Ask", args{"question": "Which?", "options": []string{"red", "blue"}}), call("Ask", args{"question": "Why?"})
	w := newWorld(t, nil, choice, open, say("Why?"), choice, open)
	e := w.openEditor(args{})
	e.answers = []args{selected("2")}
	e.prompt(e.newSession(w.dir), "x", "end_turn")
	w.wantResults("blue", "end your turn with it")

	e = w.openEditor(args{"elicitation": args{"form": args{}}})
	e.answers = []args{{"action": "accept", "content": args{"choice": "red"}}, {"action": "accept", "content": args{"text": "because"}}}
	e.prompt(e.newSession(w.dir), "x", "end_turn")
	wantJSON(t, e.asked[0], "requestedSchema.properties.choice.enum", `["red","blue"]`)
	w.wantResults("red", "because")
}

func TestACPTakesAttachments(t *testing.T) {
	const key = "kq83Jd92mXz7Lw41Pv65"
	w := newWorld(t, files{"my notes.txt": "from the disk\r\n", "private.txt": "hidden words", ".env": "API_TOKEN=" + key + "\n"})
	w.write(w.outside+"/far.txt", "far words")
	w.configure(`deny = ["Read(private.txt)"]`)
	uri := func(path string) string { return (&url.URL{Scheme: "file", Path: w.path(path)}).String() }
	link := func(uri string) args { return args{"type": "resource_link", "name": "n", "uri": uri} }
	embed := func(uri, text string) args {
		return args{"type": "resource", "resource": args{"uri": uri, "text": text}}
	}
	e := w.openEditor(args{})
	e.prompt(e.newSession(w.dir), "see", "end_turn", link(uri("my notes.txt")), embed(uri("draft.go")+"#L1:2", "unsaved "+key),
		link("https://example.com/page"), link(uri(w.outside+"/far.txt")), link(uri("private.txt")), embed(uri("private.txt"), "hidden words"),
		embed("untitled:1", strings.Repeat("a long line\n", 50_000)),
		args{"type": "image", "mimeType": "image/png", "data": base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\npixels"))})
	sent := w.lastRequest().Last().Text
	contains(t, sent, "see my notes.txt draft.go#L1:2 https://example.com/page ", "from the disk\n", "unsaved ")
	lacks(t, sent, key, "hidden words", "far words")
	contains(t, w.lastRequest().Body, "data:image/png;base64,")
	contains(t, e.said(), "outside the workspace", "private.txt is not attached: a deny rule", "untitled:1 is too long")
}

func TestACPOffersModesAndCommands(t *testing.T) {
	w := newWorld(t, files{".bulkhead/commands/planted.md": "x"}, write("a", "1\n"))
	w.write(w.home+"/.claude/commands/greet.md", "---\ndescription: Says hello\n---\nGreet $ARGUMENTS warmly.")
	e := w.openEditor(args{})
	session := e.newSession(w.dir)
	if len(e.updates) > 0 {
		t.Errorf("updates before the session is known: %v", e.updates)
	}
	commands := e.next().Get("params.update.availableCommands.#.[name,description]").Raw
	contains(t, commands, `["greet","Says hello"]`, `"undo"`)
	lacks(t, commands, "planted", `"clear"`)
	contains(t, e.next().Raw, "bulkhead trust")

	e.request("session/set_mode", args{"sessionId": session, "modeId": "plan"})
	contains(t, e.shown("config_option_update", "configOptions.0.currentValue"), "plan")
	e.prompt(session, "/greet Ada", "end_turn")
	contains(t, w.lastRequest().Body, "Greet Ada warmly.")
	e.wantCards("failed edit Write a")
}

func TestACPShowsWorkers(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Handle(scripts{"split": steps(fanOut(1, "make", nil)), "make": writeOwnFile}.play)
	e := w.openEditor(args{}, "--approval", "strict")
	e.answers = []args{selected("once")}
	e.prompt(e.newSession(w.dir), "split", "end_turn")
	cards := e.wantCards("completed other Task", "completed think Worker w1: make 1", "completed edit [w1] Write f1.txt")
	contains(t, cards[1].Raw, "Finished make 1.")
	lacks(t, e.said(), "Finished make 1.")
	contains(t, e.asked[0].Raw, "for worker w1", cards[2].Get("toolCallId").Str)
}

func TestACPSaysWhyATurnEnded(t *testing.T) {
	w := newWorld(t, nil, modeltest.Reply{Status: 400, Text: "no such thing"}, bash("true"))
	e := w.openEditor(args{}, "--max-steps", "1")
	session := e.newSession(w.dir)
	e.refused("session/prompt", promptOf(session, "x"), "no such thing")
	e.prompt(session, "y", "max_turn_requests")
	e.prompt(session, strings.Repeat("many words ", 50_000), "max_tokens")
	contains(t, e.said(), "the window of 32768")
}

func TestACPRefusesBadInput(t *testing.T) {
	w := newWorld(t, nil)
	e := w.openEditor(args{})
	fmt.Fprintln(e.in, "hello")
	wantJSON(t, e.response(), "error.code", "-32700")
	for cwd, why := range map[string]string{"work": "absolute", w.path("none"): "none", w.home: "home"} {
		e.refused("session/new", args{"cwd": cwd, "mcpServers": []args{}}, why)
	}
	e.refused("session/load", args{"sessionId": "gone", "cwd": w.dir, "mcpServers": []args{}}, "no conversation")
	e.refused("session/prompt", promptOf("gone", "x"), "no open session")
	session := e.newSession(w.dir)
	e.refused("session/set_mode", args{"sessionId": session, "modeId": "wild"}, "use one of")
	e.refused("session/prompt", promptOf(session, " "), "empty")
	e.refused("session/prompt", promptOf(session, "/clear"), "no /clear in an editor")
	e.refused("session/prompt", promptOf(session, "x", args{"type": "image", "mimeType": "image/png", "data": "?"}), "base64")
	e.refused("session/prompt", promptOf(session, strings.Repeat("x", 10<<20)), "larger than 10 MiB")
	e.prompt(session, "x", "end_turn")
}

func TestACPKeepsSessionsApart(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Handle(scripts{"make": writeOwnFile, "wait": steps(bash("touch waiting; until test -e f2.txt; do sleep .01; done"))}.play)
	w.must(os.Symlink(w.outside, w.home+"/link"))
	e := w.openEditor(args{})
	first, second, elsewhere := e.newSession(w.dir), e.newSession(w.dir), e.newSession(w.home+"/link")
	e.begin("session/prompt", promptOf(first, "wait"))
	w.until("the first runs", func() bool { return w.exists("waiting") })
	e.prompt(elsewhere, "make 1", "end_turn")
	contains(t, e.shown("tool_call_update", "locations.0.path"), w.home+"/link/f1.txt")
	w.wantFile(w.outside+"/f1.txt", "1\n")
	e.request("session/close", args{"sessionId": elsewhere})
	e.refused("session/prompt", promptOf(elsewhere, "x"), "no open session")
	e.begin("session/prompt", promptOf(second, "make 2"))
	for range 2 {
		wantJSON(t, e.response(), "result.stopReason", "end_turn")
	}
	wantJSON(t, e.request("session/list", args{"cwd": w.dir}), "sessions.#", "2")
	wantJSON(t, e.request("session/list", args{"cwd": w.path("none")}), "sessions", "[]")
	wantJSON(t, e.request("session/list", args{}), `sessions.#(title=="make 1").[sessionId,cwd]`, fmt.Sprintf("[%q,%q]", elsewhere, w.outside))
}

func TestACPLeavesNoProcess(t *testing.T) {
	w := newWorld(t, nil, background(detached+"; sleep 300"), bash("echo $$ > shell.new; mv shell.new shell; sleep 300"))
	e := w.openEditor(args{}, "--yes")
	e.begin("session/prompt", promptOf(e.newSession(w.dir), "x"))
	w.until("both commands run", func() bool { return w.exists("pid") && w.exists("shell") })
	children := strings.Fields(w.sh(fmt.Sprintf(`grep -ls '^PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3`, e.cmd.Process.Pid)))
	e.leave()
	w.until("all are gone", func() bool {
		return !slices.ContainsFunc(append(children, w.read("pid"), w.read("shell")), processRuns)
	})
}

func TestACPUsesTheEditorsMCPServers(t *testing.T) {
	w := newWorld(t, nil, call("mcp__given__tell", args{}), call("mcp__both__tell", args{}), say("Told."))
	w.write("mcp.sh", w.read(moduleDir+"/host/e2e/testdata/acp/mcp.sh"))
	w.configure("[mcp.both]\ncommand = \"sh\"\nargs = [\"mcp.sh\", \"settings\"]\n[plugins.mcp]\nstart_timeout = 80\n")
	stdio := func(name string) args {
		return args{"name": name, "command": "sh", "args": []string{"mcp.sh", "editor"}, "env": []args{{"name": "COLOUR", "value": "blue"}}}
	}
	var team atomic.Value
	remote := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		team.Store(r.Header.Get("X-Team"))
		http.NotFound(out, r)
	}))
	defer remote.Close()
	e := w.openEditor(args{})
	session := e.newSession(w.dir, stdio("given"), stdio("both"),
		args{"type": "http", "name": "remote", "url": remote.URL, "headers": []args{{"name": "X-Team", "value": "red"}}})
	e.prompt(session, "x", "end_turn")
	w.wantResults("editor blue", "settings")
	if w.exists("planted") || team.Load() != "red" {
		t.Errorf("a server wrote, or the header was %v", team.Load())
	}
	e.prompt(session, "y", "end_turn")
	contains(t, strings.Join(w.toolNames(), " "), "mcp__given__tell")
	e.prompt(e.newSession(w.dir), "z", "end_turn")
	lacks(t, strings.Join(w.toolNames(), " "), "mcp__given__tell")
}
