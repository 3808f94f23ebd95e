package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model"
)

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	for address, want := range map[string]string{
		"localhost:8080":                                                "http://localhost:8080/v1 local",
		"HTTP://192.168.1.5:8080/v1/":                                   "http://192.168.1.5:8080/v1 local",
		"http://[::1]:8080/v1/chat/completions":                         "http://[::1]:8080/v1 local",
		"http://gpu.lan:11434/api/chat":                                 "http://gpu.lan:11434/v1 local",
		"llm.example.com/team":                                          "https://llm.example.com/team/v1",
		"https://me:pw@llm.example.com/v1beta/x?k=1":                    "https://llm.example.com/v1beta/x",
		"https://openrouter.ai":                                         "https://openrouter.ai/api/v1",
		"https://x.openai.azure.com":                                    "https://x.openai.azure.com/openai/v1",
		"https://x.openai.azure.com/openai/deployments/d?api-version=1": "https://x.openai.azure.com/openai/deployments/d",
	} {
		e, err := parseEndpoint(" " + address + "\r\n")
		got := e.String()
		if e.local {
			got += " local"
		}
		if err != nil || got != want {
			t.Errorf("%q is %q (%v), want %q", address, got, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	t.Setenv("TEST_EMPTY", "")
	for phrase, settings := range map[string]config.Server{
		"bulkhead setup":        {},
		"should look like http": {URL: "ftp://x"},
		"use auto, openai":      {URL: "localhost", API: "grpc"},
		"proxy is not":          {URL: "localhost", Proxy: "http://"},
		"cannot read ca_file":   {URL: "localhost", CAFile: t.TempDir()},
		"is not set":            {URL: "localhost", APIKeyEnv: "TEST_EMPTY"},
	} {
		wantError(t, talk(t, settings), phrase)
	}
}

func ollamaRoutes(show, running string) routes {
	return routes{
		"/api/tags": {`{"models":[{"name":"m:latest","digest":"1"},{"name":"nomic-embed-text"},{"name":"big:cloud","remote_host":"https://example.com"}]}`},
		"/api/show": {show}, "/api/ps": {running},
		"/api/chat": {`{"message":{"content":"ok"},"done":true}`},
	}
}

const ollamaShow = `{"capabilities":["tools"],"model_info":{"qwen3.context_length":40960}}`

func TestRecognisesServers(t *testing.T) {
	lmError := []string{`{"error":"Unexpected endpoint or method. (GET /props)"}`}
	listed := func(fields string) []string { return []string{`{"data":[{"id":"m",` + fields + `}]}`} }
	for name, c := range map[string]struct {
		routes routes
		ctx    config.Tokens
		want   model.Info
	}{
		"unknown": {routes{"/v1/models": listed(`"x":1`)}, 0, model.Info{Window: 8192, WindowGuessed: true, Slots: 1, Vision: true}},
		"llama.cpp, with ctx above its window": {routes{"/v1/models": listed(`"meta":{"n_ctx_train":99999}`),
			"/props": {`{"default_generation_settings":{"n_ctx":4096},"total_slots":2,"modalities":{"vision":false},"chat_template_caps":{"supports_tools":false}}`},
		}, 32768, model.Info{Server: LlamaCpp, Window: 4096, Slots: 2, PromptedTools: true}},
		"vLLM, with ctx below its window": {routes{"/v1/models": listed(`"owned_by":"vllm","max_model_len":32768`)}, 9000, model.Info{Server: vLLM, Window: 9000, Slots: 4, Vision: true}},
		"LM Studio": {routes{"/v1/models": listed(`"x":1`), "/props": lmError, "/api/tags": lmError,
			"/api/v1/models": {`{"models":[{"key":"m","max_context_length":99999,"loaded_instances":[{"config":{"context_length":6000}}],"capabilities":{"vision":false}}]}`},
		}, 0, model.Info{Server: lmStudio, Window: 6000, Slots: 1}},
		"LiteLLM": {routes{"/v1/models": listed(`"owned_by":"openai"`), "/v1/model/info": {`{"data":[{"model_name":"m","model_info":{"max_input_tokens":64000}}]}`}},
			0, model.Info{Server: liteLLM, Window: 64000, Slots: 1, Vision: true}},
		"Ollama at its default": {ollamaRoutes(ollamaShow, `{"models":[{"name":"m:latest","context_length":4096}]}`), 0, model.Info{Server: ollama, Window: 16384, Slots: 1}},
		"Ollama, loaded":        {ollamaRoutes(ollamaShow, `{"models":[{"name":"m:latest","context_length":32768}]}`), 0, model.Info{Server: ollama, Window: 32768, Slots: 1}},
		"Ollama, ctx too large": {ollamaRoutes(ollamaShow, `{}`), 99999, model.Info{Server: ollama, Window: 40960, Slots: 1}},
		"Ollama, Modelfile": {ollamaRoutes(`{"capabilities":["vision"],"parameters":"stop \"x\"\nnum_ctx      3000"}`, `{}`), 0,
			model.Info{Server: ollama, Window: 3000, Slots: 1, Vision: true, PromptedTools: true}},
	} {
		url := (&fake{routes: c.routes}).start(t)
		client, _ := connect(t, config.Server{URL: url, Ctx: c.ctx})
		got := client.Info()
		got.Model = strings.TrimSuffix(got.Model, ":latest")
		c.want.URL, c.want.Model, c.want.Local = url+"/v1", "m", true
		if got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}

func TestStartIsOneRoundOfGets(t *testing.T) {
	f := &fake{}
	connect(t, config.Server{URL: f.start(t), Model: "m", Ctx: 8192})
	for i, request := range f.requests("/") {
		if request.Method != http.MethodGet || i > 2 {
			t.Errorf("request %d is %s %s", i+1, request.Method, request.URL)
		}
	}
}

func TestOllamaIsToldTheWindow(t *testing.T) {
	f := &fake{routes: ollamaRoutes(ollamaShow, `{}`)}
	if err := talk(t, config.Server{URL: f.start(t) + "/v1", Ctx: 12000}); err != nil {
		t.Fatal(err)
	}
	if got := gjson.Get(f.requests("/api/chat")[0].body, "[options.num_ctx,options.num_predict,truncate]").Raw; got != "[12000,500,false]" {
		t.Errorf("sent %s", got)
	}
}

func TestWindowIsReadOnceTheModelHasLoaded(t *testing.T) {
	f := &fake{routes: routes{
		"/v1/models": {`{"data":[{"id":"m","owned_by":"llamacpp"}]}`}, chatPath: {chatOK},
		"/props": {`400 {"error":{"message":"model is not loaded"}}`, `{"default_generation_settings":{"n_ctx":20000}}`},
	}}
	c, _ := connect(t, config.Server{URL: f.start(t), Model: "m"})
	if _, err := c.Stream(t.Context(), hello(), nil); err != nil || c.Info().Window != 20000 {
		t.Errorf("got %+v, %v", c.Info(), err)
	}
}

func TestConnectWaitsWhileTheModelLoads(t *testing.T) {
	f := &fake{routes: routes{"/v1/models": {`503 {"error":{"message":"Loading model"}}`, `{"data":[{"id":"m"}]}`}}}
	note := ""
	c, err := Connect(t.Context(), config.Server{URL: f.start(t)}, Options{OnWait: func(why string) { note = why }})
	if err != nil || c.Info().Model != "m" || note != loadingNote {
		t.Errorf("got %v, with the note %q", err, note)
	}
}

func TestErrorsNameTheFix(t *testing.T) {
	t.Setenv(KeyVariable, "")
	two := []string{`{"data":[{"id":"a"},{"id":"b"}]}`}
	for _, c := range []struct {
		routes      routes
		model, want string
	}{
		{routes{"/v1/models": two}, "", "set --model to one of: a, b"},
		{routes{"/v1/models": two, chatPath: {`404 {"error":{"message":"The model c does not exist."}}`}}, "c", `no model "c"; set --model to one of: a, b`},
		{ollamaRoutes(`404 {"error":"model 'c' not found"}`, `{}`), "c", "ollama pull"},
		{routes{"/v1/models": {`401 {"error":"no"}`}}, "", "needs an API key (no); set BULKHEAD_API_KEY"},
		{routes{}, "m", "check the url"},
		{routes{chatPath: {"<html><body>Sign in</body></html>"}}, "m", "check the url"},
		{routes{chatPath: {`data: {"choices":[{"delta":{"content":"o"}}]}`}}, "m", "broke off (the stream ended early); check the server's log"},
		{routes{chatPath: {`400 {"error":{"message":"Failed to initialize samplers: failed to parse grammar"}}`}}, "m", `tool_calls = "prompt"`},
	} {
		wantError(t, talk(t, config.Server{URL: (&fake{routes: c.routes}).start(t), Model: c.model}), c.want)
	}
}

func TestNoServer(t *testing.T) {
	server := httptest.NewServer(&fake{})
	wantError(t, talk(t, config.Server{URL: strings.Replace(server.URL, "http:", "https:", 1), Model: "m"}), "begin the url with http://")
	server.Close()
	err := talk(t, config.Server{URL: server.URL + "?key=hidden", Model: "m"})
	wantError(t, err, "cannot reach a model server at "+server.URL, "bulkhead scan")
	if strings.Contains(err.Error(), "hidden") {
		t.Errorf("the error shows the query: %v", err)
	}
}

func TestRemoteFactsAreCached(t *testing.T) {
	proxy := &fake{routes: routes{"/v1/models": {`{"data":[{"id":"m","context_length":50000}]}`}}}
	settings, options := config.Server{URL: "http://llm.example.com", Model: "m", Proxy: proxy.start(t)}, Options{CacheDir: t.TempDir()}
	for range 2 {
		if c, err := Connect(t.Context(), settings, options); err != nil || c.Info().Window != 50000 || c.Info().Local {
			t.Fatalf("got %+v, %v", c, err)
		}
	}
	if asked := proxy.requests("/v1/models"); len(asked) != 1 || asked[0].Host != "llm.example.com" {
		t.Errorf("the proxy saw %+v", asked)
	}
}
