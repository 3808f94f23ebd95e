package verify

import (
	"strings"
	"testing"

	"example.com/bulkhead/plugins/internal/grammar"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/verify/internal/check"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

type sample struct{ name, text string }

func verifyOne(t *testing.T, s sample) sdk.Result {
	t.Helper()
	return sdktest.New(t, Plugin(), map[string]string{s.name: s.text, "there.css": "", "app.ts": ""}).Run("Verify", arguments{Paths: []string{s.name}})
}

// broken maps a file to the start of what is said about it, after its name.
var broken = map[sample]string{
	{"a.go", "package a\n//line b.y:70\nfunc f() { x := }\n"}:                        "3: expected operand",
	{"a.js", "let a = 1\nlet s = 'open\n"}:                                           "2: Unterminated string",
	{"a.js", "let a\nlet a\n"}:                                                       "2: The symbol",
	{"a.ts", "function f(a: number {\n}\n"}:                                          "1: Expected",
	{"a.tsx", "const a = <div style={{ top }}>\n</span>\n"}:                          "2: Unexpected closing",
	{"a.py", "x = f(1,\ny = 2\n"}:                                                    `1: "(" is never closed`,
	{"a.py", "x = f'{a}\n"}:                                                          "1: the string is never closed",
	{"a.py", "def f():\nreturn 1\n"}:                                                 "2: expected an indented block",
	{"a.py", "page = '''\n{% if a %}\n'''\nf(\n"}:                                    `4: "(" is never closed`,
	{"a.py", "a = 1\n  b = 2\n"}:                                                     "2: unexpected indent",
	{"a.py", "if a:\n    b\n  c\n"}:                                                  "3: the indentation matches no outer",
	{"a.py", "def f(a: int)\n  pass\n"}:                                              `1: ":" is missing`,
	{"a.py", "try:\n  a\nb\n"}:                                                       "3: expected except",
	{"a.py", "if a:\n  b\n  else:\n    c\n"}:                                         "3: else belongs to no block",
	{"a.py", "a = 1\nb =\n"}:                                                         "2: the line ends in the middle",
	{"a.py", "a = 1\r\nclass C:\r\n"}:                                                "2: the file ends in the middle",
	{"A.java", "class A {\n  void f() {\n    if (a) {\n      b();\n  }\n}\n"}:        `3: a "}" is missing`,
	{"A.java", "class A {\n  int a = ;\n}\n"}:                                        "2: a value is missing",
	{"a.cs", "class A { void F() {\n  G(1)\n  return;\n} }\n"}:                       `2: ";" is missing`,
	{"A.java", "```java\nclass A {}\n```\n"}:                                         "1: a Markdown fence",
	{"A.java", "class A {}\npublic cla"}:                                             "2: the file ends in the middle",
	{"a.kt", "fun f() {\n  g(\"${a\")\n}\n"}:                                         "2: the string is never closed",
	{"a.rs", "fn f<'a>() {\n  g(1];\n}\n"}:                                           `2: "]" does not match "(" of line 2`,
	{"a.rs", "<<<<<<< HEAD\nfn a() {}\n=======\n>>>>>>> b\n"}:                        "1: a merge conflict",
	{"a.cs", "class A {\n}\n}\n"}:                                                    `3: "}" closes nothing`,
	{"a.c", "int a;\n/* open\n"}:                                                     "2: the comment is never closed",
	{"a.h", "#ifndef A\n#define A\nstruct s {\n#endif\n"}:                            `3: "{" is never closed`,
	{"a.h", "#ifdef A\nint a;\n"}:                                                    "1: #if has no #endif",
	{"a.sh", "echo\nif true; then\n  echo\n"}:                                        "2: `if` statement must end with `fi`",
	{"run", "#!/bin/sh\necho \"${a}\n"}:                                              "2: reached EOF",
	{"a.css", "a { top: 0;\n"}:                                                       `1: Expected "}"`,
	{"a.json", "{\n\"a\": 1\n\"b\": 2}"}:                                             "3: invalid character",
	{"package.json", "{\n\"a\": 1,\n}"}:                                              "2: trailing comma",
	{"a.yaml", "a: ${{ b }}\nc:\n  - d\n e: 1\n"}:                                    "4: did not find expected key",
	{"a.yaml", "a: ["}:                                                               "1: did not find expected node",
	{"a.toml", "a = 1\nb = \"open\n"}:                                                "2: ",
	{"a.html", "<!doctype html>\n<main>\n<div>\n</main>"}:                            "3: <div> is never closed",
	{"a.html", "<html>\n</span>"}:                                                    "2: </span> closes nothing",
	{"a.html", "<html>\n<link href='there.css?v=1'>\n<script src=gone.js></script>"}: "3: refers to gone.js",
	{"a.html", "<html>\n<script>\nlet a = 1\nf(a;\n</script>"}:                       "4: Expected",
}

func TestBroken(t *testing.T) {
	for s, want := range broken {
		if got := verifyOne(t, s); !got.Failed || !strings.Contains(got.Text, "\n"+s.name+":"+want) {
			t.Errorf("%q gave:\n%s", s.text, got.Text)
		}
	}
}

func TestTheGrammarAddsEvidence(t *testing.T) {
	for s, want := range map[sample]string{
		{"A.java", "class A {\n  int a = b()\n  int c;\n}\n"}: "1 broken",
		{"a.rs", "fn f() {\n  let a = 1\n  let b = 2;\n}\n"}:  "1 broken",
		{"a.py", "f(a b)\n"}:                     "Not checked: a.py:1: cannot be parsed here",
		{"a.py", "def f(a):\n\treturn [\n a]\n"}: "1 checked",
		{"a.kt", "fun f() = 1\n"}:                "1 checked",
		{"a.cpp", "int main() { return 0; }\n"}:  "1 checked",
	} {
		if !grammar.Available {
			want = "CGO_ENABLED=1): " + s.name
		}
		if got := verifyOne(t, s).Text; !strings.Contains(got, want) {
			t.Errorf("%q gave:\n%s", s.text, got)
		}
	}
}

func TestSound(t *testing.T) {
	for _, s := range []sample{
		{"a.go", "\ufeffpackage a\r\n\r\nfunc (T) M[K any]() {}\r\n"},
		{"a.go", "package a // caf\xe9 cr\xe8me, d\xe9j\xe0 vu\n"},
		{"a.js", "#!/usr/bin/env node\nconst a = <b>{await c?.d}</b>\n"},
		{"a.ts", "const a = <T>b satisfies C\ninterface I<in out T> {}\n"},
		{"a.d.ts", "export const a: number\nexport function f(): void\n"},
		{"a.sh", "[[ a =~ (b) ]] && cat <<E\n'\nE\nexit\n((payload\n"},
		{"a.css", "a { &:hover { top: 0 } }\n@container (width > 1px) { b { top: 0 } }\n"},
		{"tsconfig.json", "{\"a\": \"//\",}"},
		{"a.json", "/* note */ [1, // one\n]"},
		{"log.json", "{\"a\":1}\n{\"a\":2}\n"},
		{"a.yaml", "%YAML 1.2\n---\na: !Ref &x b\nc: *x\n---\nd: \"\\/\"\n"},
		{"a.toml", "[a]\nb = { c = 1,\n}\n"},
		{"a.md", "````\n```\n````\n"},
		{"a.html", "<!doctype html><ul><li>a<li><br><svg><title/><path/></svg></ul><script>'<div>'</script><p>{{ a }}"},
		{"a.html", `<html><a href="/a.html"></a><a href="about"></a><a href=".."></a><img src="//b/c.png"><img src="../up.png"><script src="app.js"></script><script src="dist/a.js"></script>`},
	} {
		if got := verifyOne(t, s); got.Text != "0 broken, 1 checked, 0 not checked." {
			t.Errorf("%q gave:\n%s", s.text, got.Text)
		}
	}
}

func TestValidCodeThatParsersRejectIsNotBroken(t *testing.T) {
	for _, s := range []sample{
		{"a.c", "#ifdef A\nif (a) {\n#else\nif (b) {\n#endif\n}\n#if 0\ndon't {\n#endif\n"},
		{"a.c", "#if A\n{\n#endif\n#if !A\n{\n#endif\n}\n"},
		{"a.c", "#define BEGIN {\nvoid f() BEGIN }\n"},
		{"a.cpp", "API(=) int f() NOTHROW;\nusing B::operator=;\nEND_NAMESPACE"},
		{"a.rs", "m!(a = ; b);\nunsafe extern \"C\" { pub safe fn f(); }\n"},
		{"A.java", "import module java.base;\nvoid main() {}\n"},
		{"a.py", "def f[T = int](): ...\nlazy import a\nif a: b\nelse: c\nfrom a import *\n"},
		{"a.py", "{% if cookiecutter.cli %}\nimport click\n{% endif %}\n"},
		{"a.cs", "class A { void F() {\nforeach (var a in B())\nif (a)\nreturn;\nelse\nreturn;\n} }\n"},
		{"a.cs", "#if A\nclass B : C {\n#else\nclass B {\n#endif\n}\n"},
		{"a.js", "function f(a: ?string) {}\n"},
		{"a.js", "// @flow\ntype A = {| a: 1 |}\n"},
		{"a.js", "import type { A } from 'a'\n"},
		{"a.js", "const port = <%= port %>;\n"},
		{"a.sh", "#!/bin/zsh\nfor a (b c) echo $a\n"},
		{"a.sh", "[ -n \"$ZSH_VERSION\" ] && echo ${(%):-%x}\n"},
		{"a.css", "a { *zoom: 1 }\n"},
		{"a.json", "{\"a\": {{ a }}}"},
		{"a.json", "{\"a\": ${A}}"},
		{"a.json", "[NaN]"},
		{"a.json", ""},
		{"a.yaml", "{{- if .Values.on }}\na: b\n{{- end }}\n"},
		{"a.yaml", "a: {{ .A }}:{{ .B }}\n"},
		{"a.yaml", strings.Repeat("- ", 20000) + "a"},
		{"a.toml", "a = {{ a }}\n"},
		{"a.html", "<html>{% if a %}<div>{% else %}<div a>{% endif %}</div>"},
		{"header.html", "<div><nav></nav>"},
		{"a.md", "```\nopen"},
	} {
		if got := verifyOne(t, s); got.Failed {
			t.Errorf("%q gave:\n%s", text.Clip(s.text, 100), got.Text)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for s := range broken {
		f.Add(s.text)
	}
	call := &sdk.Call{Workspace: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		for _, extension := range []string{"py", "c", "cs", "rs", "java", "kt", "json", "html", "md", "sh", "yaml", "toml"} {
			doc, err := source.Decode(tree.File{Path: "a." + extension}, []byte(text))
			if err != nil {
				continue
			}
			findings, _ := check.Document(t.Context(), call, doc)
			for _, finding := range findings {
				if finding.Line < 1 || finding.Line > len(doc.Lines()) {
					t.Errorf("%s: %+v is outside the file", extension, finding)
				}
			}
		}
	})
}
