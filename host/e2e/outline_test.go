package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOutlineShowsAFolderAndListsTheRest(t *testing.T) {
	w := newWorld(t, files{
		"shop/cart.go":  "package shop\n\ntype Cart struct{}\n\nfunc (Cart) Total() int { return 0 }\n",
		"shop/price.py": "\ufeffclass Price:\r\n    def net(self, rate): pass\r\n",
		"shop/blob.rs":  "\x00\x01\x02\xff",
	}, call("Outline", args{}), call("Outline", args{"path": "shop", "pattern": "total"}), say("Seen."))
	w.run("look").ok()
	w.wantResults("cart.go Cart:3{Total():5}", "5 func (Cart) Total() int")
	contains(t, w.results()[0], "Not outlined (binary): shop/blob.rs")
	// The second is what a machine without a C compiler gives.
	if got := w.results()[0]; !strings.Contains(got, "price.py Price:1{net():2}") && !strings.Contains(got, "CGO_ENABLED=1): shop/price.py") {
		t.Errorf("nothing on the Python file in:\n%s", got)
	}
}

func TestAWriteReportsOnlyWhatItBroke(t *testing.T) {
	edit := func(from, to string) args { return args{"file_path": "a.go", "old_string": from, "new_string": to} }
	w := newWorld(t, nil,
		call("Write", args{"file_path": "a.go", "content": "package a\n\nvar x = 1\n\nvar y = 2\n"}),
		call("Edit", edit("= 2", "= 2 3")),
		call("Edit", edit("x = 1", "x = 4")),
		call("Write", args{"file_path": "b.py", "content": "def f():\nreturn 1\n"}),
		say("Done."))
	w.run("write").ok()
	w.wantResults("a.go", "a.go:5: expected ';'", "a.go", "b.py:2: expected an indented block")
	lacks(t, w.results()[0]+w.results()[2], "expected")
}

func TestVerifyChecksWhatTheTurnChanged(t *testing.T) {
	w := newWorld(t, files{"go.mod": "module a\n", "old.json": "{", "tsconfig.json": "{ // fine\n}"},
		call("Verify", args{}), call("Write", args{"file_path": "new.yaml", "content": "a: [\n"}), call("Verify", args{}), call("Verify", args{"paths": "tsconfig.json"}), say("Done."))
	w.run("check").ok()
	w.wantResults("old.json:1:", "", "Changed this turn: 1 broken, 0 checked, 0 not checked.\nnew.yaml:1:", "0 broken, 1 checked")
	contains(t, w.results()[0], "Workspace: 1 broken, 1 checked, 1 not checked.", "go test ./...")
}

// TestOutlineAndVerifyOnRealCode works in the folder that BULKHEAD_CORPUS names,
// all of which must be valid. It changes nothing there.
func TestOutlineAndVerifyOnRealCode(t *testing.T) {
	if os.Getenv("BULKHEAD_CORPUS") == "" {
		t.Skip("set BULKHEAD_CORPUS to a folder of real code")
	}
	w := newWorld(t, nil, call("Outline", args{}), call("Verify", args{}), say("Done."))
	dir, err := filepath.EvalSymlinks(os.Getenv("BULKHEAD_CORPUS"))
	w.must(err)
	w.dir = dir
	t.Log(w.run("--mode", "ask", "look").ok().stderr)
	w.wantResults("():", "Workspace: 0 broken")
	t.Log(w.results()[1])
}
