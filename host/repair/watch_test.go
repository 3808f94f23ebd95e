package repair_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair"
)

func TestWatch(t *testing.T) {
	for name, c := range map[string]struct {
		step func(i int) (arguments, result string)
		want string
	}{
		"same call":    {func(int) (string, string) { return `{}`, "x" }, "..wws"},
		"key order":    {func(i int) (string, string) { return []string{`{"a":1,"b":2}`, `{"b":2, "a":1}`}[i%2], "x" }, "..wws"},
		"same failure": {func(i int) (string, string) { return `{}`, fmt.Sprintf("FAIL 0.%ds", i) }, "..wws"},
		"cycle of two": {func(i int) (string, string) { return fmt.Sprint(i % 2), "x" }, "...wwwws"},
		"polling":      {func(i int) (string, string) { return `{}`, fmt.Sprint(i, "%") }, "............"},
		"edit, test":   {func(i int) (string, string) { return fmt.Sprint(i % 2 * i), "FAIL" }, "............"},
	} {
		var watch repair.Watch
		got := ""
		for i := range len(c.want) {
			arguments, result := c.step(i)
			results := []model.Message{{CallID: fmt.Sprint(i), Text: result, Failed: strings.HasPrefix(result, "FAIL")}}
			got += string(".ws"[watch.Step([]model.Call{{ID: fmt.Sprint(i), Name: "T", Arguments: arguments}}, results)])
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestBabble(t *testing.T) {
	const sentence = "Wait, let me check the file again. "
	var numbered strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&numbered, "Case %d passes as it did before.\n", i)
	}
	for name, c := range map[string]struct {
		text  string
		loops bool
	}{
		"sentence":      {"First, this. " + strings.Repeat(sentence, 150), true},
		"paragraph":     {strings.Repeat(sentence+sentence+"No, that is not it.\n", 60), true},
		"Korean":        {strings.Repeat("파일을 다시 확인해 보겠습니다. ", 150), true},
		"endless noise": {strings.Repeat("0, ", 12000), true},
		"a few repeats": {strings.Repeat(sentence, 20), false},
		"table":         {strings.Repeat("| none | none | none |\n", 500), false},
		"data":          {strings.Repeat("0, 0, 0, 0,\n", 1000), false},
		"code block":    {"```\n" + strings.Repeat("print(hello)\n", 500), false},
		"numbered":      {numbered.String(), false},
	} {
		var text, reasoning repair.Babble
		var inText, inReasoning bool
		for _, piece := range bytesOf(c.text) {
			inText = text.Write(model.Delta{Text: piece}) || inText
			inReasoning = reasoning.Write(model.Delta{Reasoning: piece}) || inReasoning
		}
		if inText != c.loops || inReasoning != c.loops {
			t.Errorf("%s: text %t, reasoning %t", name, inText, inReasoning)
		}
	}
}
