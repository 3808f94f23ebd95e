package read_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/bulkhead/plugins/read"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

type object = map[string]any

// expect runs calls in order: pairs of arguments and the whole result.
func expect(t *testing.T, kit *sdktest.Kit, tool string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := kit.Run(tool, pairs[i]).Text; got != pairs[i+1] {
			t.Errorf("%s %s:\n got %q\nwant %q", tool, pairs[i], got, pairs[i+1])
		}
	}
}

func TestRead(t *testing.T) {
	const korean = "설정 파일을 읽는다\r\nb"
	kit := sdktest.New(t, read.Plugin(), map[string]string{
		"a": "1st\n\n3rd\n4th\n", "empty": "", "bom": "\uFEFF" + korean, "wide": sdktest.Encode(t, "utf-16le", "\uFEFF"+korean), "cp949": sdktest.Encode(t, "euc-kr", korean),
		"mac": "a\rb\r", "blob": "\x1f\x8b\x08\x00\x00", "src/main.go": "", "src/key": "", "src/sub/x": "", "\u1112\u1161\u11ab": "decomposed",
	})
	kit.Call.Hidden = []string{"src/key"}
	expect(t, kit, "Read",
		`{"file_path":"a","offset":2,"limit":2}`, "2\t\n3\t3rd\n[Lines 2-3 of 4. More: offset=4]",
		`{"file_path":"a","offset":-1}`, "4\t4th",
		`{"file_path":"a","offset":0}`, "1\t1st\n2\t\n3\t3rd\n4\t4th",
		`{"file_path":"./a"}`, "[Lines 1-4 of a are unchanged since you read them above.]",
		`{"file_path":"a","offset":5}`, "offset 5 is past the end: a has 4 lines",
		`{"file_path":"empty"}`, "[empty is empty.]",
		`{"file_path":"bom"}`, "1\t설정 파일을 읽는다\n2\tb",
		`{"file_path":"wide"}`, "1\t설정 파일을 읽는다\n2\tb\n[The file is read as UTF-16LE with BOM.]",
		`{"file_path":"cp949"}`, "1\t설정 파일을 읽는다\n2\tb\n[The file is read as CP949.]",
		`{"file_path":"mac"}`, "1\ta\n2\tb",
		`{"file_path":"한"}`, "1\tdecomposed",
		`{"file_path":"blob"}`, "[blob is binary (application/x-gzip, 5 bytes), so it is not shown.]",
		`{"file_path":"src"}`, "main.go\nsub/\n[Folder src holds 2 items.]\n[Skipped 1 hidden by the user's rules.]",
		`{"file_path":"mian.go"}`, "mian.go does not exist; did you mean src/main.go?",
		`{"file_path":"src\\main.go"}`, `src\main.go does not exist; did you mean src/main.go?`,
		`{"file_path":"key"}`, "key does not exist, and nothing has a similar name",
		`{"file_path":"src/key"}`, "src/key is hidden by the user's rules; work without it",
	)
	kit.SetFile("a", "changed")
	expect(t, kit, "Read", `{"file_path":"a"}`, "1\tchanged")
}

// watcher notes the lines that the host is told of.
type watcher struct {
	*sdktest.Host
	views []sdk.View
}

func (w *watcher) Shown(v sdk.View) (bool, error) {
	w.views = append(w.views, v)
	return w.Host.Shown(v)
}

func TestFollowingTheNotesShowsEverythingOnce(t *testing.T) {
	lines := []string{"short", strings.Repeat("a한😀", 3000), strings.Repeat("b", 1300), strings.Repeat("c", 1400), "", strings.Repeat("d", 5000)}
	for i := range 500 {
		lines = append(lines, strings.Repeat("x", i%40))
	}
	content := strings.Join(lines, "\r\n")
	kit := sdktest.New(t, read.Plugin(), map[string]string{"f": content})
	host := &watcher{Host: kit.Host}
	kit.Call.Host, kit.Call.Budget = host, sdk.Budget{Window: 4096, Bytes: 2000}
	onward := regexp.MustCompile(`\n\[.*offset=(\d+)(?: column=(\d+))?\]$`)
	got := make([]string, len(lines))
	for next := []string{"", "1", ""}; next != nil; {
		page := kit.Run("Read", fmt.Sprintf(`{"file_path":"f","offset":%s,"column":%s}`, next[1], cmp.Or(next[2], "1"))).Text
		if len(page) > 2000 {
			t.Fatalf("a page has %d bytes", len(page))
		}
		next = onward.FindStringSubmatch(page)
		for row := range strings.SplitSeq(onward.ReplaceAllString(page, ""), "\n") {
			number, line, _ := strings.Cut(row, "\t")
			n, err := strconv.Atoi(number)
			if err != nil {
				t.Fatalf("got %q", row)
			}
			got[n-1] += line
		}
	}
	if strings.Join(got, "\r\n") != content {
		t.Error("the pages do not add up to the file")
	}
	last := 0
	for _, v := range host.views {
		if v.First != last+1 || v.Total != len(lines) || string(v.Hash) != string(sdk.Hash([]byte(content))) {
			t.Fatalf("after line %d the host was told %+v", last, v)
		}
		last = v.Last
	}
	if last != len(lines) {
		t.Errorf("the host was told of %d lines", last)
	}
}

func TestHugeFileIsReadOnlyAsFarAsNeeded(t *testing.T) {
	kit := sdktest.New(t, read.Plugin(), map[string]string{"log": strings.Repeat("entry\n", 200_000) + sdktest.Encode(t, "euc-kr", "설정 파일을 읽는다\n")})
	if err := os.Truncate(filepath.Join(kit.Call.Workspace, "log"), 1e9); err != nil {
		t.Fatal(err)
	}
	expect(t, kit, "Read", `{"file_path":"log","offset":200001,"limit":1}`,
		"200001\t설정 파일을 읽는다\n[The file is 1.0 GB.]\n[Lines 200001-200001. More: offset=200002]")
}
