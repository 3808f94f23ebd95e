package repair_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair"
)

func object(required, properties string) json.RawMessage {
	return json.RawMessage(`{"type":"object","additionalProperties":false,"required":[` + required + `],"properties":{` + properties + `}}`)
}

var repairer = repair.New([]repair.Tool{
	{
		Name: "Read", Aliases: []string{"read_file"}, ReadOnly: true,
		ArgumentAliases: map[string]string{"file_path": "path", "absolute_path": "path"},
		Schema:          object(`"path"`, `"path":{"type":"string"},"limit":{"type":"integer","minimum":1}`),
	},
	{Name: "Write", Schema: object(`"path","content"`, `"path":{"type":"string"},"content":{"type":"string"}`)},
	{
		Name: "Edit", ArgumentAliases: map[string]string{"search": "old", "path": "old"},
		Schema: object(``, `"path":{"type":"string"},"all":{"type":"boolean"},"edits":{"type":"array","items":`+
			string(object(`"old","new"`, `"old":{"type":"string"},"new":{"type":"string"}`))+`}`),
	},
	{Name: "Bash", Aliases: []string{"run_command", "read", "명령"}, Schema: object(`"command"`, `"command":{"type":"string"}`)},
	{
		Name: "Jobs", ArgumentAliases: map[string]string{"번호": "job", "끝내기": "stop"},
		Schema: object(``, `"job":{"type":"integer"},"stop":{"type":"boolean"}`),
	},
	{Name: "Status", Schema: object(``, ``)},
})

var safeName = regexp.MustCompile(`^[\w-]{1,64}$`)

// summary checks what holds for every outcome, and lists its calls. One that may
// not run is followed by its problem.
func summary(t *testing.T, out repair.Outcome) string {
	t.Helper()
	if len(out.Problems) != len(out.Message.Calls) {
		t.Fatalf("%d problems for %d calls", len(out.Problems), len(out.Message.Calls))
	}
	var lines []string
	ids := map[string]bool{"": true}
	for i, call := range out.Message.Calls {
		object := json.Valid([]byte(call.Arguments)) && strings.HasPrefix(strings.TrimSpace(call.Arguments), "{")
		if ids[call.ID] || !safeName.MatchString(call.Name) || !object {
			t.Fatalf("not fit for history: %+v", call)
		}
		ids[call.ID] = true
		switch problem := out.Problems[i]; {
		case problem == nil:
			lines = append(lines, call.Name+call.Arguments)
		case errors.Is(problem, repair.ErrCut):
			lines = append(lines, call.Name+" cut")
		default:
			lines = append(lines, call.Name+" refused: "+problem.Error())
		}
	}
	return strings.Join(lines, "\n")
}

func calling(calls ...model.Call) model.Reply {
	return model.Reply{Message: model.Message{Role: model.Assistant, Calls: calls}}
}

func saying(text string) model.Reply {
	return model.Reply{Message: model.Message{Role: model.Assistant, Text: text}}
}

// matches lets want end in "…" to give only the start.
func matches(got, want string) bool {
	start, open := strings.CutSuffix(want, "…")
	return got == want || open && strings.HasPrefix(got, start)
}

const readA = `Read{"path":"a.txt"}`

func TestNames(t *testing.T) {
	for _, name := range []string{
		"read", "READ", " Read ", "ReadFile", "read-file", "repo_browser.read_file", "functions.Read", "default_api:Read", "read<|channel|>commentary",
	} {
		if got := summary(t, repairer.Reply(calling(model.Call{Name: name, Arguments: `{"path":"a.txt"}`}))); got != readA {
			t.Errorf("%s: %s", name, got)
		}
	}
	for _, name := range []string{"", "Rea", "read_files", "unread", "mcp__other__read", "Read.delete", "읽기"} {
		got := summary(t, repairer.Reply(calling(model.Call{Name: name, Arguments: `{"path":"a.txt"}`})))
		if !strings.HasSuffix(got, "The tools are: Read, Write, Edit, Bash, Jobs, Status") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestNamesThatFoldAlikeAreNotGuessed(t *testing.T) {
	r := repair.New([]repair.Tool{{Name: "get_id"}, {Name: "getId"}})
	got := summary(t, r.Reply(calling(model.Call{Name: "getId"}, model.Call{Name: "GETID"})))
	if !matches(got, "getId{}\nGETID refused…") {
		t.Error(got)
	}
}

var parsedCalls = []struct{ name, arguments, want string }{
	// Names and types.
	{"Read", `{"filePath":"a.txt"}`, readA},
	{"Read", `{"absolute_path":"a.txt","path":"a.txt","limit":null,"other":null}`, readA},
	{"Read", `{"path":"a.txt","limit":"","description":"look"}`, readA},
	{"Read", `{"path":7,"limit":"5"}`, `Read{"path":"7","limit":5}`},
	{"Read", `{"limit":5.0,"path":"[1]"}`, `Read{"limit":5,"path":"[1]"}`},
	{"Jobs", `{"번호":"2","끝내기":"True"}`, `Jobs{"job":2,"stop":true}`},
	{"명령", `{"command":["bash","-lc","ls -a"]}`, `Bash{"command":"ls -a"}`},
	{"Edit", `{"edits":"[]","all":"false"}`, `Edit{"edits":[],"all":false}`},
	{"Edit", "{\"edits\":\"[{\\\"old\\\":\\\"x\\ny\\\",\\\"new\\\":\\\"\\\"}]\"}", `Edit{"edits":[{"old":"x\ny","new":""}]}`},
	{"Edit", `{"edits":["{\"old\":\"x\",\"new\":\"y\"}"]}`, `Edit{"edits":[{"old":"x","new":"y"}]}`},
	{"Edit", `{"edits":"{\"old\":\"x\",\"new\":\"y\"}"}`, `Edit{"edits":[{"old":"x","new":"y"}]}`},
	{"Edit", `{"path":"a","edits":{"search":"x","new":"y"}}`, `Edit{"path":"a","edits":[{"old":"x","new":"y"}]}`},
	{"Write", `{"path":"a","content":{"z": 1.50, "a":"<"}}`, `Write{"path":"a","content":"{\"z\": 1.50, \"a\":\"<\"}"}`},
	{"Read<arg_key>path</arg_key><arg_value>a.txt</arg_value>", `{}`, readA},
	// Wrappers and broken JSON.
	{"Status", ``, `Status{}`},
	{"Status", `null`, `Status{}`},
	{"Read", `{"path":"a.txt","ranges":[]}`, readA},
	{"Status", `{"reason":"to see"}`, `Status{}`},
	{"Read", `"{\"path\":\"a.txt\"}"`, readA},
	{"Read", `[{"path":"a.txt"}]`, readA},
	{"Read", `{"name":"Read","arguments":{"path":"a.txt"}}`, readA},
	{"Read", `{"path":"a.txt"}{"path":"a.txt"}`, readA},
	{"Read", `{"path":"a.txt"}]</tool_call>`, readA},
	{"Read", "```json\n{path: 'a.txt', // the file\n}\n```", readA},
	{"Read", `{"path":"a.txt" "limit":2}`, `Read{"path":"a.txt","limit":2}`},
	// Content is never altered.
	{"Write", `{"path":"a","content":"a.txt\n\tfoo/bar.go\n",}`, `Write{"path":"a","content":"a.txt\n\tfoo/bar.go\n"}`},
	{"Write", "{'path':'a','content':'“q” // True,\n\t}'}", `Write{"path":"a","content":"“q” // True,\n\t}"}`},
	{"Bash", `{"command":"grep \"\d\.\" a"}`, `Bash{"command":"grep \"\\d\\.\" a"}`},
	{"Read", `{"path":"C:\new\dir"}`, `Read refused: not run: the arguments cannot be read: a string has a stray backslash…`},
	{"Read", `{'path':'C:\apps\dir'}`, `Read refused…`},
	{"Write", `{"path":"a","content":"say("hi")"}`, `Write refused: not run: the arguments cannot be read…`},
	{"Write", `{"path":"a","content":"x = "}";"}`, `Write refused…`},
	{"Write", `{"path":"a","content":["one","two"]}`, `Write refused: not run: content must be string…`},
	{"Bash", `{command: rm a, b}`, `Bash refused…`},
	// What is not understood is refused.
	{"Jobs", `{"which":1}`, `Jobs refused: not run: there is no argument "which". Jobs takes: job (integer), stop (boolean)`},
	{"Jobs", `{"description":"stop job 1"}`, `Jobs refused…`},
	{"Jobs", `{"job":1.5}`, `Jobs refused: not run: job must be integer, not 1.5…`},
	{"Bash", `{"command":"make clean","cwd":"sub"}`, `Bash refused…`},
	{"Bash", `ls`, `Bash refused…`},
	{"Read", `{"path":null}`, `Read refused: not run: path is missing. Read takes: path (string, required), limit (integer)`},
	{"Read", `{"path":"a","file_path":"b"}`, `Read refused: not run: path is given twice…`},
	{"Read", `{"path":"a"}{"path":"b"}`, `Read refused…`},
	{"Read", `{"path":"a","limit":0}`, `Read refused: not run: limit: minimum…`},
	{"Edit", `{"edits":[{"old":"x"}]}`, `Edit refused: not run: edits[0].new is missing. Edit takes: path (string), all (boolean), ` +
		`edits (array of {old (string, required), new (string, required)})`},
	{"Edit", `{"edits":"[{\"old\":\"x\",\"new\":\"y\"},"}`, `Edit refused…`},
	{"Write", `{"path":"a.txt","content":"one\ntw`, `Write cut`},
	{"Write", `{"path":"a.txt","content":"one"`, `Write cut`},
}

func TestParsedCalls(t *testing.T) {
	for _, c := range parsedCalls {
		if got := summary(t, repairer.Reply(calling(model.Call{Name: c.name, Arguments: c.arguments}))); !matches(got, c.want) {
			t.Errorf("%s %s\n got %s\nwant %s", c.name, c.arguments, got, c.want)
		}
	}
}

func TestSoundCallsKeepTheirBytes(t *testing.T) {
	call := model.Call{ID: "c1", Name: "Read", Arguments: `{"limit": 2, "path": "\u00e9"}`}
	out := repairer.Reply(calling(call, call, model.Call{ID: "c2", Name: "status"}))
	summary(t, out)
	if out.Message.Calls[0] != call || out.Repaired != 1 || out.FromText || out.Notice != "" {
		t.Errorf("%+v", out)
	}
}

func TestTheLastCallOfACutReplyNeverRuns(t *testing.T) {
	reply := calling(model.Call{Name: "Status"}, model.Call{Name: "Write", Arguments: `{"path":"a","content":"closed by the server"}`})
	reply.Cut = true
	if got := summary(t, repairer.Reply(reply)); got != "Status{}\nWrite cut" {
		t.Error(got)
	}
}

func TestTextBesideParsedCallsNeverRuns(t *testing.T) {
	reply := calling(model.Call{Name: "Read", Arguments: `{"path":"a.txt"}`})
	reply.Text = hermes + "\n<tool_call>status</tool_call>"
	if got := summary(t, repairer.Reply(reply)); !matches(got, readA+"\nStatus refused…") {
		t.Error(got)
	}
}

func TestOtherPeoplesSchemas(t *testing.T) {
	const refs = `{"$defs":{"n":{"type":"object","properties":{"n":{"type":"integer"},"next":{"$ref":"#/$defs/n"}}}},"$ref":"#/$defs/n"}`
	property := func(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }
	for _, c := range []struct{ schema, arguments, want string }{
		{refs, `{"N":"1","next":{"n":"2"}}`, `T{"n":1,"next":{"n":2}}`},
		{refs, `{"dry_run":true}`, `T refused…`},
		{property(`{"anyOf":[{"type":"integer"},{"type":"null"}]}`), `{"a":"3"}`, `T{"a":3}`},
		{property(`{"type":["integer","null"]}`), `{"a":null}`, `T{"a":null}`},
		{property(`{"oneOf":[{"type":"integer"},{"type":"string"}]}`), `{"a":"3"}`, `T{"a":"3"}`},
		{property(`{"type":"integer"}`), `{"a":"9007199254740993"}`, `T{"a":9007199254740993}`},
		{property(`{"type":"string","enum":["in_progress"]}`), `{"a":"In Progress"}`, `T{"a":"in_progress"}`},
		{property(`{"type":"string","enum":["x","y"]}`), `{"a":"z"}`, `T refused: not run: a: enum: z does not equal any of: [x y]. T takes: a (x|y)`},
		{property(`{"type":"string","pattern":"^[a-z]+$"}`), `{"a":"A"}`, `T refused: not run: a: pattern…`},
		{property(`{"type":"array","items":{"type":"string"}}`), `{"a":"[id].tsx"}`, `T{"a":["[id].tsx"]}`},
		{property(`{"type":"array","items":{"type":"string"}}`), `{"a":"[\"x\",\"y"}`, `T refused…`},
		{property(`{"type":"object"}`), `{"a":{"k":null,"K":"1"}}`, `T{"a":{"k":null,"K":"1"}}`},
		{`{"additionalProperties":{"type":"integer"}}`, `{"k":"1"}`, `T{"k":1}`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"a":{"maximum":1}}}`, `{"a":2}`, `T refused…`},
		// Faulty schemas still give what they can.
		{property(`{"type":"string","pattern":"(?!x)"}`), `{"A":1}`, `T{"a":"1"}`},
		{property(`{"type":"int","required":true}`), `{"a":1}`, `T{"a":1}`},
		{property(`{"$ref":"other.json"}`), `{"a":1}`, `T{"a":1}`},
		{property(`{"type":"array","items":{"$ref":"#/properties/a"}}`), `{"a":1}`, `T refused…`},
		{`{"anyOf":[{"$ref":"#"}]}`, `{"a":1}`, `T{"a":1}`},
		{`nonsense`, `{"a":1}`, `T{"a":1}`},
	} {
		r := repair.New([]repair.Tool{{Name: "T", Schema: json.RawMessage(c.schema)}})
		if got := summary(t, r.Reply(calling(model.Call{Name: "T", Arguments: c.arguments}))); !matches(got, c.want) {
			t.Errorf("%s with %s\n got %s\nwant %s", c.schema, c.arguments, got, c.want)
		}
	}
}

func TestAnInventedResultIsNoAnswer(t *testing.T) {
	const result = "<tool_response>\nEdited a.\n</tool_response>"
	for text, want := range map[string]string{result + "\n": "", "It sent " + result: "It sent " + result, result + " is the form.": result + " is the form."} {
		if got := repairer.Reply(model.Reply{Message: model.Message{Text: text}}).Message.Text; got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
