package repair_test

import (
	"strings"
	"testing"

	"example.com/bulkhead/host/model"
)

const (
	bare   = `{"name": "read", "arguments": {"path": "a.txt"}}`
	hermes = "<tool_call>\n" + bare + "\n</tool_call>"
	qwen   = "<function=read>\n<parameter=path>\na.txt\n</parameter>\n</function>"
	glm    = "<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>"
	args   = `{"path": "a.txt"}`
)

// forms are all the same call.
var forms = []string{
	hermes, bare, "```json\n" + bare + "\n```", "```xml\n" + hermes + "\n```\n", "[" + bare + "]", bare + "\n</tool_call>",
	"<tool_call>[" + bare + "]</tool_call>", "<tool_call>" + bare, "<tool_call>\n```json\n" + bare + "\n```\n</tool_call>",
	`<tool_call>{"name": "read", "arguments": {"path": "a.txt"}</tool_call>`, "<tool_call>" + bare + "}</tool_call>",
	`<tool_call>{"name": "read", "path": "a.txt"}</tool_call>`, `{"arguments": "{\"path\": \"a.txt\"}", "name": "read"}`,
	`{"id": "1", "type": "function", "function": ` + bare + `}`,
	`{"type": "function", "name": "read", "parameters": ` + args + `}`,
	"<|python_tag|>" + bare, "<|python_start|>" + bare + "<|python_end|>", `<|python_tag|>read.call(path="a.txt")<|eom_id|>`,
	"<function=read>" + args + "</function>", `[read(path="a.txt")]`, `<|tool_call_start|>[read(path='a.txt')]<|tool_call_end|>`,
	"<tool_call>\n" + qwen + "\n</tool_call>", qwen, qwen + "\n</tool_call>", strings.ReplaceAll(qwen, "\n", ""),
	strings.ReplaceAll(qwen, "\n", "\r\n"), strings.Replace(qwen, "</parameter>\n", "", 1),
	strings.TrimSuffix(qwen, "</function>"), strings.TrimSuffix(qwen, "</parameter>\n</function>"),
	"[TOOL_CALLS]read[ARGS]" + args, "[TOOL_CALLS]read" + args, "[TOOL_CALLS][" + bare + "]", "[TOOL_CALLS]read[CALL_ID]a1b2c3d4e[ARGS]" + args,
	"<|channel|>analysis<|message|>Look first.<|end|><|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>" + args,
	"<|start|>assistant to=functions.read<|channel|>commentary <|constrain|>json<|message|>" + args + "<|call|>",
	"to=functions.read<|channel|>commentary json<|message|>" + args + "<|call|>", "commentary to=functions.read json" + args,
	"analysisLook first.assistantcommentary to=functions.read json" + args,
	"<tool_call>read\n" + glm, "<tool_call>read" + glm,
	`<|tool_call>call:read{path:<|"|>a.txt<|"|>}<tool_call|>`, "<|channel>thought\nLook.\n<channel|><|tool_call>call:read{path:'a.txt'}<tool_call|>",
	"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>" + args + "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"<｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n" + args + "\n```<｜tool▁call▁end｜>",
	"<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"read\">\n<｜DSML｜parameter name=\"path\" string=\"true\">a.txt</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
	"[TOOL_REQUEST]" + bare + "[END_TOOL_REQUEST]",
	"<tools>\n{'type': 'function', 'function': {'name': 'read', 'arguments': {'path': 'a.txt'}}}\n</tools>",
}

// stream returns what the filter lets through of the pieces of a text.
func stream(pieces ...string) string {
	var shown strings.Builder
	filter := repairer.Filter(func(d model.Delta) { shown.WriteString(d.Text) })
	for _, piece := range pieces {
		filter.Write(model.Delta{Text: piece})
	}
	filter.Flush()
	return shown.String()
}

func bytesOf(text string) []string {
	pieces := make([]string, len(text))
	for i := range len(text) {
		pieces[i] = text[i : i+1]
	}
	return pieces
}

// read repairs a text, and checks that the filter agrees wherever the stream is split.
func read(t *testing.T, text string) (calls, prose string) {
	t.Helper()
	for i := range len(text) {
		agree(t, text[:i], text[i:])
	}
	return agree(t, bytesOf(text)...)
}

// agree is read for one way of splitting.
func agree(t *testing.T, pieces ...string) (calls, prose string) {
	t.Helper()
	out := repairer.Reply(saying(strings.Join(pieces, "")))
	if shown := stream(pieces...); strings.TrimSpace(shown) != strings.TrimSpace(out.Message.Text) {
		t.Fatalf("%q: kept %q, but showed %q", pieces, out.Message.Text, shown)
	}
	return summary(t, out), out.Message.Text
}

func TestEveryForm(t *testing.T) {
	for _, form := range forms {
		if calls, prose := read(t, form); calls != readA || prose != "" {
			t.Errorf("%q gave %q and %q", form, calls, prose)
		}
	}
}

func TestQuotedFormsStayProse(t *testing.T) {
	for _, form := range forms {
		quotes := []string{"Models write this:\n````\n" + form + "\n````\nThat is all.", "Like so.\n~~~\n" + form + "\n~~~"}
		if !strings.ContainsAny(form, "\n`") {
			quotes = append(quotes, "`"+form+"`", "> "+form, "So.\n\n    "+form)
		}
		for _, text := range quotes {
			if calls, prose := read(t, text); calls != "" || prose != text {
				t.Errorf("%q gave %q and %q", text, calls, prose)
			}
		}
	}
}

var answers = []string{
	`{"n":1} is an object`, `{"name": "Ann", "arguments": {}}`, `{"name": "read"}`, `{"call": ` + bare + `}`, `{"name": "read", "version": 1`,
	"<tools>\n" + `{"name": "read", "description": "Reads", "parameters": {}}` + "\n</tools>",
	`{"name": "read", "description": "Reads", "parameters": {}}`, bare + " is how a call looks", "Send " + bare, "Here.\n" + bare + "\nSee?",
	"The call:\n```json\n" + bare + "\n```", "```json\n" + bare + "\n```\nThat reads a file.", "For example:\n" + hermes + "\n" + hermes,
	"It looks like this:\n\n" + bare, "Write " + hermes + " to read.", `It says "` + hermes + `".`, "The <tool_call> tag opens one.", "Qwen uses <tool_call>",
	"[read](a.txt)", "[1, 2]", "[read(a)](b)", "analysis shows nothing", "analysisResult is a variable", "a < b, [x] {y}", "<", "", "안녕 <｜",
}

func TestAnswersStayProse(t *testing.T) {
	for _, text := range answers {
		if calls, prose := read(t, text); calls != "" || prose != text {
			t.Errorf("%q gave %q and %q", text, calls, prose)
		}
	}
}

func writing(content string) string {
	return "<function=write>\n<parameter=path>\na\n</parameter>\n<parameter=content>\n" + content + "\n</parameter>\n</function>"
}

var replies = []struct{ text, calls, prose string }{
	{"Let me see `a.txt`." + hermes + "\nDone soon.", readA, "Let me see `a.txt`.\nDone soon."},
	{"```go\nx\n```\nI'll read example.go:\n" + bare + "\n", readA, "```go\nx\n```\nI'll read example.go:"},
	{`{"type": "function", "name": "status", "parameters": {}} Checking.`, "Status{}", "Checking."},
	{bare + "; " + bare + " " + bare + "\n" + bare, strings.Repeat(readA+"\n", 3) + readA, ""},
	{hermes + "\n" + qwen + "[TOOL_CALLS]status{}[TOOL_CALLS]status{}", readA + "\n" + readA + "\nStatus{}\nStatus{}", ""},
	{"<function=status></function><tool_call>status</tool_call>", "Status{}\nStatus{}", ""},
	{`[status(), write(path='a', content="""x "y"\n\x41""")]`, "Status{}\n" + `Write{"path":"a","content":"x \"y\"\nA"}`, ""},
	{`<|tool_call>call:read{path:<|"|>a\"}<|"|>,limit:5}<tool_call|>`, `Read{"path":"a\\\"}","limit":5}`, ""},
	{"<function=read>\n<parameter=path>\n5\n<parameter=limit>\n5\n</function>", `Read{"path":"5","limit":5}`, ""},
	{"<tool_call>bash<arg_key>command</arg_key>\n<arg_value>\n a </arg_value>\n</tool_call>", `Bash{"command":"\n a "}`, ""},
	{writing("\n  {\"a\": 1}\\n &lt;\n"), `Write{"path":"a","content":"\n  {\"a\": 1}\\n &lt;\n"}`, ""},
	{writing("<f></parameter></function></f>"), `Write refused…`, ""},
	{writing("a </parameter> b </function> c"), `Write{"path":"a","content":"a </parameter> b </function> c"}`, ""},
	{writing(qwen), `Write{"path":"a","content":"` + strings.ReplaceAll(qwen, "\n", `\n`) + `"}`, ""},
	{"analysisLook first.assistantfinalDone.", "", "Done."},
	{"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Done.<|return|>", "", "Done."},
	{`<tool_call>{"name": "fly", "arguments": {}}</tool_call>`, `fly refused: there is no tool "fly"…`, ""},
	{`<tool_call>{"path": "a"}</tool_call>`, `unknown refused: not run: write a call as…`, ""},
	{`<tool_call>{"name": "read", "arguments": {"path": "a"}, "lines": 2}</tool_call>`, `Read refused…`, ""},
	{`{"name": "write", "arguments": {"path": "a", "content": "x "y" <tool_call>status</tool_call>"}}`, `Write refused…`, ""},
	{`<tool_call>{"name": "write", "arguments": {"path": "a", "content": "x = "}}" + y"}}</tool_call>`, `Write refused…`, ""},
	{`<tool_call>{"name": "write", "arguments": {"path": "a", "content": "x = "}} + 1"}}</tool_call>`, `Write refused…`, ""},
	{"It looks like a typo, let me see what it looks like:\n" + hermes, readA, "It looks like a typo, let me see what it looks like:"},
	{hermes + "\n<tool_call>", readA + "\nunknown cut", ""},
	{"Writing.\n" + `{"name": "write", "arguments": {"path": "a", "content": "on`, "Write cut", "Writing."},
}

func TestReplies(t *testing.T) {
	for _, c := range replies {
		if calls, prose := read(t, c.text); !matches(calls, c.calls) || prose != c.prose {
			t.Errorf("%q\n got %q and %q\nwant %q and %q", c.text, calls, prose, c.calls, c.prose)
		}
	}
}

func TestNoPrefixOfACallRunsWithOtherArguments(t *testing.T) {
	for _, form := range forms {
		text := strings.NewReplacer("read", "bash", "path", "command").Replace(form)
		for i := range len(text) {
			for _, cut := range []bool{false, true} {
				reply := saying(text[:i])
				reply.Cut = cut
				out := repairer.Reply(reply)
				if got := summary(t, out); out.Repaired > 0 && got != `Bash{"command":"a.txt"}` {
					t.Errorf("%q ran %s", text[:i], got)
				}
			}
		}
	}
}

func TestUnclosedCallInACutReply(t *testing.T) {
	reply := saying(strings.TrimSuffix(writing("x"), "</function>"))
	reply.Cut = true
	if got := summary(t, repairer.Reply(reply)); got != "Write cut" {
		t.Error(got)
	}
}

func TestCallsInReasoning(t *testing.T) {
	for _, c := range []struct{ reasoning, text, want string }{
		{"Need the file. " + qwen + " ", "\n", readA},
		{"<tool_call>status</tool_call> No. Better: " + hermes, "", readA},
		{"Need the file. " + qwen, "It is fine.", ""},
		{"Need the file. " + qwen, "<tool_call>status</tool_call>", "Status{}"},
		{"Maybe " + qwen + "\nNo.", "", ""},
	} {
		reply := saying(c.text)
		reply.Reasoning = c.reasoning
		out := repairer.Reply(reply)
		if got := summary(t, out); got != c.want || out.Message.Reasoning != c.reasoning {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestLeakedMarkupIsReported(t *testing.T) {
	if out := repairer.Reply(saying(hermes)); !out.FromText || out.Notice == "" || out.Repaired != 1 {
		t.Errorf("%+v", out)
	}
	if out := repairer.Reply(saying("analysisLook.assistantfinalDone.")); out.Message.Reasoning != "Look." || out.Notice == "" {
		t.Errorf("%+v", out)
	}
}

func TestFilterPassesProseAtOnceAndForgetsOnRetry(t *testing.T) {
	var shown strings.Builder
	filter := repairer.Filter(func(d model.Delta) { shown.WriteString(d.Reasoning + d.Text + d.Tool + d.Retry + "|") })
	for _, d := range []model.Delta{
		{Reasoning: "Hm " + hermes}, {Text: "It is a"}, {Text: " <b> <tool"}, {Retry: "again"}, {Text: "Yes"}, {Tool: "Read"},
	} {
		filter.Write(d)
	}
	if got := shown.String(); got != "Hm |It is a| <b> |again|Yes|Read|" {
		t.Error(got)
	}
}
