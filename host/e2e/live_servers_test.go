//go:build live

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/wire"
)

func liveFile(t *testing.T, variable string) string {
	if os.Getenv(variable) == "" {
		t.Fatalf("%s must name a GGUF file; `make test-live` sees to that", variable)
	}
	return os.Getenv(variable)
}

// newLiveWorld has no settings, so that everything is learnt from the server.
func newLiveWorld(t *testing.T, workspace files) *world {
	w := anotherWorld(t, workspace)
	w.write(w.settingsFile(), "")
	return w
}

// runLive is run without its time limit, which a real model on a CPU would reach.
func (w *world) runLive(arguments ...string) *ended {
	r := &running{Cmd: exec.CommandContext(w.t.Context(), filepath.Join(binDir, "bulkhead"), append([]string{"run"}, arguments...)...), t: w.t}
	r.Dir, r.Env, r.Stdout, r.Stderr = w.dir, w.env, &r.stdout, &r.stderr
	w.must(r.Start())
	return r.wait()
}

// startServer returns the address that a server's log names once it is ready.
func startServer(t *testing.T, env []string, argv ...string) string {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), env...), log, log, 10*time.Second
	// Ollama stops its own children only when asked politely.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	ready := regexp.MustCompile(`[Ll]istening on (?:http://)?(127\.0\.0\.1:\d+)\s`)
	var text []byte
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		text, _ = os.ReadFile(log.Name())
		if match := ready.FindSubmatch(text); match != nil {
			return "http://" + string(match[1])
		}
	}
	t.Fatalf("%s did not start:\n%s", argv[0], text)
	return ""
}

func startLlama(t *testing.T, file string, window int, flags ...string) string {
	return startServer(t, nil, append([]string{"llama-server", "--model", file, "--ctx-size", fmt.Sprint(window), "--port", "0", "--parallel", "1", "--temp", "0"}, flags...)...)
}

// startOllama serves one model, whose Modelfile sets the window.
func startOllama(t *testing.T, file string, window int) string {
	home := t.TempDir()
	address := startServer(t, []string{"OLLAMA_HOST=127.0.0.1:0", "HOME=" + home, "OLLAMA_MODELS=" + home}, "ollama", "serve")
	if err := os.WriteFile(home+"/Modelfile", fmt.Appendf(nil, "FROM %q\nPARAMETER num_ctx %d\n", file, window), 0o600); err != nil {
		t.Fatal(err)
	}
	create := exec.Command("ollama", "create", "live")
	create.Dir, create.Env = home, append(os.Environ(), "OLLAMA_HOST="+address)
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return address
}

// relay passes requests to a real server and records what it answers. With a
// script, the server still reads, counts, caches or refuses each prompt, but the
// script's calls replace the model's words: no tiny model can keep up a long turn.
type relay struct {
	t      *testing.T
	target string
	script []model.Call
	edit   func(body map[string]any)
	// hide is a path that gets 404.
	hide string

	mu   sync.Mutex
	seen []exchange
}

type exchange struct {
	body    string
	refused bool
	reply   model.Reply
}

func newRelay(t *testing.T, target string) *relay {
	return &relay{t: t, target: target, edit: func(map[string]any) {}}
}

func (r *relay) start() string {
	server := httptest.NewServer(r)
	r.t.Cleanup(server.Close)
	return server.URL
}

func (r *relay) exchanges() []exchange {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}

func (r *relay) refusals() int {
	return len(slices.DeleteFunc(r.exchanges(), func(e exchange) bool { return !e.refused }))
}

func (r *relay) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	if in.URL.Path == r.hide {
		http.NotFound(out, in)
		return
	}
	body, _ := io.ReadAll(in.Body)
	api, chats := wire.Named(map[string]string{"/v1/chat/completions": wire.OpenAI, "/api/chat": wire.Ollama}[in.URL.Path])
	sent := body
	if chats {
		sent = r.edited(body)
	}
	status, answer := r.forward(in, sent)
	if chats {
		answer = r.record(api, exchange{body: string(body), refused: status != http.StatusOK}, answer)
	}
	out.WriteHeader(status)
	_, _ = out.Write(answer)
}

// edited leaves the tools and messages as they are, byte for byte.
func (r *relay) edited(body []byte) []byte {
	var fields map[string]any
	var raw map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(body, &raw) != nil {
		r.t.Errorf("not JSON: %s", body)
	}
	for _, key := range []string{"tools", "messages"} {
		if raw[key] != nil {
			fields[key] = raw[key]
		}
	}
	if options, ollama := fields["options"].(map[string]any); r.script != nil && ollama {
		options["num_predict"] = 1
	} else if r.script != nil {
		fields["max_tokens"] = 1
	}
	r.edit(fields)
	body, _ = json.Marshal(fields)
	return body
}

func (r *relay) forward(in *http.Request, body []byte) (int, []byte) {
	request, _ := http.NewRequestWithContext(in.Context(), in.Method, r.target+in.URL.RequestURI(), bytes.NewReader(body))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return http.StatusBadGateway, []byte(err.Error())
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, answer
}

// record returns the answer that the client is to get.
func (r *relay) record(api wire.API, e exchange, answer []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	if e.reply, err = api.Decode(bytes.NewReader(answer), func(model.Delta) {}); err != nil && !e.refused {
		r.t.Errorf("%v in:\n%s", err, answer)
	}
	r.seen = append(r.seen, e)
	if e.refused || r.script == nil {
		return answer
	}
	message := `{"content":"Done."}`
	if len(r.script) > 0 {
		next := r.script[0]
		message, r.script = fmt.Sprintf(`{"tool_calls":[{"id":%q,"function":{"name":%q,"arguments":%s}}]}`, next.ID, next.Name, next.Arguments), r.script[1:]
	}
	if api.Name == wire.Ollama {
		return fmt.Appendf(nil, `{"message":%s,"done":true,"prompt_eval_count":%d}`, message, e.reply.Usage.Input)
	}
	return fmt.Appendf(nil, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}],"usage":{"prompt_tokens":%d}}`, message, e.reply.Usage.Input)
}
