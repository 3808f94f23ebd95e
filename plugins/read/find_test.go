package read_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/bulkhead/plugins/read"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

func TestGlob(t *testing.T) {
	kit := sdktest.New(t, read.Plugin(), map[string]string{
		"a.go": "", "DATA.CSV": "", "src/b.go": "", "src/c.ts": "", "src/sub/d.go": "", "src/[id].tsx": "",
	})
	expect(t, kit, "Glob",
		`{"pattern":"*.go"}`, "a.go\nsrc/b.go\nsrc/sub/d.go",
		`{"pattern":"./*.go"}`, "a.go",
		`{"pattern":"src/*.go"}`, "src/b.go",
		`{"pattern":"src/*.go","path":"src"}`, "src/b.go",
		`{"pattern":"sub/","path":"src"}`, "src/sub/d.go",
		`{"pattern":"**/*.{ts,csv}"}`, "DATA.CSV\nsrc/c.ts",
		`{"pattern":"*.ts, *.csv"}`, "DATA.CSV\nsrc/c.ts",
		`{"pattern":"[id].tsx"}`, "src/[id].tsx",
		fmt.Sprintf(`{"pattern":%q}`, kit.Call.Workspace+"/src/**/d.go"), "src/sub/d.go",
		`{"pattern":"*.rs"}`, "[No files match.]",
		`{"pattern":"*","path":"srcs"}`, "srcs does not exist; did you mean src?",
		`{"pattern":"../*"}`, ".. is outside the workspace; use a path relative to "+kit.Call.Workspace,
	)
	kit.SetFile(".gitignore", "sub/\n*.ts\n")
	expect(t, kit, "Glob",
		`{"pattern":"*.go"}`, "a.go\nsrc/b.go\n[Skipped 1 ignored (src/sub/; give one as the path to include it).]",
		`{"pattern":"src/sub/*"}`, "src/sub/d.go",
		`{"pattern":"src/c.ts"}`, "src/c.ts",
		`{"pattern":"*.ts","path":"src/c.ts"}`, "src/c.ts",
	)
}

func TestGrep(t *testing.T) {
	kit := sdktest.New(t, read.Plugin(), map[string]string{
		"a.go": "func Open(name) {\r\n\topen(x)\r\n}", "b.md": "\uFEFFopen\n", "mac.c": "x\ropen\r",
	})
	expect(t, kit, "Grep",
		`{"pattern":"^open$"}`, "b.md\n1:open\nmac.c\n2:open",
		`{"pattern":"OPEN.*\\)$","ignore_case":true}`, "a.go\n2:\topen(x)",
		`{"pattern":"open","glob":"*.go"}`, "a.go\n2:\topen(x)",
		`{"pattern":"open","glob":"!*.{go,c}"}`, "b.md\n1:open",
		`{"pattern":"}","path":"a.go"}`, "a.go\n3:}",
		`{"pattern":"Open("}`, "a.go\n1:func Open(name) {\n[Not a valid regexp (missing closing )), so it was searched as plain text.]",
		`{"pattern":"open(x)"}`, "a.go\n2:\topen(x)\n[No match as a regexp; these match as plain text.]",
		`{"pattern":"func\\|absent"}`, "a.go\n1:func Open(name) {\n[\\| was read as |.]",
		`{"pattern":"absent"}`, "[No matches in 3 files.]",
		`{"pattern":""}`, "pattern is empty; to list files, use Glob",
	)
}

func TestGrepReadsEveryEncoding(t *testing.T) {
	const line = "key = 설정 파일을 읽는다"
	content := strings.Repeat("padding\r\n", 40_000) + line + "\r\n"
	kit := sdktest.New(t, read.Plugin(), map[string]string{
		"a": content, "b": sdktest.Encode(t, "utf-16le", "\uFEFF"+content), "c": sdktest.Encode(t, "utf-16be", content), "d": sdktest.Encode(t, "euc-kr", content), "e": "\x00" + line,
	})
	want := strings.ReplaceAll("a\n@\nb\n@\nc\n@\nd\n@\n[1 binary file not searched.]", "@", "40001:"+line)
	expect(t, kit, "Grep", `{"pattern":"파일을"}`, want, `{"pattern":"key"}`, want, `{"pattern":"[가-힣]$"}`, want)
}

func TestWhatIsCutIsCounted(t *testing.T) {
	files := map[string]string{}
	for i := range 300 {
		files[fmt.Sprintf("d%d/f%03d", i/100, i)] = strings.Repeat("hit\n", 3)
	}
	kit := sdktest.New(t, read.Plugin(), files)
	kit.Call.Budget = sdk.Budget{Window: 4096, Bytes: 3000}
	for _, c := range []struct{ tool, pattern, want string }{
		{"Glob", "*", "d0/f049\n[250 more, most in d1/ (100), d2/ (100), d0/ (50). Narrow the pattern or path.]"},
		{"Grep", "hit", "d0/f026\n1:hit\n2:hit\n[820 more in 274 files, most in d0/f027 (3), d0/f028 (3), d0/f029 (3), d0/f030 (3), d0/f031 (3). " +
			"Narrow the pattern, path or glob.]"},
	} {
		if got := kit.Run(c.tool, object{"pattern": c.pattern}).Text; !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s", c.tool, got)
		}
	}
}
