package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// editor drives `bulkhead acp`, and checks all that it writes against the protocol's schema.
type editor struct {
	*world
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
	// methods holds the method of each request, by its ID.
	methods []string
	// answers are given to the agent's requests, in order.
	answers []args
	// updates and asked are what the agent sent since the last prompt began.
	updates, asked []gjson.Result
}

// acpSchemas maps "METHOD params" and "METHOD result" to their schemas.
var acpSchemas = sync.OnceValues(func() (map[string]func() (*jsonschema.Resolved, error), error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	if err != nil {
		return nil, err
	}
	raw, err := os.ReadFile(strings.TrimSpace(string(dir)) + "/schema/schema.json")
	var whole jsonschema.Schema
	if err == nil {
		err = json.Unmarshal(raw, &whole)
	}
	schemas := map[string]func() (*jsonschema.Resolved, error){}
	for name, definition := range whole.Defs {
		if method, ok := definition.Extra["x-method"].(string); ok {
			part := map[bool]string{true: " result", false: " params"}[strings.HasSuffix(name, "Response")]
			schemas[method+part] = sync.OnceValues(func() (*jsonschema.Resolved, error) {
				return (&jsonschema.Schema{Ref: "#/$defs/" + name, Defs: whole.Defs}).Resolve(nil)
			})
		}
	}
	return schemas, err
})

func (w *world) openEditor(capabilities args, flags ...string) *editor {
	w.t.Helper()
	e := &editor{world: w, cmd: w.command(append([]string{"acp"}, flags...)...)}
	e.cmd.Dir, e.cmd.Stderr = w.home, &e.stderr
	out, err := e.cmd.StdoutPipe()
	w.must(err)
	e.in, err = e.cmd.StdinPipe()
	w.must(err)
	e.out = bufio.NewReader(out)
	w.must(e.cmd.Start())
	w.t.Cleanup(e.leave)
	e.request("initialize", args{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

// leave goes away as an editor does, and wants a clean exit.
func (e *editor) leave() {
	if e.cmd.ProcessState != nil {
		return
	}
	e.in.Close()
	_, _ = io.Copy(io.Discard, e.out)
	// At the end of a test, its context kills the process.
	if err := e.cmd.Wait(); err != nil && e.t.Context().Err() == nil || e.stderr.Len() > 0 {
		e.t.Errorf("bulkhead acp: %v\n%s", err, &e.stderr)
	}
}

func (e *editor) send(message args) {
	message["jsonrpc"] = "2.0"
	e.must(json.NewEncoder(e.in).Encode(message))
}

func (e *editor) begin(method string, params args) {
	e.send(args{"id": len(e.methods), "method": method, "params": params})
	e.methods = append(e.methods, method)
}

// next reads a message. It answers a request if there is an answer left.
func (e *editor) next() gjson.Result {
	e.t.Helper()
	line, err := e.out.ReadString('\n')
	if err != nil || !gjson.Valid(line) {
		e.t.Fatalf("not a message: %q, %v", line, err)
	}
	m := gjson.Parse(line)
	method := m.Get("method").Str
	switch {
	case m.Get("result").Exists():
		e.validate(e.methods[m.Get("id").Int()]+" result", m.Get("result"))
	case method != "":
		e.validate(method+" params", m.Get("params"))
	}
	if method == "session/update" {
		e.updates = append(e.updates, m.Get("params.update"))
	} else if method != "" && m.Get("id").Exists() {
		if e.asked = append(e.asked, m.Get("params")); len(e.answers) > 0 {
			e.send(args{"id": m.Get("id").Value(), "result": e.answers[0]})
			e.answers = e.answers[1:]
		}
	}
	return m
}

func (e *editor) validate(name string, value gjson.Result) {
	e.t.Helper()
	schemas, err := acpSchemas()
	e.must(err)
	if schemas[name] == nil {
		e.t.Fatalf("the protocol has no %s", name)
	}
	schema, err := schemas[name]()
	e.must(err)
	if err := schema.Validate(value.Value()); err != nil {
		e.t.Errorf("%s is not valid: %s\n%.500v", name, value.Raw, err)
	}
}

// response waits for the next one.
func (e *editor) response() gjson.Result {
	e.t.Helper()
	for {
		if m := e.next(); !m.Get("method").Exists() {
			return m
		}
	}
}

func (e *editor) request(method string, params args) gjson.Result {
	e.t.Helper()
	e.begin(method, params)
	response := e.response()
	if response.Get("error").Exists() {
		e.t.Fatalf("%s: %s", method, response.Raw)
	}
	return response.Get("result")
}

func (e *editor) refused(method string, params args, why string) {
	e.t.Helper()
	e.begin(method, params)
	contains(e.t, e.response().Get("error.message").Str, why)
}

func (e *editor) newSession(cwd string, servers ...args) string {
	e.t.Helper()
	return e.request("session/new", args{"cwd": cwd, "mcpServers": append([]args{}, servers...)}).Get("sessionId").Str
}

func promptOf(session, text string, more ...args) args {
	return args{"sessionId": session, "prompt": append([]args{{"type": "text", "text": text}}, more...)}
}

func (e *editor) prompt(session, text, wantStop string, more ...args) {
	e.t.Helper()
	e.updates, e.asked = nil, nil
	if got := e.request("session/prompt", promptOf(session, text, more...)).Get("stopReason").Str; got != wantStop {
		e.t.Errorf("stopped with %q, want %q", got, wantStop)
	}
}

// shown joins a field of every update of one kind.
func (e *editor) shown(kind, field string) (all string) {
	for _, update := range e.updates {
		if update.Get("sessionUpdate").Str == kind {
			all += update.Get(field).String()
		}
	}
	return all
}

func (e *editor) said() string { return e.shown("agent_message_chunk", "content.text") }

// wantCards compares each call's last state, as "status kind title", and returns them.
func (e *editor) wantCards(want ...string) (cards []gjson.Result) {
	e.t.Helper()
	index, got := map[string]int{}, []string{}
	for _, update := range e.updates {
		id := update.Get("toolCallId").Str
		if i, known := index[id]; known {
			cards[i] = update
		} else if update.Get("sessionUpdate").Str == "tool_call" {
			index[id], cards = len(cards), append(cards, update)
		} else if id != "" {
			e.t.Errorf("an update of an unknown call: %s", update.Raw)
		}
	}
	for _, card := range cards {
		got = append(got, strings.TrimSpace(card.Get("status").Str+" "+card.Get("kind").Str+" "+card.Get("title").Str))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		e.t.Fatalf("calls:\n%s\nwant:\n%s", got, want)
	}
	return cards
}

func selected(option string) args {
	return args{"outcome": args{"outcome": "selected", "optionId": option}}
}

func wantJSON(t *testing.T, value gjson.Result, path, want string) {
	t.Helper()
	if got := value.Get(path).String(); got != want {
		t.Errorf("%s is %q, want %q, in %s", path, got, want, value.Raw)
	}
}
