package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// The package is the standard library's container/ring, with a bug put in.
func TestFindingAndFixingABugInARealPackage(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	const good, bad = "for p := r.Next(); p != r; p = p.next {\n\t\t\tn++", "for p := r.Next(); p != r; p = p.next {\n\t\t\tn--"
	w := newWorld(t, files{"go.mod": "module ring\n\ngo 1.22\n"},
		bash("go test ./..."),
		calls(call("Glob", args{"pattern": "*.go"}), call("Grep", args{"pattern": `func \(r \*Ring\) Len`})),
		call("Read", args{"file_path": "ring.go", "offset": 105, "limit": 30}),
		call("Edit", args{"file_path": "ring.go", "old_string": strings.ReplaceAll(bad, "\t", "    "), "new_string": strings.ReplaceAll(good, "\t", "    ")}),
		bash("go test ./..."),
		say("Len counted down."))
	source := filepath.Join(strings.TrimSpace(string(root)), "src", "container", "ring")
	original := w.read(source + "/ring.go")
	contains(t, original, good)
	w.write("ring.go", strings.Replace(original, good, bad, 1))
	w.write("ring_test.go", w.read(source+"/ring_test.go"))

	w.run("the tests fail; fix the bug").exits(0, "Changed: ring.go")
	w.wantResults("FAIL", "ring_test.go", "Len() int", "n--", "ring.go", "ok  ")
	w.wantFile("ring.go", original)
	contains(t, w.lastRequest().Messages[0].Text, "go test ./...", "ring_test.go")
	w.wantExtension()
}

func TestInstallAddsOnlyBulkheadAndItsPlugins(t *testing.T) {
	entries, err := os.ReadDir(binDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name != "bulkhead" && !strings.HasPrefix(name, "bulkhead-plugin-") {
			t.Errorf("go install ./... installs %s", name)
		}
	}
}

func TestConversationsAreListedAndResumed(t *testing.T) {
	w := newWorld(t, nil, say("About apples."), say("About pears."))
	w.run("apples?").ok()
	w.run("pears?").ok()
	listed := w.bulkhead("history", "--json").ok().jsonLines()
	apples := slices.IndexFunc(listed, func(line map[string]any) bool { return line["title"] == "apples?" })
	if len(listed) != 2 || apples < 0 {
		t.Fatalf("history lists %v", listed)
	}
	w.run("--resume", listed[apples]["id"].(string)[:6], "more").ok()
	contains(t, w.lastRequest().Body, "About apples.")
	lacks(t, w.lastRequest().Body, "pears")
	w.run("--resume", "../nothing", "more").exits(1, "bulkhead history")

	err := filepath.Walk(w.home+"/.local/state/bulkhead", func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s (%v)", path, info.Mode())
		}
		return err
	})
	w.must(err)
}

func TestAFailedRequestLosesNothing(t *testing.T) {
	w := newWorld(t, files{"a.txt": "kept\n"}, call("Read", args{"file_path": "a.txt"}), modeltest.Reply{Status: 400, Text: "bad day"})
	w.run("read it").exits(1, "bad day")
	w.run("--continue").ok()
	w.wantResults("kept")
}

func TestTheHostWorksWithoutPlugins(t *testing.T) {
	w := newWorld(t, nil, call("Read", args{"file_path": "a"}), say("I cannot."))
	alone := w.outside + "/bulkhead"
	w.must(os.WriteFile(alone, []byte(w.read(binDir+"/bulkhead")), 0o755))
	contains(t, w.sh(alone+" run hello 2>&1"), "No plugins were found", "I cannot.")
}
