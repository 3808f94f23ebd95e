package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/tokens"
)

func TestSchemasKeepEveryArgumentAndNothingThatBreaksAServer(t *testing.T) {
	for in, want := range map[string]string{
		`{"type":"object"}`: `{"type":"object","properties":{}}`,
		`{"properties":{"z":{"type":["null","string"],"pattern":"[a-z]+","maxLength":50000,"description":"d"},"a":true},"required":["z"],"additionalProperties":false}`: `{"type":"object","properties":{"z":{"type":"string"},"a":{}},"required":["z"]}`,
		`{"properties":{"pattern":{"anyOf":[{"type":"integer"},{"type":"null"}]},"k":{"const":1},"l":{"type":"array"}}}`:                                                `{"type":"object","properties":{"pattern":{"type":"integer"},"k":{"enum":[1]},"l":{"type":"array","items":{}}}}`,
		`{"properties":{"n":{"$ref":"#/$defs/N"}},"$defs":{"N":{"type":"object","properties":{"next":{"$ref":"#/$defs/N"}}}}}`:                                          `{"type":"object","properties":{"n":{"type":"object","properties":{"next":{"type":"object"}}}}}`,
		`{"oneOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"properties":{"b":{"type":"number"}}}]}`:                                                    `{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"number"}}}`,
	} {
		if got := string(trimSchema(json.RawMessage(in), false, true)); got != want {
			t.Errorf("%s\ngave %s\nwant %s", in, got, want)
		}
	}
}

func FuzzTrimSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/a","items":[1],"allOf":[null]}},"$defs":{"a":{"properties":[]}}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if trimmed := trimSchema(json.RawMessage(raw), true, false); !json.Valid(trimmed) {
			t.Errorf("not JSON: %s", trimmed)
		}
	})
}

func TestAddedToolsLoadOnDemandOnlyWhenTheyCannotFit(t *testing.T) {
	var tools []Tool
	for i := range 100 {
		schema := `{"type":"object","properties":{"query":{"type":"string","description":"what to look for"}}}`
		tools = append(tools, Tool{Name: fmt.Sprint("tool", i), Description: "Finds things. At length.", Schema: json.RawMessage(schema), Added: true})
	}
	small := fitTools(tools, 0, 8<<10)
	if last := small[len(small)-1]; last.Name != Loader.Name || !strings.Contains(last.Description, "tool99") || tokens.Tools(small...) > 1024 {
		t.Errorf("in a small window: %d tokens, ending in %+v", tokens.Tools(small...), last)
	}
	if large := fitTools(tools, 0, 128<<10); len(large) != 100 || !strings.Contains(string(large[99].Schema), "what to look for") {
		t.Errorf("in a large window: %d tools", len(large))
	}
}

func TestCompactionFitsAndKeepsTheRequestAndThePairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(most int) string { return strings.Repeat("word 단어 ", random.IntN(most)) }
	for range 300 {
		present := model.Message{Role: model.User, Text: "the present wish\n\n" + words(200)}
		state := history.State{
			Requests: []history.Request{{Turn: 1, Text: "the earlier wish", Answer: words(3000)}, {Turn: 2, Text: "the present wish", Message: present}},
			Finished: random.IntN(2),
			Pins:     map[string]string{"Tasks": "the task list"},
			Files:    []string{"changed.go"},
			Messages: []model.Message{present},
		}
		for range random.IntN(6) {
			reply := model.Message{Role: model.Assistant, Text: words(50), Reasoning: words(900)}
			var results []model.Message
			for range 1 + random.IntN(4) {
				reply.Calls = append(reply.Calls, model.Call{Arguments: `{"path":"a","content":"` + words(900) + `"}`})
				results = append(results, model.Message{Role: model.Result, Text: words(900)})
			}
			state.Messages = append(append(state.Messages, reply), results...)
		}
		room, meter := 1000+random.IntN(6000), new(tokens.Meter)
		messages, err := Compact(state, 2, room, meter)
		if size := meter.Messages(messages...); err != nil || size > room {
			t.Fatalf("%d tokens in a room of %d: %v", size, room, err)
		}
		for _, kept := range []string{"the earlier wish", "the present wish", "the task list", "changed.go"} {
			if strings.Count(fmt.Sprint(messages), kept) != 1 {
				t.Fatalf("want %q once in %v", kept, messages)
			}
		}
		if after := (history.State{Messages: messages}); len(after.Unanswered()) > 0 || len(messages) > 1 && messages[1].Role == model.Result {
			t.Fatal("a call was parted from its result")
		}
	}
}

func TestCompactionRefusesToFreeTooLittle(t *testing.T) {
	state := history.State{Requests: []history.Request{{Turn: 1, Text: strings.Repeat("word ", 900)}}}
	if _, err := Compact(state, 1, 1000, new(tokens.Meter)); !errors.Is(err, ErrNoRoom) {
		t.Errorf("got %v", err)
	}
}

func TestCompactionKeepsImagesOrSaysThatTheyAreGone(t *testing.T) {
	images := []model.Image{{Data: []byte("picture")}}
	request := model.Message{Role: model.User, Text: "copy this", Images: images}
	state := history.State{
		Requests: []history.Request{{Turn: 1, Text: request.Text, Message: request}},
		Messages: []model.Message{request, {Role: model.Assistant, Calls: []model.Call{{Arguments: "{}"}}}, {Role: model.Result, Images: images}},
	}
	for room, kept := range map[int]int{1500: 0, 6000: 2} {
		messages, err := Compact(state, 1, room, new(tokens.Meter))
		if err != nil {
			t.Fatal(err)
		}
		if len(messages[0].Images)+len(messages[2].Images) != kept || strings.Count(fmt.Sprint(messages), imagesLeftOut) != 2-kept {
			t.Errorf("a room of %d gave %v", room, messages)
		}
	}
}
