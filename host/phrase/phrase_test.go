package phrase

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// used collects the formats that the front ends pass to T and N.
func used(t *testing.T) map[string]bool {
	formats := map[string]bool{}
	for _, dir := range []string{"chat", "tui", "plain", "phrase"} {
		files, _ := filepath.Glob("../" + dir + "/*.go")
		for _, name := range files {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if literal := formatOf(node); literal != nil {
					format, _ := strconv.Unquote(literal.Value)
					formats[format] = true
				}
			}
		}
	}
	return formats
}

func formatOf(node ast.Node) (literal *ast.BasicLit) {
	if call, ok := node.(*ast.CallExpr); ok {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok {
			if at, ok := map[string]int{"T": 0, "N": 2}[method.Sel.Name]; ok {
				literal, _ = call.Args[at].(*ast.BasicLit)
			}
		}
	}
	return literal
}

func TestKoreanHasEveryPhraseAndNoOther(t *testing.T) {
	formats := used(t)
	for format := range formats {
		var args []any
		for _, verb := range regexp.MustCompile(`%[.\d]*[a-z%]`).FindAllString(format, -1) {
			if arg, ok := map[byte]any{'d': 1, 'f': 1.0, 's': "", 'q': ""}[verb[len(verb)-1]]; ok {
				args = append(args, arg)
			}
		}
		if got := Korean.T(format, args...); korean().Screen[format] == "" || strings.Contains(got, "%!") {
			t.Errorf("%q is %q in Korean", format, got)
		}
	}
	for format := range korean().Screen {
		if !formats[format] {
			t.Errorf("nothing says %q", format)
		}
	}
}

func TestHost(t *testing.T) {
	for text, want := range map[string]string{
		"writing 100%s.txt":    "100%s.txt 쓰기",
		"running a command":    "명령 실행",
		"running a commandant": "running a commandant",
	} {
		if got := Korean.Host(text); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestChoose(t *testing.T) {
	t.Setenv("LC_MESSAGES", "")
	for _, c := range []struct {
		setting, all, lang string
		want               Language
	}{{"", "", "ko_KR.UTF-8", Korean}, {"", "C", "ko_KR.UTF-8", ""}, {"en", "ko_KR", "", ""}, {"ko", "C", "", Korean}, {"", "", "kok_IN", ""}} {
		t.Setenv("LC_ALL", c.all)
		t.Setenv("LANG", c.lang)
		if got := Choose(c.setting); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
