package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

var testServers sync.Map

// testServer builds testdata/NAME, once, into a folder of its own.
func testServer(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(binDir, "testdata", "servers", name)
	build, _ := testServers.LoadOrStore(name, sync.OnceValue(func() error { return goInstall(dir, "./host/e2e/testdata/"+name) }))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

func installed(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not on PATH", program)
	}
	return path
}

// patientChecks keeps a loaded machine from passing for a cold server.
const patientChecks = "[plugins.lsp]\ntimeout = 80\ncheck_timeout = 80\n"

func fakeGoplsWorld(t *testing.T, behaviour string, workspace files, script ...modeltest.Reply) *world {
	t.Helper()
	workspace["go.mod"] = "module m // " + behaviour + "\n"
	w := newWorld(t, workspace, script...)
	w.env = append(w.env, "PATH="+filepath.Dir(testServer(t, "gopls"))+":"+os.Getenv("PATH"))
	w.configure(patientChecks)
	return w
}

func def(name, file string) modeltest.Reply {
	return call("Def", args{"name": name, "file_path": file})
}
func refs(name, file string) modeltest.Reply {
	return call("Refs", args{"name": name, "file_path": file})
}

func TestDefAndRefsNeedAServerForTheProject(t *testing.T) {
	w := fakeGoplsWorld(t, "", files{})
	offered := func() bool {
		w.run("hello").ok()
		return slices.Contains(w.toolNames(), "Def") && slices.Contains(w.toolNames(), "Refs")
	}
	if !offered() {
		t.Error("not offered with go.mod and gopls")
	}
	w.must(os.Rename(w.path("go.mod"), w.path("notes")))
	if offered() {
		t.Error("offered without go.mod")
	}
	w.must(os.Rename(w.path("notes"), w.path("go.mod")))
	if w.env = append(w.env, "PATH="+w.outside); offered() {
		t.Error("offered without gopls")
	}
}

func TestLanguageServerFollowsCommandsAndCannotWrite(t *testing.T) {
	w := fakeGoplsWorld(t, "", files{"a.go": "func Open\n", "b.go": "\ufeff\"😀한\" Open\r\n"},
		def("Open", "b.go"), bash("echo 'x Open' > c.go; rm b.go"), refs("Open", ""), refs("Shut", ""), def("Open", "c.og"))
	w.run("go").ok()
	w.wantResults("a.go:1\n1\tfunc Open", "", "1 use of Open at a.go:1: func Open\nc.go:1: x Open", "Shut is in no file", "c.go")
	if w.exists("left-by-the-server") {
		t.Error("the server wrote to the workspace")
	}
}

func TestAWriteReportsOnlyItsOwnErrors(t *testing.T) {
	for _, behaviour := range []string{"pulled", "pushing"} {
		t.Run(behaviour, func(t *testing.T) {
			w := fakeGoplsWorld(t, behaviour, files{"a.go": "package a\n\nvar old = BAD\n"},
				editing("a.go", "package a\n", "package a\n\nvar fine = 1\n"), editing("a.go", "fine = 1", "fresh = BAD"),
				editing("a.go", "fresh = BAD", "x = BAD BROKEN"))
			w.run("go").ok()
			w.wantResults("", "a.go:3: error: BAD is wrong", "a.go:3")
			lacks(t, w.results()[0]+w.results()[2], "is wrong", "Not checked")
			lacks(t, w.results()[1], "a.go:5: error")
		})
	}
}

func TestIndexingIsNotTakenForNoReferences(t *testing.T) {
	w := fakeGoplsWorld(t, "indexing", files{"a.go": "package a\n\nfunc Open() {}\n"}, refs("Open", ""), editing("a.go", "{}", "{ BAD() }"))
	w.configure("[plugins.lsp]\ntimeout = 3\ncheck_timeout = 0.1\n")
	w.run("go").ok()
	w.wantResults("gopls is still indexing (Reading packages)", "Not checked for type errors: gopls is still indexing")
}

func TestALanguageServerThatFailsStartsAgain(t *testing.T) {
	for behaviour, cause := range map[string]string{"dying": "status 2: panic: out of cheese", "hanging": "did not answer within 3s"} {
		t.Run(behaviour, func(t *testing.T) {
			w := fakeGoplsWorld(t, behaviour, files{"a.go": "func Open\n"}, def("Open", ""), bash("echo module m > go.mod"), def("Open", ""))
			if behaviour == "hanging" {
				w.configure("[plugins.lsp]\ntimeout = 3\n")
			}
			w.run("go").ok()
			w.wantResults(cause, "", "1\tfunc Open")
		})
	}
}

func TestRealGopls(t *testing.T) {
	installed(t, "gopls")
	w := newWorld(t, files{
		"go.mod":       "module m\n\ngo 1.22\n",
		"shop/shop.go": "package shop\n\ntype Cart struct{}\n\nfunc (*Cart) Close() int {\n\treturn 1\n}\n\ntype Till struct{}\n\nfunc (Till) Close() {}\n\nvar old int = \"\"\n",
		"main.go":      "package main\n\nimport (\n\t\"m/shop\"\n\t\"unicode/utf8\"\n)\n\n// Close it.\nfunc main() { _, _ = utf8.ValidString(\"😀한\"), new(shop.Cart).Close() }\n",
	},
		def("Close", "main.go"), def("Close", ""), def("utf8.ValidString", ""),
		bash(`printf 'package shop\n\nfunc shut() { Till{}.Close() }\n' > shop/more.go`), refs("Till.Close", ""), refs("(*Cart).Close", "shop/shop.go"),
		editing("shop/shop.go", "return 1", "\n\treturn 2"), editing("shop/shop.go", "return 2", "return two"), editing("shop/shop.go", "return two", "return )"))
	w.configure(patientChecks)
	w.run("go").ok()
	w.wantResults("shop/shop.go:5\n5\tfunc (*Cart) Close() int {\n6\t\treturn 1\n7\t}", "Till.Close at shop/shop.go:11", "func utf8.ValidString(s string) bool",
		"", "1 use of Till.Close at shop/shop.go:11: func (Till) Close() {}\nshop/more.go:3:", "1 use of Cart.Close",
		"", "shop/shop.go:7: error: undefined: two", "shop/shop.go:7")
	lacks(t, w.results()[6]+w.results()[8], ": error: ", "Not checked")
	lacks(t, w.results()[7], "cannot use")
}

func TestRealPyright(t *testing.T) {
	installed(t, "pyright-langserver")
	// The comment and the string are Korean, in CP949.
	const korean = "\xb0\xa1\xb0\xdd\xc0\xbb \xb0\xe8\xbb\xea\xc7\xd5\xb4\xcf\xb4\xd9"
	w := newWorld(t, files{
		"shop.py":   "class Cart:\n    def total(self) -> int:\n        return 1\n\n\nclass Till:\n    def total(self): ...\n\n\nold: int = ''\n",
		"legacy.py": "# coding: cp949\n# " + korean + " " + korean + "\nfrom shop import Cart\nprint('" + korean + "', Cart().total())\n",
	},
		refs("Cart.total", ""), def("total", "legacy.py"), bash(`printf 'import shop\nshop.Till().total()\n' > more.py`), refs("total", ""),
		editing("shop.py", "return 1", "\n        return 2"), editing("shop.py", "return 2", "return two"), editing("shop.py", "return two", "return )"))
	w.configure(patientChecks)
	w.run("go").ok()
	w.wantResults("legacy.py:4: print('가격을 계산합니다', Cart().total())", "shop.py:2\n2\t    def total(self) -> int:\n3\t        return 1", "",
		"1 use of Till.total at shop.py:7: def total(self): ...\nmore.py:2:", "", `shop.py:4: error: "two" is not defined`, "shop.py:4")
	lacks(t, w.results()[4]+w.results()[6], ": error: ", "Not checked")
	lacks(t, w.results()[5], "not assignable")
}

func TestRealPyrightSeesWhatCommandsGenerateAndInstall(t *testing.T) {
	installed(t, "pyright-langserver")
	w := newWorld(t, files{
		".gitignore": "gen/\n.venv/\n", "pyrightconfig.json": `{"venvPath": ".", "venv": ".venv"}`,
		"gen/api.py": "old = 1\n", "main.py": "import gen.api\nx = gen.api.old\n", ".venv/lib/python3.11/site-packages/other.py": "",
	},
		editing("main.py", "api.old", "api.missing"), bash("echo 'new = 1' >> gen/api.py"), editing("main.py", "api.missing", "api.new"),
		editing("main.py", "import gen.api", "import gen.api, tiny"), bash("echo 'y = 1' > .venv/lib/python3.11/site-packages/tiny.py"), editing("main.py", "x = ", "from tiny import y\nx = "))
	w.configure(patientChecks)
	w.run("go").ok()
	w.wantResults(`error: "missing"`, "", "Edited", `error: Import "tiny"`, "", "Edited")
	lacks(t, w.results()[2]+w.results()[5], "error")
}

func TestRealServersOfOtherLanguages(t *testing.T) {
	for program, c := range map[string]struct {
		project          files
		file, use, wrong string
	}{
		"typescript-language-server": {files{
			"tsconfig.json": "{}",
			"cart.ts":       "export class Cart {\n  total(): number { return 1 }\n}\nconst old: number = '';\n",
			"main.ts":       "import { Cart } from './cart';\nnew Cart().total();\n",
		}, "cart.ts", "main.ts:2:", "cart.ts:2: error: "},
		"rust-analyzer": {files{
			"Cargo.toml":  "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"Cargo.lock":  "version = 3\n\n[[package]]\nname = \"m\"\nversion = \"0.1.0\"\n",
			"src/cart.rs": "pub struct Cart;\nimpl Cart { pub fn total(&self) -> i32 { return 1 } }\n",
			"src/main.rs": "mod cart;\nfn main() { cart::Cart.total(); }\n",
		}, "src/cart.rs", "src/main.rs:2:", "src/cart.rs:2: error: "},
		"clangd": {files{
			"compile_flags.txt": "-xc++\n",
			"cart.h":            "struct Cart {\n  int total() { return 1; }\n};\n",
			"main.cc":           "#include \"cart.h\"\nint main() { return Cart().total(); }\n",
		}, "cart.h", "main.cc:2:", "cart.h:2: error: "},
	} {
		t.Run(program, func(t *testing.T) {
			// rustup puts a rust-analyzer on PATH whether or not it is installed.
			if err := exec.Command(installed(t, program), "--version").Run(); err != nil {
				t.Skipf("%s does not run: %v", program, err)
			}
			w := newWorld(t, c.project, refs("Cart.total", ""), editing(c.file, "return 1", `return "one"`))
			if home, err := os.UserHomeDir(); err == nil {
				w.env = append(w.env, "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"))
			}
			w.configure(patientChecks)
			w.run("go").ok()
			w.wantResults(c.use, c.wrong)
			lacks(t, w.results()[1], ":4: error")
		})
	}
}
