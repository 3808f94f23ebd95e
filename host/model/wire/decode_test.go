package wire

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/bulkhead/host/model"
)

func sse(events ...string) string {
	return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
}

const stopped = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

// deltas is a finished Chat Completions stream.
func deltas(pieces ...string) string {
	var events []string
	for _, piece := range pieces {
		events = append(events, `{"choices":[{"delta":`+piece+`}]}`)
	}
	return sse(append(events, stopped, "[DONE]")...)
}

func callPieces(pieces ...string) string {
	for i, piece := range pieces {
		pieces[i] = `{"tool_calls":[` + piece + `]}`
	}
	return deltas(pieces...)
}

func read(id, path string) model.Call {
	return model.Call{ID: id, Name: "read", Arguments: `{"path":"` + path + `"}`}
}

type stream struct {
	name, api, body string

	text, reasoning, replay string
	calls                   []model.Call
	cut                     bool
	usage                   model.Usage
	err                     string
}

func streams() []stream {
	const a, b = `"function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`, `"function":{"name":"read","arguments":"{\"path\":\"b\"}"}}`
	const head, tail = `"arguments":"{\"pa"}}`, `"arguments":"th\":\"a\"}"}}`
	return []stream{
		{name: "text and usage", text: "한글 ok", usage: model.Usage{Input: 9, Cached: 7, Output: 2}, body: ": ping\n\n" + sse(
			`{"choices":[],"prompt_filter_results":[]}`, `{"choices":[{"delta":{"content":"한글"}}],"error":null}`, `{"choices":[{"delta":{"content":" ok"}}]}`, stopped,
			`{"choices":[{"content_filter_results":{}}]}`, `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":7}}}`)},
		{name: "BOM, CRLF and no space", text: "a", body: "\ufeff" + strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(deltas(`{"content":"a"}`))},
		{name: "not streamed", text: "a", body: "{\n \"id\": \"x\",\n \"choices\": [{\"message\": {\"content\": \"a\"},\n \"finish_reason\": \"stop\"}]\n}"},
		{name: "cut", text: "a", cut: true, body: sse(`{"choices":[{"delta":{"content":"a"},"finish_reason":"length"}]}`)},
		{name: "no finish", text: "a", err: "ended early", body: sse(`{"choices":[{"delta":{"content":"a"}}]}`, "[DONE]")},
		{name: "half an event", err: "expected JSON", body: `data: {"choices":[{"del`},
		{name: "error event", text: "a", err: "boom", body: sse(`{"choices":[{"delta":{"content":"a"}}]}`, `{"error":{"message":"boom","code":"x"}}`)},
		{name: "error line", err: "boom", body: `error: {"code":500,"message":"boom"}` + "\n\n"},
		{name: "filtered", err: "content filter", body: sse(`{"choices":[{"finish_reason":"content_filter"}]}`)},

		{name: "call without ID", calls: []model.Call{read("", "a"), read("", "b")}, body: callPieces(`{"index":0,`+a, `{"index":0,`+b)},
		{name: "same index", calls: []model.Call{read("c1", "a"), read("c2", "b")}, body: callPieces(`{"index":0,"id":"c1",`+a, `{"index":0,"id":"c2",`+b)},
		{name: "same index and ID", calls: []model.Call{read("c", "a"), read("c", "b")}, body: callPieces(`{"index":0,"id":"c",`+a, `{"index":0,"id":"c",`+b)},
		{name: "no index", calls: []model.Call{read("c1", "a")}, body: callPieces(`{"id":"c1","function":{"name":"read",`+head, `{"function":{`+tail)},
		{name: "name in every piece", calls: []model.Call{read("c1", "a")}, body: callPieces(
			`{"id":"c1","function":{"name":"read",`+head, `{"function":{"name":"read",`+tail, `{"function":{"name":"read","arguments":""}}`)},
		{name: "new ID in every piece", calls: []model.Call{read("c1", "a")}, body: callPieces(`{"id":"c1","function":{"name":"read",`+head, `{"id":"c2","function":{`+tail)},
		{name: "interleaved", calls: []model.Call{read("c1", "a"), read("c2", "b")}, body: callPieces(
			`{"index":0,"id":"c1","function":{"name":"read",`+head, `{"index":1,"id":"c2",`+b, `{"index":0,"function":{`+tail)},
		{name: "doubled", calls: []model.Call{read("c1", "a")}, body: callPieces(`{"id":"c1",`+a, `{"id":"c1",`+a)},
		{name: "placeholder", calls: []model.Call{read("c1", "a")}, body: callPieces(`{"id":"c1","function":{"name":"read","arguments":"{}"}}`, `{"id":"c1",`+a)},
		{name: "object", calls: []model.Call{read("c1", "a")}, body: callPieces(`{"id":"c1","function":{"name":"read","arguments":{"path":"a"}}}`)},

		{name: "reasoning", reasoning: "hm", text: "a", body: deltas(`{"reasoning_content":"hm","reasoning":"hm"}`, `{"content":"a"}`)},
		{name: "reasoning details", reasoning: "hm", replay: `{"api":"openai","field":"reasoning","items":[{"data":"x"}]}`, body: deltas(`{"reasoning":"hm","reasoning_details":[{"data":"x"}]}`)},
		{name: "reasoning details in pieces", replay: `{"api":"openai","items":[{"signature":"s","text":"ab","type":"reasoning.text"},{"text":"c","type":"reasoning.text"}]}`, body: deltas(
			`{"reasoning_details":[{"type":"reasoning.text","text":"a","signature":null}]}`, `{"reasoning_details":[{"type":"reasoning.text","text":"b"}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","signature":"s"},{"type":"reasoning.text","text":"c"}]}`)},
		{name: "signed call", calls: []model.Call{read("c1", "a")}, replay: `{"api":"openai","extras":{"0":{"s":1}}}`, body: callPieces(`{"id":"c1","extra_content":{"s":1},` + a)},
		{name: "think tags", reasoning: "a < b", text: "ok", body: deltas(`{"content":"\n<thi"}`, `{"content":"nk>a <"}`, `{"content":" b</th"}`, `{"content":"ink>\n"}`, `{"content":"\nok"}`)},
		{name: "think never closed", reasoning: "hm</", body: deltas(`{"content":"<think>hm</"}`)},
		{name: "think opened by the prompt", reasoning: "hm\n", text: "ok", body: deltas(`{"content":"hm\n</think>\n\nok"}`)},
		{name: "think tags quoted", text: "Use <think>x</think>.", body: deltas(`{"content":"Use <think>x</think>."}`)},
		{name: "closing tag in code", text: "```\n</think>\n```", body: deltas("{\"content\":\"```\\n</think>\\n```\"}")},
		{name: "nearly a tag", text: " <th", body: deltas(`{"content":" <th"}`)},

		{name: "Ollama", api: Ollama, reasoning: "hm", text: "a", calls: []model.Call{read("", "a"), read("c2", "b")}, usage: model.Usage{Input: 9, Output: 2}, body: `{"message":{"thinking":"hm"},"done":false}
{"message":{"content":"a","tool_calls":[{"function":{"name":"read","arguments":{"path":"a"}}}]}}
{"message":{"tool_calls":[{"id":"c2","function":{"name":"read","arguments":{"path":"b"}}}]},"done":true,"done_reason":"stop","prompt_eval_count":9,"eval_count":2}`},
		{name: "Ollama cut", api: Ollama, cut: true, body: `{"done":true,"done_reason":"length"}`},
		{name: "Ollama error", api: Ollama, text: "a", err: "error parsing tool call", body: `{"message":{"content":"a"}}` + "\n" + `{"error":"error parsing tool call"}`},

		{name: "Anthropic", api: Anthropic, reasoning: "hm", text: "a", calls: []model.Call{read("t1", "a")}, usage: model.Usage{Input: 10, Cached: 7, Output: 5},
			replay: `{"api":"anthropic","items":[{"signature":"sig","thinking":"hm","type":"thinking"}]}`, body: "event: message_start\n" + sse(
				`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":7,"cache_creation_input_tokens":2,"output_tokens":1}}}`,
				`{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`,
				`{"type":"content_block_delta","index":0,"delta":{"thinking":"hm"}}`, `{"type":"content_block_delta","index":0,"delta":{"signature":"sig"}}`,
				`{"type":"content_block_stop","index":0}`, `{"type":"content_block_start","index":1,"content_block":{"type":"text"}}`,
				`{"type":"content_block_delta","index":1,"delta":{"text":"a"}}`, `{"type":"content_block_stop","index":1}`,
				`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"t1","name":"read","input":{}}}`,
				`{"type":"content_block_delta","index":2,"delta":{"partial_json":"{\"path\":\"a\"}"}}`,
				`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":5}}`, `{"type":"message_stop"}`)},
		{name: "Anthropic cut", api: Anthropic, cut: true, body: sse(`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`)},
		{name: "Anthropic error", api: Anthropic, err: "Overloaded", body: sse(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)},

		{name: "Responses", api: Responses, text: "a", calls: []model.Call{read("c1", "a")}, usage: model.Usage{Input: 9, Cached: 7, Output: 2},
			replay: `{"api":"responses","items":[{"type":"reasoning","encrypted_content":"x"}]}`, body: sse(
				`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"x"}}`, `{"type":"response.output_text.delta","delta":"a"}`,
				`{"type":"response.output_item.done","item":{"type":"message","content":[{"text":"a"}]}}`,
				`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"c1","name":"read"}}`,
				`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{\"pa"}`,
				`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c1","name":"read","arguments":"{\"path\":\"a\"}"}}`,
				`{"type":"response.completed","response":{"error":null,"usage":{"input_tokens":9,"output_tokens":2,"input_tokens_details":{"cached_tokens":7}}}}`)},
		{name: "Responses in whole items", api: Responses, text: "a", calls: []model.Call{read("c1", "a")}, cut: true, body: sse(
			`{"type":"response.output_item.done","item":{"type":"message","content":[{"text":"a"}]}}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c1","name":"read","arguments":"{\"path\":\"a\"}"}}`, `{"type":"response.incomplete"}`)},
		{name: "Responses failed", api: Responses, err: "boom", body: sse(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"boom"}}}`)},
	}
}

func decode(api string, body io.Reader) (model.Reply, error) {
	named, known := Named(api)
	if !known {
		named, _ = Named(OpenAI)
	}
	reply, err := named.Decode(body, func(model.Delta) {})
	reply.Usage.Writing = 0
	return reply, err
}

func TestStreamsSplitAtEveryByte(t *testing.T) {
	for _, s := range streams() {
		t.Run(s.name, func(t *testing.T) {
			want := model.Reply{Message: model.Message{Role: model.Assistant, Text: s.text, Reasoning: s.reasoning, Calls: s.calls}, Cut: s.cut, Usage: s.usage}
			if s.replay != "" {
				want.Replay = []byte(s.replay)
			}
			got, err := decode(s.api, iotest.OneByteReader(strings.NewReader(s.body)))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
			if (err == nil) != (s.err == "") || err != nil && !strings.Contains(err.Error(), s.err) {
				t.Errorf("error is %v, want %q", err, s.err)
			}
		})
	}
}

// A call from a stream that broke off must never look finished.
func TestStreamsBrokenAtEveryByte(t *testing.T) {
	for _, s := range streams() {
		for end := range len(s.body) {
			got, err := decode(s.api, io.MultiReader(strings.NewReader(s.body[:end]), iotest.ErrReader(io.ErrUnexpectedEOF)))
			if err == nil && (got.Text != s.text || !reflect.DeepEqual(got.Calls, s.calls)) {
				t.Fatalf("%s, broken at %d, passed as %+v", s.name, end, got)
			}
		}
	}
}

func TestEndlessLineIsRefused(t *testing.T) {
	_, err := decode(OpenAI, strings.NewReader("data: "+strings.Repeat("[", maxEvent)))
	if err == nil || errors.Is(err, ErrUnfinished) {
		t.Errorf("error is %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range streams() {
		f.Add(s.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range []string{OpenAI, Ollama, Anthropic, Responses} {
			whole, wholeErr := decode(name, strings.NewReader(body))
			split, splitErr := decode(name, iotest.OneByteReader(strings.NewReader(body)))
			if !reflect.DeepEqual(whole, split) || (wholeErr == nil) != (splitErr == nil) {
				t.Fatalf("%s: whole gave %+v, %v; split gave %+v, %v", name, whole, wholeErr, split, splitErr)
			}
			api, _ := Named(name)
			if _, err := api.Encode(model.Request{Messages: []model.Message{whole.Message}}, Options{}); err != nil {
				t.Fatalf("%s cannot send its own reply back: %v", name, err)
			}
		}
	})
}

func FuzzThinkTags(f *testing.F) {
	f.Add(" <think>a<b</think>\n c</think>")
	f.Add("<thin")
	f.Fuzz(func(t *testing.T, content string) {
		whole, split := &builder{emit: func(model.Delta) {}}, &builder{emit: func(model.Delta) {}}
		whole.addContent(content)
		for i := range len(content) {
			split.addContent(content[i : i+1])
		}
		if a, b := whole.reply().Message, split.reply().Message; !reflect.DeepEqual(a, b) {
			t.Fatalf("whole gave %+v, split gave %+v", a, b)
		}
	})
}
