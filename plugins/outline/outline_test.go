package outline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/bulkhead/plugins/internal/grammar"
	"example.com/bulkhead/sdk/sdktest"
)

type sample struct{ name, text, want string }

var native = []sample{
	{"a.go", "package a\nconst N = 1\ntype T[K any] struct{}\n//line b.y:90\nfunc (t *T[K]) M() {}\nfunc (u U) N() {}\ntype I interface{ Do() }", "T:3{M():5} U{N():6} I:7{Do():7}"},
	{"half.go", "package a\nfunc A() {}\nfunc B() {\n\tif x {", "A():2 B():3"},
	{"a.cs", "using X;\nnamespace N {\nenum E { A = 1 }\n[Tag(1)] class C<T> : B where T : class {\n int P { get; set; } = 1;\n public (int, int) M<U>(int a = 1) => F(a);\n C() : base() { F(); }\n public static bool operator ==(C a, C b) { }\n delegate void D();\n}\nrecord struct R(int X);\n}",
		"E:3 C:4{M():6 C():7 operator():8 D:9} R:11"},
	{"deploy", "#!/usr/bin/env bash\nup() { :; }\nfunction down { :; }", "up():2 down():3"},
	{"a.md", "---\ntitle: x\n---\n# One\n```\n# code\n```\nTwo\n---\n### minor", `"One":4 "Two":8`},
	{"a.html", "<title>Shop</title>\n<h1>Big <b>sale</b></h1>\n<div id=cart></div>", `"Shop":1 "Big sale":2 #cart:3`},
	{"a.css", "/* a {} */\n.a,\n.b { content: '{' }\n@media print { p { top: 0 } }", `".a, .b":2 "@media print":4`},
	{"a.json", "{ // note\n\"a\": {\"b\": 1},\n\"c\": [1,],\n}", "a:2 c:3"},
	{"bom.GO", "\ufeffpackage a\r\n\r\nfunc A() {}\r\n", "A():3"},
	{"wide.md", "\xff\xfe#\x00 \x00\xe9\x00\n\x00", `"é":1`},
	{"latin.go", "package a\n// d\xe9j\xe0 vu, caf\xe9 cr\xe8me\nfunc A() {}", "A():3"},
}

var parsed = []sample{
	{"a.py", "N = 1\n@d\nclass C:\n  async def m(self):\n    def local(): pass\nif x:\n  def f(): pass", "C:3{m():4} f():7"},
	{"half.py", "def a(:\n  x = (\ndef b(): pass\nclass C: pass", "b():3 C:4"},
	{"a.ts", "export interface I { m(): void }\ntype A = 1\nexport const f = <T>(x: T) => x, n = 1\nclass C { p = () => 1; get g() { return 1 } }\nconst quiet = 2", "I:1{m():1} A:2 f():3 n:3 C:4{p():4 g():4}"},
	{"a.jsx", "export default function App() { return <a/> }\nexports.run = function () {};\n(function () { function old() {} })()\nconst api = { get() {} }", "App():1 exports.run():2 old():3 api:4{get():4}"},
	{"chain.js", "res.set =\nres.header = function header(f) {}\nvar a = exports.b = function () {}\nvar c = d[0] = () => 1\nvar n = exports.m = 1",
		"res.set():1 res.header():2 a():3 exports.b():3 c():4 exports.m:5"},
	{"wrapped.jsx", "const X = React.memo(function () {})\nconst Y = memo(forwardRef((p, r) => 1))\nconst list = all.map(x => x)\nconst z = memo()", "X():1 Y():2"},
	{"A.java", "class A {\n int n;\n @Override\n void m() {}\n void m(int a) {}\n record R() {}\n}", "A:1{m():4,5 R:6}"},
	{"a.kt", "class A {\n fun m() {}\n companion object {\n  fun of() = A()\n }\n}\nfun String.f() {}\ntypealias T = A\n", "A:1{m():2 of():4} f():7 T:8"},
	{"a.rs", "mod other;\nstruct S<T>(T);\nimpl<T> S<T> { fn m() {} }\nimpl Drop for S { fn drop() {} }\ncfg! {\n fn inside() {}\n}", "S:2,3{m():3} S as Drop:4{drop():4} inside():6"},
	{"a.h", "#ifndef A\n#define A\ntypedef struct { int n; } T;\nchar *f(void);\nint (*pointer)(void);\nnamespace n { class C { void m(); }; }\nvoid C::m() {}\n#endif", "T:3 f():4 C:6{m():6} C::m():7"},
}

func outline(t *testing.T, files map[string]string, args arguments) string {
	t.Helper()
	return sdktest.New(t, Plugin(), files).Run("Outline", args).Text
}

func expect(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got+"\n", want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestLanguages(t *testing.T) {
	files := map[string]string{}
	for _, s := range append(native, parsed...) {
		files[s.name] = s.text
	}
	got := outline(t, files, arguments{})
	for _, s := range native {
		expect(t, got, " "+s.name+" "+s.want+"\n")
	}
	if !grammar.Available {
		expect(t, got, "CGO_ENABLED=1): A.java, a.h, a.jsx, a.kt, a.py, a.rs, a.ts, half.py\n")
		return
	}
	for _, s := range parsed {
		expect(t, got, " "+s.name+" "+s.want+"\n")
	}
}

func TestBadFilesAreListedBesideTheGood(t *testing.T) {
	expect(t, outline(t, map[string]string{
		"good.go":    "package a\nfunc A() {}",
		"binary.go":  "\x00\x01\x02\x03\xff",
		"min.js":     strings.Repeat("function a(){};", 500),
		"deep.json":  strings.Repeat("[", 5000),
		"chain.ts":   strings.Repeat("!\n", 20000),
		"huge.go":    strings.Repeat("\n", 4<<20+1),
		"half.json":  `{"a": [`,
		"logo.png":   "\x89PNG",
		"empty.go":   "package a",
		".gitignore": "out/",
		"out/a.go":   "",
	}, arguments{}), "good.go A():2", "(binary): binary.go", "(minified): min.js", "(nested too deeply): chain.ts, deep.json", "(over 4 MiB): huge.go",
		"(does not parse): half.json", "(no parser): .gitignore, logo.png", "No functions or types: empty.go", "1 ignored (out/")
}

var shop = map[string]string{
	"cart/cart.go": "package cart\nconst Key = \"secret\"\ntype Cart struct{}\nfunc (c Cart) Add(n int) error {\n}\nfunc (c Cart) Total() {}",
	"notes.md":     "# Totals",
}

func TestFileAndPattern(t *testing.T) {
	const total = "cart/cart.go\n3 type Cart struct{}\n 6 func (c Cart) Total() {}"
	for args, want := range map[arguments]string{
		{Path: "cart/cart.go"}: "cart/cart.go\n2 Key\n3 type Cart struct{}\n 4 func (c Cart) Add(n int) error\n 6 func (c Cart) Total() {}",
		{Pattern: "^total$"}:   total,
		{Pattern: "^key$|^no"}: "cart/cart.go\n2 Key",
		{Pattern: "*otal*"}:    total + "\nnotes.md\n1 Totals",
		{Pattern: "total("}:    total + "\nnotes.md\n1 Totals",
		{Pattern: "*.md"}:      "notes.md\n1 Totals",
		{Pattern: "*.rs"}:      "No files found.",
		{Pattern: "secret"}:    `No symbol's name matches "secret"; Grep searches all the text.`,
		{Path: "gone"}:         "gone does not exist, and nothing has a similar name",
	} {
		if got := outline(t, shop, args); got != want {
			t.Errorf("%+v gave:\n%s", args, got)
		}
	}
}

func TestPatternLooksIntoEveryEncodingAndListsWhatItCannot(t *testing.T) {
	files := map[string]string{
		"wide.go":   sdktest.Encode(t, "utf-16le", "\uFEFFpackage a\r\nfunc Total() {}\r\n"),
		"other.go":  "package a\nfunc Other() {}",
		"binary.go": "\x00\x01\x02",
	}
	if got := outline(t, files, arguments{Pattern: "total"}); got != "wide.go\n2 func Total() {}\nNot outlined (binary): binary.go" {
		t.Error(got)
	}
}

func TestALineIsShownOnce(t *testing.T) {
	long := "type L interface{ A(" + strings.Repeat("int, ", 40) + "); Z() }"
	got := outline(t, map[string]string{"a.go": "package a\ntype I interface{ A(); B() }\n" + long}, arguments{Path: "a.go"})
	if !strings.HasPrefix(got, "a.go\n2 type I interface{ A(); B() }\n3 type L") || !strings.HasSuffix(got, "\n 3 A\n 3 Z") {
		t.Error(got)
	}
}

func TestHiddenFilesStayHidden(t *testing.T) {
	kit := sdktest.New(t, Plugin(), shop)
	kit.Call.Hidden = []string{"cart"}
	if got := kit.Run("Outline", "{}").Text; strings.Contains(strings.ToLower(got), "cart") {
		t.Error(got)
	}
}

func TestShortBudgetKeepsTheUsedAndTheRecent(t *testing.T) {
	files := map[string]string{"z/used/used.go": "package used\nfunc Used() {}", "z/z/recent.go": "package z\nfunc Recent() {}"}
	for i := range 300 {
		files[fmt.Sprintf("a/f%03d.go", i)] = fmt.Sprintf("package a\nimport \"shop/z/used\"\nfunc Function%d() {}", i)
	}
	kit := sdktest.New(t, Plugin(), files)
	later := time.Now().Add(time.Hour)
	if err := os.Chtimes(filepath.Join(kit.Call.Workspace, "z/z/recent.go"), later, later); err != nil {
		t.Fatal(err)
	}
	for _, bytes := range []int{700, 1500, 5000} {
		kit.Call.Budget.Bytes = bytes
		got := kit.Run("Outline", "{}").Text
		expect(t, got, "Used():2", "Recent():2", leftOut)
		shown, list, _ := strings.Cut(got, leftOut)
		var counted int
		_, _ = fmt.Sscanf(list[strings.LastIndex(list, " and ")+1:], "and %d more", &counted)
		if all := strings.Count(shown+list, ".go") + counted; len(got) > bytes || all != len(files) {
			t.Errorf("%d bytes of %d account for %d files:\n%s", len(got), bytes, all, got)
		}
	}
}

func TestALongFileIsCutAndCounted(t *testing.T) {
	text := "package a\ntype T int\n"
	for i := range 400 {
		text += fmt.Sprintf("func (T) Method%d() {}\n", i)
	}
	kit := sdktest.New(t, Plugin(), map[string]string{"a.go": text + "func Last() {}"})
	kit.Call.Budget.Bytes = 1000
	got := kit.Run("Outline", "{}").Text
	expect(t, got, "T:2{Method0():3", "Last():403", fmt.Sprintf(" +%d more", 400-strings.Count(got, "Method")))
	if len(got) > 1000 {
		t.Errorf("%d bytes", len(got))
	}
}

// BenchmarkManyFiles outlines 30,000 small files, of which few fit and few hold the name.
func BenchmarkManyFiles(b *testing.B) {
	kit := sdktest.New(b, Plugin(), nil)
	for i := range 30_000 {
		kit.SetFile(fmt.Sprintf("p%d/f%d.go", i/20, i), fmt.Sprintf("package a\nimport \"m/p%d\"\nfunc F%d() {}\n", i%100, i))
	}
	for name, args := range map[string]arguments{"folder": {}, "pattern": {Pattern: "F4242"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got := kit.Run("Outline", args); got.Failed {
					b.Fatal(got.Text)
				}
			}
		})
	}
}
