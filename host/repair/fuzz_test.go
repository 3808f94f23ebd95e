package repair_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair"
	"example.com/bulkhead/host/repair/syntax"
)

func FuzzText(f *testing.F) {
	for _, text := range slices.Concat(forms, answers) {
		f.Add(text)
	}
	for _, reply := range replies {
		f.Add(reply.text)
	}
	f.Fuzz(func(t *testing.T, text string) { agree(t, bytesOf(text)...) })
}

// FuzzArguments also checks that valid JSON means what it means to encoding/json.
func FuzzArguments(f *testing.F) {
	for _, call := range parsedCalls {
		f.Add(call.name, call.arguments)
	}
	f.Add("Read", `["\ud83d\ude00\ud83d\u0041\/",-1e+5]`)
	f.Fuzz(func(t *testing.T, name, arguments string) {
		summary(t, repairer.Reply(calling(model.Call{Name: name, Arguments: arguments})))
		var want, got any
		if json.Unmarshal([]byte(arguments), &want) != nil || strings.Count(arguments, "[")+strings.Count(arguments, "{") > 60 {
			return
		}
		v, err := syntax.Parse(arguments)
		if err != nil || json.Unmarshal([]byte(v.JSON()), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q became %q: %v", arguments, v.JSON(), err)
		}
	})
}

// FuzzContent checks that a file's content arrives as it was written, or not at all.
func FuzzContent(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, content string) {
		quoted, err := json.Marshal(content)
		if err != nil || !utf8.ValidString(content) {
			return
		}
		out := repairer.Reply(saying(`<tool_call>{name: 'write', arguments: {path: "a", content: ` + string(quoted) + `,}</tool_call>`))
		var got struct{ Content string }
		if out.Repaired != 1 || json.Unmarshal([]byte(out.Message.Calls[0].Arguments), &got) != nil || got.Content != content {
			t.Errorf("%q became %s", content, summary(t, out))
		}
	})
}

// BenchmarkStream filters, watches and repairs awkward replies. The speed should
// be the same at both sizes.
func BenchmarkStream(b *testing.B) {
	for _, c := range []struct{ name, start, unit string }{
		{"prose", "", "A few plain words.\n"},
		{"json", `<tool_call>{"name":"write","arguments":{"path":"a","content":"`, `some text\n`},
		{"xml", "<function=write><parameter=content>", "<a></parameter> "},
		{"calls", "", hermes},
		{"tags", "", "<tool_call>"},
		{"brackets", "", "{\"a\":[\n"},
		{"fences", "", "```\n" + bare + "\n```\n"},
		{"ticks", "", "` ~"},
		{"spaces", hermes, " \n"},
		{"keys", `<tool_call>{"name":"read",`, `"a":1,`},
	} {
		for _, size := range []int{128 << 10, 1 << 20} {
			text := c.start + strings.Repeat(c.unit, size/len(c.unit))
			b.Run(fmt.Sprint(c.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					var babble repair.Babble
					filter := repairer.Filter(func(model.Delta) {})
					for i := 0; i < len(text); i += 4 {
						d := model.Delta{Text: text[i:min(i+4, len(text))]}
						babble.Write(d)
						filter.Write(d)
					}
					filter.Flush()
					repairer.Reply(saying(text))
				}
			})
		}
	}
}
