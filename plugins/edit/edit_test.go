package edit_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/bulkhead/plugins/edit"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

type object = map[string]any

// recorder notes the writes that reach the host, and can refuse them.
type recorder struct {
	*sdktest.Host
	writes  []sdk.File
	refusal error
}

func record(kit *sdktest.Kit) *recorder {
	r := &recorder{Host: kit.Host}
	kit.Call.Host = r
	return r
}

func (r *recorder) Write(f sdk.File) error {
	if r.writes = append(r.writes, f); r.refusal != nil {
		return r.refusal
	}
	return r.Host.Write(f)
}

func TestBatchGoesOnPastAFailure(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), map[string]string{"a": "one\ntwo\n", "b": "x x\n"})
	host := record(kit)
	got := kit.Run("Edit", `{"file_path":"a","old_string":"","new_string":"","edits":[
		{"old_string":"one","new_string":"1"},
		{"old_string":"twoo","new_string":"2"},
		{"file_path":"b","old_string":"x","new_string":"y","replace_all":true},
		{"file_path":"./a","old_string":"1\n","new_string":"uno\n"},
		{"old_string":"two"}]}`)
	want := `Edited a at line 1.
Edited b in 2 places, at lines 1, 1.
Edited a at line 1.
Item 2 failed: a: old_string was not found. Copy it from the file, which holds:
1
two
Item 5 failed: new_string is missing; to delete the text, send ""
The other items are saved. Correct and send again only: 2, 5.`
	if got.Text != want || !got.Failed {
		t.Errorf("got %s", got.Text)
	}
	if kit.File("a") != "uno\ntwo\n" || kit.File("b") != "y y\n" || len(host.writes) != 2 || host.writes[0].Overwrite {
		t.Errorf("wrote %+v", host.writes)
	}
}

func TestRefusedWriteFailsEveryItemOfTheFile(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), map[string]string{"a": "x y"})
	record(kit).refusal = errors.New("declined")
	got := kit.Run("Edit", `{"file_path":"a","edits":[{"old_string":"x","new_string":"1"},{"old_string":"y","new_string":"2"}]}`)
	if got.Text != "Item 1 failed: declined\nItem 2 failed: declined\nNothing was changed." {
		t.Errorf("got %s", got.Text)
	}
}

func TestLargeBatchStaysInBudget(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), map[string]string{"a": strings.Repeat("some line of text\n", 30) + "end"})
	kit.Call.Budget.Bytes = 1500
	edits := []object{{"old_string": "end", "new_string": "END"}}
	for range 40 {
		edits = append(edits, object{"old_string": strings.Repeat("some line of test\n", 9), "new_string": ""})
	}
	got := kit.Run("Edit", object{"file_path": "a", "edits": edits}).Text
	if len(got) > 1500 || !strings.HasSuffix(got, "40, 41.") {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}

func TestBadCallsChangeNothing(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), map[string]string{
		"main.go": "func a() {}\nfunc b() {}\n", "latin": "caf\xe9\n", "blob": "\x00\x01\x02", "dir/x": "", "huge": "",
	})
	if err := os.Truncate(filepath.Join(kit.Call.Workspace, "huge"), 1<<30); err != nil {
		t.Fatal(err)
	}
	host := record(kit)
	for _, c := range []struct{ tool, args, want string }{
		{"Write", `{"file_path":"main.go"}`, "content is missing"},
		{"Write", `{"file_path":"new","content":null}`, "content is missing"},
		{"Write", `{"files":[{"file_path":"main.go"}]}`, "content is missing"},
		{"Write", `{"content":"x"}`, "file_path is missing"},
		{"Write", `{"file_path":"dir","content":"x"}`, "is a folder"},
		{"Write", `{"file_path":"new/","content":"x"}`, "is a folder"},
		{"Write", `{"file_path":"../x","content":"x"}`, "outside the workspace"},
		{"Write", `{"file_path":"blob","content":"x"}`, "is binary"},
		{"Write", `{"file_path":"main.go","content":"func a() {}\n// ... others as before\n"}`, "in place of real lines"},
		{"Write", `{"file_path":"latin","content":"한"}`, "cannot be stored in windows-1252"},
		{"Append", `{"file_path":"latin","content":"한"}`, "cannot be stored in windows-1252"},
		{"Append", `{"file_path":"main.go"}`, "content is missing"},
		{"Edit", `{"file_path":"latin","old_string":"café","new_string":"한"}`, "cannot be stored in windows-1252"},
		{"Edit", `{"file_path":"main.go","old_string":"func a() {}"}`, "new_string is missing"},
		{"Edit", `{"file_path":"main.go","new_string":"x"}`, "old_string is missing"},
		{"Edit", `{"file_path":"main.go","old_string":"","new_string":"x"}`, "old_string is empty"},
		{"Edit", `{"file_path":"src/Main.go","old_string":"a","new_string":"b"}`, "did you mean main.go?"},
		{"Edit", `{"file_path":"huge","old_string":"a","new_string":"b"}`, "over the limit of 128 MiB"},
	} {
		if got := kit.Run(c.tool, c.args); !got.Failed || !strings.Contains(got.Text, c.want) || len(host.writes) > 0 {
			t.Fatalf("%s %s: got %q and %d writes; want %q", c.tool, c.args, got.Text, len(host.writes), c.want)
		}
	}
}

func TestWriteAndAppendKeepTheForm(t *testing.T) {
	const before, after = "// 설정 파일을 읽는다\n", "// 사용자 이름을 출력한다\nx\n"
	for _, form := range []struct{ charset, bom, newline string }{
		{"utf-8", "", "\n"}, {"utf-8", "\uFEFF", "\r\n"}, {"utf-16le", "\uFEFF", "\r\n"}, {"utf-16be", "\uFEFF", "\n"}, {"euc-kr", "", "\r\n"}, {"utf-8", "", "\r"},
	} {
		as := func(s string) string {
			return sdktest.Encode(t, form.charset, form.bom+strings.ReplaceAll(s, "\n", form.newline))
		}
		kit := sdktest.New(t, edit.Plugin(), map[string]string{"a": as(before), "b": as(before)})
		host := record(kit)
		kit.Run("Write", object{"file_path": "a", "content": after})
		kit.Run("Append", object{"file_path": "b", "content": after})
		if kit.File("a") != as(after) || kit.File("b") != as(before+after) {
			t.Fatalf("%q: got %q and %q", form, kit.File("a"), kit.File("b"))
		}
		if !host.writes[0].Overwrite || host.writes[1].Overwrite {
			t.Error("only Write needs the file to have been seen")
		}
	}
}

func TestResults(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), nil)
	for _, c := range []struct{ tool, args, want string }{
		{"Write", `{"files":[{"file_path":"d/a","content":"1\n2"},{"file_path":"b","content":""}]}`, "Created d/a (2 lines).\nCreated b (0 lines)."},
		{"Write", `{"file_path":"b","content":""}`, "b already has this content."},
		{"Write", `{"file_path":"b","content":"x\n"}`, "Replaced b (1 line)."},
		{"Append", `{"file_path":"b","content":"y\n"}`, "Added 1 line to b."},
		{"Append", `{"file_path":"d/a","content":"3\n"}`, "Added 1 line to d/a, continuing its last line, which had no line end."},
		{"Append", `{"file_path":"c","content":"z"}`, "Created c (1 line)."},
		{"Edit", `{"file_path":"e","old_string":"","new_string":"new\n"}`, "Wrote e (1 line)."},
		{"Edit", `{"file_path":"e","old_string":"  new\n","new_string":""}`, "Edited e at line 1, keeping the file's whitespace."},
	} {
		if got := kit.Run(c.tool, c.args); got.Failed || got.Text != c.want {
			t.Errorf("%s %s: got %q", c.tool, c.args, got.Text)
		}
	}
	if got := kit.File("d/a") + kit.File("b") + kit.File("c") + kit.File("e"); got != "1\n23\nx\ny\nz" {
		t.Errorf("got %q", got)
	}
}

// The files hold too little text to detect, and often stray bytes, so many
// guesses are wrong.
func TestEditChangesOnlyItsOwnBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	forms := []struct{ charset, bom, letters, stray string }{
		{"utf-8", "", "é한😀", "\xff"}, {"utf-8", "\uFEFF", "é한", "\xc3"}, {"utf-16le", "\uFEFF", "한😀", "\x00\xd8 \x00"},
		{"utf-16be", "\uFEFF", "한😀", "\xdc\x00"}, {"euc-kr", "", "한글똠", "\xff"}, {"shift_jis", "", "表示ｱ", "\x87\x90"},
		{"gbk", "", "读取€", "\x80"}, {"big5", "", "功設", "\xa2\xcc"}, {"windows-1252", "", "é€ß", "\x81"}, {"koi8-r", "", "файл", ""},
	}
	kit := sdktest.New(t, edit.Plugin(), nil)
	for range 600 {
		form := forms[random.IntN(len(forms))]
		letters, target := []rune(form.letters), random.IntN(6)
		before := sdktest.Encode(t, form.charset, form.bom)
		after := before
		for i := range 6 {
			word := string(letters[random.IntN(len(letters)):])
			stray := []string{"", "", form.stray}[random.IntN(3)]
			tail := sdktest.Encode(t, form.charset, word) + stray + sdktest.Encode(t, form.charset, []string{"  \n", "  \r\n"}[random.IntN(2)])
			line := fmt.Sprintf("\tn%d=1 ", i)
			before += sdktest.Encode(t, form.charset, line) + tail
			if i == target {
				line = fmt.Sprintf("\tn%d=22 ", i)
			}
			after += sdktest.Encode(t, form.charset, line) + tail
		}
		kit.SetFile("f", before)
		margin := []string{"", "\t", "    "}[random.IntN(3)]
		got := kit.Run("Edit", object{
			"file_path": "f", "old_string": fmt.Sprintf("%sn%d=1", margin, target), "new_string": fmt.Sprintf("%sn%d=22", margin, target),
		})
		if kit.File("f") != after {
			t.Fatalf("%s: %s\n got %q\nwant %q", form.charset, got.Text, kit.File("f"), after)
		}
	}
}

func TestAnEditGivenBothAloneAndInTheBatchIsOneEdit(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), map[string]string{"a": "x\n"})
	got := kit.Run("Edit", `{"file_path":"a","old_string":"x","new_string":"x x","edits":[{"old_string":"x","new_string":"x x"}]}`)
	if got.Failed || got.Text != "Edited a at line 1." || kit.File("a") != "x x\n" {
		t.Errorf("got %q, and the file holds %q", got.Text, kit.File("a"))
	}
}

func TestAChangeGivenAloneAndInTheListIsNoFailure(t *testing.T) {
	kit := sdktest.New(t, edit.Plugin(), map[string]string{"a": "one\n"})
	for _, c := range []struct{ tool, list, item, want string }{
		{"Edit", "edits", `"file_path":"a","old_string":"one","new_string":"two"`, "Edited a at line 1."},
		{"Write", "files", `"file_path":"b","content":"x\n"`, "Created b (1 line)."},
	} {
		if got := kit.Run(c.tool, `{`+c.item+`,"`+c.list+`":[{`+c.item+`}]}`); got.Failed || got.Text != c.want {
			t.Errorf("%s: got %s", c.tool, got.Text)
		}
	}
}

// BenchmarkEditLargeFile changes one word of a 100 MB file. The fake host's read and write are included.
func BenchmarkEditLargeFile(b *testing.B) {
	for _, form := range []struct{ name, charset, newline string }{{"lf", "utf-8", "\n"}, {"crlf", "utf-8", "\r\n"}, {"cp949", "euc-kr", "\n"}} {
		b.Run(form.name, func(b *testing.B) {
			line := sdktest.Encode(b, form.charset, "value = compute(alpha, beta) # 설정 파일을 읽는다"+form.newline)
			half := strings.Repeat(line, 50e6/len(line))
			kit := sdktest.New(b, edit.Plugin(), map[string]string{"a": half + "needle" + half})
			b.ReportAllocs()
			for b.Loop() {
				if got := kit.Run("Edit", `{"file_path":"a","old_string":"needle","new_string":"needles"}`); got.Failed {
					b.Fatal(got.Text)
				}
			}
		})
	}
}
