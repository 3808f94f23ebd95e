package scaffold

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the templates that are derived from the module")

func goList(t *testing.T, arguments ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, arguments...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// A new plugin gets the versions that the SDK is tested with.
func TestRequirements(t *testing.T) {
	modules := goList(t, "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}{{end}}{{end}}", "../../sdk/...")
	language := goList(t, "-m", "-f", "{{.GoVersion}}")[0]
	requirements := "go " + language + "\n\nrequire (\n\t" + strings.Join(modules, " // indirect\n\t") + " // indirect\n)\n"
	derived := map[string]string{"requirements": requirements, "licence": read(t, "../../LICENSE")}
	if *update {
		derived["sums"] = tidySums(t, requirements)
	}
	for name, want := range derived {
		if *update {
			if err := write("template", name+".txt", []byte(want)); err != nil {
				t.Fatal(err)
			}
		} else if template(name) != want {
			t.Errorf("template/%s.txt is out of date; run go generate ./host/scaffold", name)
		}
	}
}

// tidySums returns the go.sum of the SDK as a module of its own.
func tidySums(t *testing.T, requirements string) string {
	dir := t.TempDir()
	tidy := exec.Command("go", "mod", "tidy")
	tidy.Dir, tidy.Stderr = filepath.Join(dir, copyDir), os.Stderr
	err := errors.Join(
		copySDK(dir),
		write(tidy.Dir, "go.mod", []byte("module example.com/bulkhead\n"+requirements)),
		write(tidy.Dir, "go.sum", []byte(read(t, "../../go.sum"))),
		tidy.Run())
	if err != nil {
		t.Fatal(err)
	}
	return read(t, filepath.Join(tidy.Dir, "go.sum"))
}

func TestEveryPackageOfTheSDKIsCopied(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a--b-2")
	if _, tool, err := Write(dir); err != nil || tool != "AB2" {
		t.Fatalf("got %q, %v", tool, err)
	}
	for _, name := range goList(t, "../../sdk/...") {
		if _, err := os.Stat(filepath.Join(dir, copyDir, strings.TrimPrefix(name, "example.com/bulkhead"))); err != nil {
			t.Errorf("add %s to sdk/sources.go: %v", name, err)
		}
	}
}

func TestBadNamesWriteNothing(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"Word", "a_b", "-", "9lives", `a"b`, "a.b", strings.Repeat("a", 65)} {
		if _, _, err := Write(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), "lower-case") {
			t.Errorf("%q: %v", name, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("%v was left", entries)
	}
}
