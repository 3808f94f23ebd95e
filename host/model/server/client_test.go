package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/modeltest"
	"example.com/bulkhead/host/model/wire"
)

func TestRetries(t *testing.T) {
	slip := modeltest.Reply{Status: 500, Text: "error parsing tool call: raw='{\"text\":\"maximum context length is 9, must alternate\"}]'"}
	for name, c := range map[string]struct {
		script   []modeltest.Reply
		requests int
		err      string
	}{
		"busy":          {[]modeltest.Reply{{Status: 429}, {Status: 503}, {Status: 529}}, 4, ""},
		"always busy":   {slices.Repeat([]modeltest.Reply{{Status: 500, Text: "boom"}}, 9), 1 + maxRetries, "boom"},
		"a long wait":   {[]modeltest.Reply{{Status: 429, RetryAfter: "3600"}}, 1, "try again in 1h0m0s"},
		"no quota":      {[]modeltest.Reply{{Status: 429, Text: "insufficient_quota"}}, 1, "quota"},
		"bad request":   {[]modeltest.Reply{{Status: 400, Text: "boom"}}, 1, "boom"},
		"template":      {[]modeltest.Reply{{Status: 500, Text: "Jinja Exception: no"}}, 1, "chat template"},
		"a slip":        {[]modeltest.Reply{slip, slip}, 3, ""},
		"always a slip": {[]modeltest.Reply{slip, slip, slip}, 3, "could not read the model's tool calls"},
		"broken":        {[]modeltest.Reply{{Text: "half", Break: true}}, 2, ""},
		"loading":       {slices.Repeat([]modeltest.Reply{{Status: 503, Text: "Loading model"}}, 9), 10, ""},
	} {
		t.Run(name, func(t *testing.T) {
			server := modeltest.New(t, c.script...)
			client, _ := connect(t, config.Server{URL: server.URL})
			retries := 0
			reply, err := client.Stream(t.Context(), hello(), func(delta model.Delta) { retries += min(len(delta.Retry), 1) })
			if c.err != "" {
				wantError(t, err, c.err)
			} else if err != nil || reply.Text != "Done." {
				t.Errorf("got %+v, %v", reply, err)
			}
			if sent := len(server.Requests()); sent != c.requests || retries != sent-1 {
				t.Errorf("sent %d requests and announced %d retries, want %d requests", sent, retries, c.requests)
			}
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	c, waits := connect(t, config.Server{URL: modeltest.New(t, modeltest.Reply{Status: 429, RetryAfter: "7"}).URL})
	if _, err := c.Stream(t.Context(), hello(), nil); err != nil || !slices.Equal(*waits, []time.Duration{7 * time.Second}) {
		t.Errorf("waited %v: %v", *waits, err)
	}
	synctest.Test(t, func(t *testing.T) {
		header := http.Header{"Retry-After": {time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}}
		byDate, _ := retryAfter(header)
		header.Set("Retry-After-Ms", "250")
		if exact, _ := retryAfter(header); byDate != time.Minute || exact != 250*time.Millisecond {
			t.Errorf("got %v and %v", byDate, exact)
		}
	})
}

func TestAdaptsToRefusals(t *testing.T) {
	for message, c := range map[string]struct{ path, want string }{
		"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.": {"max_completion_tokens", "500"},
		"max_tokens is too large: 500. This model supports at most 100 completion tokens":                            {"max_tokens", "100"},
		"Unrecognized request argument supplied: stream_options":                                                     {"stream_options", ""},
		"Unsupported parameter: 'reasoning_effort'":                                                                  {"reasoning_effort", ""},
		"property 'reasoning_content' is unsupported":                                                                {"messages.2.reasoning_content", ""},
		"auto tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set":                       {"tools", ""},
		"Jinja Exception: conversation roles must alternate user/assistant":                                          {"messages.5.role", `"assistant"`},
		"This model only supports single tool-calls at once!":                                                        {"messages.2.tool_calls.#", "1"},
		"System role not supported":                                                                                  {"messages.0.role", `"user"`},
	} {
		server := modeltest.New(t, slices.Repeat([]modeltest.Reply{{Status: 400, Text: message}}, 3)...)
		client, _ := connect(t, config.Server{URL: server.URL})
		request := hello()
		request.Effort = "low"
		request.Messages = append(request.Messages, model.Message{Role: model.Assistant, Reasoning: "hm", Calls: []model.Call{{ID: "a"}, {ID: "b"}}},
			model.Message{Role: model.Result, CallID: "a"}, model.Message{Role: model.Result, CallID: "b"}, request.Messages[0])
		_, err := client.Stream(t.Context(), request, nil)
		wantError(t, err, message)
		sent := server.Requests()
		if len(sent) != 2 || gjson.Get(sent[0].Body, c.path).Raw == c.want || gjson.Get(sent[1].Body, c.path).Raw != c.want {
			t.Errorf("after %q, sent %+v", message, sent)
		}
	}
}

func TestSharedSlotsTakeTurnsOnceTheyRunOut(t *testing.T) {
	c, _ := connect(t, config.Server{URL: modeltest.New(t, modeltest.Reply{Status: 500, Text: "Context size has been exceeded."}).Slots(4).URL})
	if _, err := c.Stream(t.Context(), hello(), nil); err != nil || c.Info().Slots != 1 {
		t.Errorf("got %+v, %v", c.Info(), err)
	}
}

func TestOverflowMessages(t *testing.T) {
	for body, want := range map[string][2]int{
		`{"error":{"type":"exceed_context_size_error","message":"too big","n_prompt_tokens":9000,"n_ctx":4096}}`:                                                   {9000, 4096},
		`{"error":"the input length exceeds the context length"}`:                                                                                                  {},
		`{"error":"Trying to keep the first 9000 tokens when context overflows. However, the model is loaded with context length of only 4096 tokens"}`:            {9000, 4096},
		`{"error":"Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)"}`:                                                                                    {9000, 4096},
		`{"message":"This model's maximum context length is 4096 tokens. However, you requested 9100 tokens (9000 in the messages, 100 in the completion)."}`:      {9000, 4096},
		`{"error":{"message":"This model's maximum context length is 4096 tokens. Your prompt contains at least 3997 input tokens"}}`:                              {0, 4096},
		`{"error":{"code":"context_length_exceeded","message":"Input tokens exceed the configured limit of 4096 tokens. Your messages resulted in 9000 tokens."}}`: {9000, 4096},
		`{"type":"error","error":{"message":"prompt is too long: 9000 tokens \u003e 4096 maximum"}}`:                                                               {9000, 4096},
	} {
		if got := asOverflow(wire.NewFailure(400, body)); got == nil || [2]int{got.Prompt, got.Window} != want {
			t.Errorf("%s gave %#v, want %v", body, got, want)
		}
	}
}

func TestWindowIsLearntFromOverflow(t *testing.T) {
	long := hello()
	long.Messages[0].Text = strings.Repeat("word ", 9000)
	silent := &fake{routes: routes{chatPath: {chatOK + `data: {"usage":{"prompt_tokens":4096}}`}}}
	for _, url := range []string{modeltest.New(t).HiddenWindow(4096).URL, silent.start(t)} {
		c, _ := connect(t, config.Server{URL: url, Model: "m", Ctx: 32768})
		if _, err := c.Stream(t.Context(), hello(), nil); err != nil {
			t.Fatal(err)
		}
		_, err := c.Stream(t.Context(), long, nil)
		if _, overflow := errors.AsType[*model.OverflowError](err); !overflow || c.Info().Window != 4096 {
			t.Errorf("got %+v, %v", c.Info(), err)
		}
	}
}

func TestLowCounts(t *testing.T) {
	long := model.Request{System: strings.Repeat("word ", 9000)}
	for _, c := range []struct {
		server      string
		reported    int
		cut, warned bool
	}{{"", 9100, false, false}, {"", 0, false, false}, {"", 8192, false, false}, {"", 4095, true, false}, {"", 3000, false, true}, {ollama, 3000, true, false}} {
		if cut, warning := checkCount(c.server, long, c.reported); (cut != nil) != c.cut || (warning != "") != c.warned {
			t.Errorf("%+v gave %v and %q", c, cut, warning)
		}
	}
}

func TestEveryCallGetsItsOwnID(t *testing.T) {
	calls := []model.Call{{}, {ID: "old"}, {ID: "new"}, {ID: "new"}}
	nameCalls(calls, []model.Message{{Role: model.Result, CallID: "old"}})
	ids := map[string]bool{"": true, "old": true}
	for _, call := range calls {
		ids[call.ID] = true
	}
	if len(ids) != 6 || calls[2].ID != "new" {
		t.Errorf("got %+v", calls)
	}
}

func TestReplyThatFillsTheCapIsCut(t *testing.T) {
	c, _ := connect(t, config.Server{URL: modeltest.New(t, modeltest.Call("Read", `{"path":"a.txt`)).URL, MaxOutput: 4})
	if reply, err := c.Stream(t.Context(), hello(), nil); err != nil || !reply.Cut {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestCancelKeepsWhatArrived(t *testing.T) {
	c, _ := connect(t, config.Server{URL: modeltest.New(t, modeltest.Reply{Text: "half", Hang: true}).URL})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if reply, err := c.Stream(ctx, hello(), func(model.Delta) { cancel() }); !errors.Is(err, context.Canceled) || reply.Text != "half" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

// slowServer pauses before each of its two pieces.
type slowServer [2]time.Duration

func (s slowServer) RoundTrip(request *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	go func() {
		for i, piece := range []string{`data: {"choices":[{"delta":{"content":"o"}}]}` + "\n\n", chatOK} {
			if sleep(request.Context(), s[i]) == nil {
				_, _ = io.WriteString(w, piece)
			}
		}
		w.CloseWithError(request.Context().Err())
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestSilenceLimits(t *testing.T) {
	c, _ := connect(t, config.Server{URL: modeltest.New(t).URL, IdleTimeout: 60})
	synctest.Test(t, func(t *testing.T) {
		for pauses, want := range map[slowServer]string{{40 * time.Minute, 59 * time.Second}: "", {2 * time.Hour, 0}: firstTokenSetting, {0, 61 * time.Second}: idleSetting} {
			c.http = &http.Client{Transport: pauses}
			if _, err := c.Stream(t.Context(), hello(), nil); want != "" {
				wantError(t, err, want)
			} else if err != nil {
				t.Errorf("a slow first token gave %v", err)
			}
		}
	})
}
