package wire

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

func user(text string) model.Message { return model.Message{Role: model.User, Text: text} }

func result(id, text string) model.Message {
	return model.Message{Role: model.Result, CallID: id, Tool: "read", Text: text}
}

func conversation() model.Request {
	return model.Request{
		System: "Be brief.", Effort: "high",
		Tools: []model.Tool{{Name: "read", Description: "Reads.", Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)}},
		Messages: []model.Message{
			user("one"), user("two"),
			{Role: model.Assistant, Reasoning: "hm", Calls: []model.Call{read("f.read:0", "a"), read("c2", "b")}},
			result("f.read:0", "A<"), result("c2", ""), user("stop"),
			{Role: model.Assistant, Text: "Stopped."},
		},
	}
}

func encode(t testing.TB, name string, request model.Request, quirks Quirks) string {
	t.Helper()
	api, _ := Named(name)
	body, err := api.Encode(request, Options{Model: "m", MaxOutput: 4096, Window: 8192, Quirks: quirks})
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestEncode(t *testing.T) {
	short := shortID("f.read:0")
	for _, c := range []struct {
		api        string
		quirks     Quirks
		path, want string
	}{
		{OpenAI, 0, "messages.#.role", `["system","user","assistant","tool","tool","user","assistant"]`},
		{OpenAI, 0, "messages.#.content", `["Be brief.","one\n\ntwo","","A<","","stop","Stopped."]`},
		{OpenAI, 0, "messages.2.[reasoning_content,reasoning,tool_calls.1]", `["hm",{"id":"c2","type":"function","function":{"name":"read","arguments":"{\"path\":\"b\"}"}}]`},
		{OpenAI, 0, "[max_tokens,reasoning_effort,stream_options,chat_template_kwargs]", `[4096,"high",{"include_usage":true}]`},
		{OpenAI, CompletionTokens | NoEffort | NoUsage, "{max_tokens,max_completion_tokens,reasoning_effort,stream_options}", `{"max_completion_tokens":4096}`},
		{OpenAI, PreserveThinking, "chat_template_kwargs.preserve_thinking", `true`},
		{OpenAI, BothReasoningFields, "messages.2.[reasoning_content,reasoning]", `["hm","hm"]`},
		{OpenAI, NoReasoning, "messages.2.[reasoning_content,reasoning]", `[]`},
		{OpenAI, Router, "[reasoning_effort,reasoning,plugins.0.enabled]", `[{"effort":"high"},false]`},
		{OpenAI, Alternate, "messages.#.role", `["system","user","assistant","tool","tool","assistant","user","assistant"]`},
		{OpenAI, OneCall, "messages.#.role", `["system","user","assistant","tool","assistant","tool","user","assistant"]`},
		{OpenAI, OneCall, "messages.#.tool_calls.#.id", `[["f.read:0"],["c2"]]`},
		{OpenAI, ShortIDs, "[messages.2.tool_calls.0.id,messages.3.tool_call_id]", fmt.Sprintf("[%q,%q]", short, short)},
		{OpenAI, NoSystem, "messages.0", `{"role":"user","content":"Be brief.\n\none\n\ntwo"}`},
		{OpenAI, PromptTools, "[tools,messages.#.role]", `[["system","user","assistant","user","assistant"]]`},
		{OpenAI, PromptTools, "messages.3.content", `"<tool_response>\nA<\n</tool_response>\n\n<tool_response>\n\n</tool_response>\n\nstop"`},

		{Ollama, 0, "{options,think,truncate,shift}", `{"options":{"num_ctx":8192,"num_predict":4096},"think":true,"truncate":false,"shift":false}`},
		{Ollama, 0, "[messages.2.thinking,messages.2.tool_calls.0.function.arguments,messages.3.tool_name]", `["hm",{"path":"a"},"read"]`},

		{Anthropic, 0, "messages.#.content.#.type", `[["text"],["tool_use","tool_use"],["tool_result","tool_result","text"],["text"]]`},
		{Anthropic, 0, "[messages.1.content.0.id,messages.2.content.0.tool_use_id]", fmt.Sprintf("[%q,%q]", short, short)},
		{Anthropic, 0, "[system,tools.0.input_schema.type,thinking,output_config]", `["Be brief.","object",{"type":"adaptive"},{"effort":"high"}]`},
		{Anthropic, ThinkingBudget, "thinking", `{"budget_tokens":2048,"type":"enabled"}`},

		{Responses, 0, "input.#.type", `["message","function_call","function_call","function_call_output","function_call_output","message","message"]`},
		{Responses, 0, "[input.4.output,store,tools.0.name,tools.0.strict,include]", `["",false,"read",false,["reasoning.encrypted_content"]]`},
	} {
		request := conversation()
		if got := gjson.Get(encode(t, c.api, request, c.quirks), c.path).Raw; got != c.want {
			t.Errorf("%s with quirks %b: %s\n is  %s\nwant %s", c.api, c.quirks, c.path, got, c.want)
		}
		if !reflect.DeepEqual(request, conversation()) {
			t.Errorf("%s with quirks %b changed the caller's request", c.api, c.quirks)
		}
	}
}

func TestToolsInThePrompt(t *testing.T) {
	messages := gjson.Get(encode(t, OpenAI, conversation(), PromptTools), "messages.#.content").Array()
	if !strings.Contains(messages[0].Str, `{"name":"read","description":"Reads.","parameters":{`) {
		t.Errorf("the system text is %s", messages[0])
	}
	if !strings.HasSuffix(messages[2].Str, "<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\":\"b\"}}\n</tool_call>") {
		t.Errorf("the calls are %s", messages[2])
	}
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	for name, list := range map[string]string{OpenAI: "messages", Ollama: "messages", Anthropic: "messages", Responses: "input"} {
		for _, quirks := range []Quirks{0, PromptTools | NoSystem, Alternate | ShortIDs | OneCall} {
			prefix := ""
			for _, length := range []int{1, 2, 5, 6, 7} {
				request := conversation()
				request.Messages = request.Messages[:length]
				body := encode(t, name, request, quirks)
				if !strings.HasPrefix(body, prefix) {
					t.Fatalf("%s: %s\ndoes not extend %s", name, body, prefix)
				}
				messages := gjson.Get(body, list)
				prefix = strings.TrimRight(body[:messages.Index+len(messages.Raw)], `"}]`)
			}
		}
	}
}

func TestReplayGoesOnlyToItsOwnAPI(t *testing.T) {
	for _, writer := range []string{OpenAI, Anthropic, Responses} {
		request := conversation()
		request.Messages[2].Replay = []byte(`{"api":"` + writer + `","items":[{"signed":1}]}`)
		for _, reader := range []string{OpenAI, Ollama, Anthropic, Responses} {
			if sent := strings.Contains(encode(t, reader, request, 0), `{"signed":1}`); sent != (reader == writer) {
				t.Errorf("written by %s, sent to %s: %v", writer, reader, sent)
			}
		}
	}
}

func TestImages(t *testing.T) {
	request := conversation()
	request.Messages[3].Images = []model.Image{{MediaType: "image/png", Data: []byte("png")}}
	for name, path := range map[string]string{
		OpenAI: "messages.5.content.0.image_url.url", Ollama: "messages.5.images.0",
		Anthropic: "messages.2.content.2.source.data", Responses: "input.5.content.0.image_url",
	} {
		if body := encode(t, name, request, 0); !strings.HasSuffix(gjson.Get(body, path).Str, "cG5n") {
			t.Errorf("%s has no image after the results: %s", name, body)
		}
		if body := encode(t, name, request, NoImages); strings.Contains(body, "cG5n") || !strings.Contains(body, "cannot see images") {
			t.Errorf("%s has no note in place of the image: %s", name, body)
		}
	}
}

func TestBrokenArgumentsAreNotSentBack(t *testing.T) {
	request := conversation()
	request.Messages[2].Calls[0].Arguments = `{"path":"a`
	if got := gjson.Get(encode(t, OpenAI, request, 0), "messages.2.tool_calls.0.function.arguments").Str; got != "{}" {
		t.Errorf("the arguments are %s", got)
	}
}

func TestSchemasLoseWhatAGrammarCannotTake(t *testing.T) {
	for schema, want := range map[string]string{
		``: `{"type":"object","properties":{}}`,
		`{"type":"object","properties":{"pattern":{"type":"string","pattern":"[a-z]+"},"all":{"items":{"anyOf":[{"maxLength":50000,"enum":["format"]}]}}},"required":["pattern"]}`: `{"type":"object","properties":{"pattern":{"type":"string"},"all":{"items":{"anyOf":[{"enum":["format"]}]}}},"required":["pattern"]}`,
	} {
		if got := plainTools([]model.Tool{{Schema: []byte(schema)}})[0].Schema; string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func BenchmarkEncode2000Messages(b *testing.B) {
	request := conversation()
	for i := range 1000 {
		id := fmt.Sprint("c", i)
		request.Messages = append(request.Messages,
			model.Message{Role: model.Assistant, Calls: []model.Call{read(id, "a")}}, result(id, strings.Repeat("\tsome(code, \"here\")\n", 50)))
	}
	for _, name := range []string{OpenAI, Ollama, Anthropic, Responses} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.SetBytes(int64(len(encode(b, name, request, 0))))
			}
		})
	}
}
