package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/modeltest"
)

// patience bounds every wait. It is never reached by a passing test.
const patience = 90 * time.Second

type (
	// files maps paths to contents.
	files map[string]string
	// args are the arguments of a call.
	args map[string]any
)

var (
	call  = modeltest.Call
	calls = modeltest.Calls
	say   = modeltest.Say
)

// bash is a reply that runs a command.
func bash(command string) modeltest.Reply { return call("Bash", args{"command": command}) }

func write(path, content string) modeltest.Reply {
	return call("Write", args{"file_path": path, "content": content})
}

// world is one user's machine: a home folder, a workspace and a model server.
type world struct {
	t testing.TB
	// dir is the workspace, and outside a folder beside it.
	home, dir, outside string
	server             *modeltest.Server
	// env is all that bulkhead gets. Later entries win.
	env []string
}

// newWorld also marks the test as parallel. Use anotherWorld for a second one, and
// in a benchmark.
func newWorld(t *testing.T, workspace files, script ...modeltest.Reply) *world {
	t.Helper()
	t.Parallel()
	return anotherWorld(t, workspace, script...)
}

func anotherWorld(t testing.TB, workspace files, script ...modeltest.Reply) *world {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, home: base + "/home", dir: base + "/work", outside: base + "/outside", server: modeltest.New(t, script...)}
	for _, dir := range []string{w.home, w.dir, w.outside} {
		w.must(os.Mkdir(dir, 0o755))
	}
	w.env = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	w.configure("")
	for name, content := range workspace {
		w.write(name, content)
	}
	w.shareCatalog()
	return w
}

// catalog is what a first start learns of the bundled plugins.
var catalog struct {
	sync.Mutex
	content string
}

// shareCatalog spares each test from starting every plugin to describe it.
func (w *world) shareCatalog() {
	path := w.home + "/.cache/bulkhead/plugins-v1.json"
	catalog.Lock()
	defer catalog.Unlock()
	if catalog.content == "" {
		first := &world{t: w.t, home: scratch + "/home", dir: w.outside, server: modeltest.New(w.t)}
		first.env = []string{"HOME=" + first.home}
		first.configure("")
		first.run("hello").ok()
		catalog.content = first.read(first.home + "/.cache/bulkhead/plugins-v1.json")
	}
	w.write(path, catalog.content)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// configure writes the user's settings: the server, a 32k window, then more.
func (w *world) configure(more string) {
	w.write(w.home+"/.config/bulkhead/config.toml", "url = \""+w.server.URL+"\"\nmodel = \"mock\"\nctx = 32768\n"+more)
}

// path resolves a name from the workspace, unless it is absolute.
func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(content)
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

func (w *world) wantFile(name, want string) {
	w.t.Helper()
	if got := w.read(name); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// sh runs a shell line in the workspace as the user, outside Bulkhead.
func (w *world) sh(line string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = w.dir, w.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// gitInit makes the workspace a repository with everything committed.
func (w *world) gitInit() {
	w.write(w.home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	w.sh("git init -qb main && git add -A && git commit -qm start --allow-empty")
}

// command prepares bulkhead, for a test that starts and signals it itself.
func (w *world) command(arguments ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(binDir, "bulkhead"), arguments...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, time.Second
	return cmd
}

// running is a bulkhead that has been started.
type running struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
}

// start runs bulkhead in the background. input may be empty.
func (w *world) start(input string, arguments ...string) *running {
	w.t.Helper()
	r := &running{Cmd: w.command(arguments...), t: w.t}
	r.Stdin, r.Stdout, r.Stderr = strings.NewReader(input), &r.stdout, &r.stderr
	w.must(r.Start())
	return r
}

func (r *running) wait() *ended {
	r.t.Helper()
	if err := r.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.t.Fatalf("%v: %v\n%s", r.Args, err, &r.stderr)
	}
	return &ended{t: r.t, stdout: r.stdout.String(), stderr: r.stderr.String(), code: r.ProcessState.ExitCode()}
}

// bulkhead runs any command to its end.
func (w *world) bulkhead(arguments ...string) *ended {
	w.t.Helper()
	return w.start("", arguments...).wait()
}

// run is `bulkhead run`.
func (w *world) run(arguments ...string) *ended {
	w.t.Helper()
	return w.bulkhead(append([]string{"run"}, arguments...)...)
}

// converse types lines into the line mode: requests, and answers to questions.
func (w *world) converse(lines []string, flags ...string) *ended {
	w.t.Helper()
	return w.start(strings.Join(lines, "\n")+"\n", flags...).wait()
}

// until waits for something that is bound to happen.
func (w *world) until(what string, happened func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// lastRequest is the latest that the server got.
func (w *world) lastRequest() modeltest.Request {
	w.t.Helper()
	requests := w.server.Requests()
	if len(requests) == 0 {
		w.t.Fatal("the server got no request")
	}
	return requests[len(requests)-1]
}

// results are the tool results in the latest request, in order.
func (w *world) results() []string {
	w.t.Helper()
	var texts []string
	for _, m := range w.lastRequest().Messages {
		if m.Role == model.Result {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// wantResults checks that each tool result, in order, holds its text.
func (w *world) wantResults(want ...string) {
	w.t.Helper()
	got := w.results()
	if len(got) != len(want) {
		w.t.Fatalf("the model got %d results, want %d: %q", len(got), len(want), got)
	}
	for i := range want {
		contains(w.t, got[i], want[i])
	}
}

// toolNames lists the tools in the latest request.
func (w *world) toolNames() []string {
	var names []string
	for _, tool := range w.lastRequest().Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// ended is a bulkhead that has exited.
type ended struct {
	t              testing.TB
	stdout, stderr string
	code           int
}

func (e *ended) ok() *ended {
	e.t.Helper()
	return e.exits(0)
}

// exits checks the status, and that standard error holds each text.
func (e *ended) exits(code int, stderr ...string) *ended {
	e.t.Helper()
	if e.code != code {
		e.t.Fatalf("exit status %d, want %d\nstdout: %s\nstderr: %s", e.code, code, e.stdout, e.stderr)
	}
	contains(e.t, e.stderr, stderr...)
	return e
}

// jsonLines decodes standard output.
func (e *ended) jsonLines() []map[string]any {
	e.t.Helper()
	var lines []map[string]any
	for line := range strings.Lines(e.stdout) {
		var value map[string]any
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			e.t.Fatalf("not JSON: %s", line)
		}
		lines = append(lines, value)
	}
	return lines
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("do not want %q in:\n%.3000s", part, text)
		}
	}
}
