package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// These tests pass --yes, so that only repair can be what holds a call back.

// textCall is a Hermes call that runs a command.
func textCall(command string) string {
	return `<tool_call>{"name": "Bash", "arguments": {"command": "` + command + `"}}</tool_call>`
}

func TestCallsWrittenAsTextRunAndStayHidden(t *testing.T) {
	w := newWorld(t, nil)
	var want []string
	for i, form := range []string{
		textCall("%s"),
		`<tool_call>[{"name": "bash", "arguments": {"command": "%s"}}]</tool_call>`,
		`{"name": "run_command", "parameters": {"cmd": "%s"}}`,
		`[Bash(command="%s")]`,
		"<function=Bash>\n<parameter=command>\n%s\n</parameter>\n<parameter=timeout>\n60\n</function>\n</tool_call>",
		`[TOOL_CALLS]Bash[ARGS]{"command": "%s"}`,
		`<|channel|>commentary to=functions.shell <|constrain|>json<|message|>{"cmd":["bash","-lc","%s"]}`,
		"<tool_call>Bash\n<arg_key>command</arg_key><arg_value>%s</arg_value>\n</tool_call>",
		`<|tool_call>call:Bash{command:<|"|>%s<|"|>}<tool_call|>`,
		`<｜tool▁call▁begin｜>Bash<｜tool▁sep｜>{"command": "%s"}<｜tool▁call▁end｜>`,
		`[TOOL_REQUEST]{"name": "Bash", "arguments": {"command": "%s"}}[END_TOOL_REQUEST]`,
	} {
		w.server.Add(say(fmt.Sprintf(form, fmt.Sprint("echo form", i))))
		want = append(want, fmt.Sprint("form", i))
	}
	got := w.run("--yes", "go").exits(0, "parser looks misconfigured")
	w.wantResults(want...)
	lacks(t, got.stdout+got.stderr, "tool_call>", "TOOL_", "<function", "<|", `"name"`)
	lacks(t, w.lastRequest().Body, "TOOL_", "arg_key", "not run")
}

func TestCallWrittenAsTextNeedsTheSameApproval(t *testing.T) {
	w := newWorld(t, nil, say(textCall("touch made")))
	w.run("--approval", "strict", "go").ok()
	if len(w.results()) != 1 || w.exists("made") {
		t.Errorf("the call should have been denied: %q", w.results())
	}
}

func TestOnlyACallThatEndsTheReasoningRuns(t *testing.T) {
	w := newWorld(t, nil,
		modeltest.Reply{Reasoning: "Need to look. " + textCall("echo meant")},
		modeltest.Reply{Reasoning: "I could " + textCall("touch considered"), Text: "No need."},
	)
	contains(t, w.run("--yes", "go").ok().stdout, "No need.")
	w.wantResults("meant")
}

func TestExamplesAndResultsAreNeverRun(t *testing.T) {
	answer := "The file has a call in it:\n```\n" + textCall("touch made") + "\n```"
	w := newWorld(t, files{"call.txt": textCall("touch made")}, bash("cat call.txt"), say(answer))
	contains(t, w.run("--yes", "go").ok().stdout, answer)
	w.wantResults("touch made")
	if w.exists("made") {
		t.Error("an example ran")
	}
}

func TestSloppyArgumentsRunAndUnclearOnesDoNot(t *testing.T) {
	w := newWorld(t, nil, calls(
		call("exec_command<|channel|>commentary", `{cmd: 'sleep 600', run_in_background: "true", timeout: null, description: "wait",}`),
		call("jobs", args{"halt": 1}),
		call("Teleport", args{}),
		call("jobs", args{"번호": "1", "끝내기": "true"}),
	))
	w.run("--yes", "go").ok()
	w.wantResults("job 1 running", "Jobs takes: job (integer), stop", "The tools are: ", "job 1 stopped")
}

func TestRepairKeepsFileContent(t *testing.T) {
	w := newWorld(t, nil,
		call("write_file", `{"path":"a.json","content":{"z": 1.50, "a": []}}`),
		call("Write", `{"filePath":"b.txt","content":"a.txt\n\tdir/b.go\n",}`),
		say("<function=Write>\n<parameter=path>\nc.txt\n</parameter>\n<parameter=content>\n  [1]\\n\n\n</parameter>\n</function>"),
		call("Edit", args{"path": "b.txt", "edits": `{"old_str":"a.txt","new_str":"true"}`}),
	)
	w.run("--yes", "go").ok()
	w.wantFile("a.json", `{"z": 1.50, "a": []}`)
	w.wantFile("b.txt", "true\n\tdir/b.go\n")
	w.wantFile("c.txt", "  [1]\\n\n")
}

func TestCutOffCallsNeverRun(t *testing.T) {
	closed := bash("touch made")
	closed.Cut = true
	w := newWorld(t, nil, call("Bash", `{"command":"touch made`), closed, say("<function=Bash>\n<parameter=command>\ntouch made"))
	w.run("--yes", "go").ok()
	w.wantResults("smaller pieces", "smaller pieces", "smaller pieces")
	for _, m := range w.lastRequest().Messages {
		if len(m.Calls) > 0 && !json.Valid([]byte(m.Calls[0].Arguments)) {
			t.Errorf("the history holds %q", m.Calls[0].Arguments)
		}
	}
	if w.exists("made") {
		t.Error("a cut-off call ran")
	}
}

func TestACycleIsWarnedOfAndThenStopped(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Handle(func(r modeltest.Request) modeltest.Reply { return bash(fmt.Sprint("echo ", r.Number%2)) })
	w.run("--yes", "go").exits(4, "repeating")
	contains(t, w.lastRequest().Body, "You are repeating")
}

func TestPollingThatMakesProgressGoesOn(t *testing.T) {
	w := newWorld(t, nil)
	for range 6 {
		w.server.Add(bash("echo x >> log; wc -l < log"))
	}
	w.run("--yes", "go").ok()
	lacks(t, w.lastRequest().Body, "You are repeating")
}

func TestAReplyThatRepeatsItselfIsBrokenOff(t *testing.T) {
	w := newWorld(t, nil, modeltest.Reply{Reasoning: strings.Repeat("Let me think again. ", 500), Hang: true}, say("Sorry."))
	contains(t, w.run("--yes", "go").ok().stdout, "Sorry.")
	contains(t, w.lastRequest().Last().Text, "repeating yourself")
}
