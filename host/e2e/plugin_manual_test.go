package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// follow does what a page of the manual says. It runs each command in a console
// block, and looks for the lines under it, in order, in its output; … is any text.
// It saves each Go or TOML block in the file that the first line names.
func (w *world) follow(page string) {
	w.t.Helper()
	w.equipWithGo()
	blocks := regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		w.t.Fatal("the page says nothing to do")
	}
	for _, block := range blocks {
		if block[1] == "console" {
			for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				lines := strings.Split(strings.TrimSpace(step), "\n")
				w.step(lines[0], lines[1:])
			}
			continue
		}
		file := strings.Replace(strings.Fields(block[2])[1], "~", w.home, 1)
		if strings.HasPrefix(file, w.home) {
			block[2] = w.read(file) + block[2] // The model server stays.
		}
		w.write(file, block[2])
	}
}

func (w *world) step(command string, want []string) {
	w.t.Helper()
	out := w.sh("(" + command + " || exit; pwd >~/pwd) 2>&1")
	w.dir = strings.TrimSpace(w.read(w.home + "/pwd"))
	pattern := "(?m)"
	for _, line := range want {
		pattern += `^` + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + `$(?s:.*)`
	}
	if !regexp.MustCompile(pattern).MatchString(out) {
		w.t.Errorf("%s printed\n%s\nnot\n%s", command, out, strings.Join(want, "\n"))
	}
}

// equipWithGo shares the caches, and forbids fetching anything.
func (w *world) equipWithGo() {
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	w.must(err)
	caches := strings.Split(string(out), "\n")
	w.env = append(w.env, "GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "GOPROXY=off", "GOFLAGS=-ldflags=-s", "PATH="+binDir+":"+os.Getenv("PATH"))
	// Otherwise a child of go may write to the home folder while that is removed.
	w.sh("go telemetry off")
}

func (w *world) page(name string) string { return w.read(filepath.Join(moduleDir, "docs", name)) }

func TestPluginManual(t *testing.T) {
	w := newWorld(t, nil, call("WordCount", args{"file_path": "three.txt"}), say("Three."))
	w.follow(w.page("plugins.md"))
	w.wantResults("three.txt has 3 words.")
	w.sh("go list -C word-count -deps example.com/bulkhead/sdk/text example.com/bulkhead/sdk/tree")
}

func TestBundleManual(t *testing.T) {
	w := newWorld(t, nil)
	here, there, _ := strings.Cut(w.page("bundles.md"), "On the other machine:")
	w.follow(here)

	other := anotherWorld(t, files{"writers.zip": w.read("writers.zip")}, call("WordCount", args{"file_path": "three.txt"}), say("Three."))
	other.follow(there)
	other.wantResults("three.txt has 3 words.")
	contains(t, other.lastRequest().System, "Use British spelling.")
	if got := other.toolNames(); !slices.Equal(got, []string{"Edit", "Read", "WordCount"}) {
		t.Errorf("the tools are %v", got)
	}
}
