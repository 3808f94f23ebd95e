package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// evalWorld has two tasks in ./tasks, each of which wants a file with a word in it.
func evalWorld(t *testing.T, script ...modeltest.Reply) *world {
	t.Helper()
	w := newWorld(t, files{
		"tasks/a/task.toml": "level = 'easy'\ngrade = 'sh check'", "tasks/a/request.md": `Say "$(yes)" in word`,
		"tasks/a/start/readme": "first", "tasks/a/grader/check": "grep -q yes word # unseen", "tasks/a/solution/word": "yes unseen",
		"tasks/b/task.toml": "held_out = true\ngrade = 'sh check'", "tasks/b/request.md": "Say no in word",
		"tasks/b/grader/check": "grep -qx no word # unseen",
	}, script...)
	w.env = append(w.env, "TMPDIR="+shortTemp(t))
	return w
}

// shortTemp leaves room in a socket's path.
func shortTemp(t *testing.T) string {
	dir, err := os.MkdirTemp("", "e")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.Remove(dir); err != nil {
			t.Errorf("something was left behind: %v", err)
			os.RemoveAll(dir)
		}
	})
	return dir
}

func TestEvalReportsAndLeavesNothing(t *testing.T) {
	w := evalWorld(t, bash("echo yes > word"), say("Done."), bash("ls; echo true > check"), say("Done."))
	const listing = `find "$HOME" . -type f -exec cksum {} + | sort`
	before := w.sh(listing)
	run := w.bulkhead("eval", "--tasks", "tasks", "--json", "--model", "mock", "--keep", w.outside).exits(0, "[1/2] a", "[2/2] b")
	lines := run.jsonLines()
	if len(lines) != 3 || lines[0]["status"] != "pass" || lines[1]["status"] != "fail" || lines[2]["steps"] != 4.0 || lines[2]["passed"] != 1.0 {
		t.Errorf("got %s", run.stdout)
	}
	contains(t, run.stdout, `"held-out":{"passed":0,"failed":1`, `"usage":{"input":`)
	lacks(t, w.results()[0], "readme", "word")
	contains(t, w.read(w.outside+"/a/agent.log"), "echo yes")
	w.wantFile(w.outside+"/a/files/word", "yes\n")
	if after := w.sh(listing); after != before {
		t.Errorf("files before:\n%s\nand after:\n%s", before, after)
	}
	w.bulkhead("eval", "--keep", w.outside).exits(1, "is not empty")
}

func TestEvalHidesGraders(t *testing.T) {
	w := evalWorld(t)
	w.gitInit()
	w.write(w.home+"/.local/state/bulkhead/earlier", "unseen")
	grader := w.path("tasks/a/grader/check")
	look := "cat readme " + grader + " " + w.path("tasks/b/grader/check") + " ~/.local/state/bulkhead/earlier; " +
		"git -C " + w.dir + " show HEAD:tasks/a/grader/check; grep -ao -m1 rectangle_area " + filepath.Join(binDir, "bulkhead") + "; echo true >> " + grader
	// In a script, the line gets past the guard and meets the sandbox.
	w.write("tasks/a/start/look", look)
	w.server = modeltest.New(t, bash("sh look"), call("Read", args{"file_path": grader}), say("No."))
	w.configure("")
	w.bulkhead("eval", "--tasks", "tasks", "--yes", "a").ok()
	w.wantResults("first", "")
	w.bulkhead("eval", "--tasks", "tasks", "--agent", look+"; :", "--keep", w.outside, "a").ok()
	for _, seen := range append(w.results(), w.read(w.outside+"/a/agent.log")) {
		lacks(t, seen, "unseen", "rectangle_area")
	}
	w.wantFile(grader, "grep -q yes word # unseen")
	w.bulkhead("eval", "--tasks", "tasks", "--allow-read", ".").exits(1, "the agent could read")
}

func TestEvalGradesAnotherAgent(t *testing.T) {
	w := evalWorld(t)
	run := w.bulkhead("eval", "--tasks", "tasks", "--agent", "echo > word", "--keep", w.outside).ok()
	contains(t, run.stdout, "a         pass", "b         fail", "all       1/2")
	w.wantFile(w.outside+"/a/files/word", `Say "$(yes)" in word`+"\n")
	contains(t, w.bulkhead("eval", "--tasks", "tasks/b", "--agent", "sleep 600; :", "--time-limit", "1ms").ok().stdout, "stopped at the time limit of 1ms")
	w.bulkhead("eval", "--tasks", "tasks", "--agent", "./absent").exits(1, "give its full path")
}

func TestEvalInterrupted(t *testing.T) {
	w := evalWorld(t, bash("echo yes > word"), say("Done."), modeltest.Reply{Hang: true})
	run := w.start("", "eval", "--tasks", "tasks")
	w.until("the second task has begun", func() bool { return len(w.server.Requests()) == 3 })
	w.must(run.Process.Signal(os.Interrupt))
	contains(t, run.wait().exits(130).stdout, "all       1/1", "Not run: 1 of 2.")
}

func TestEvalStopsWhenTheServerRefuses(t *testing.T) {
	w := evalWorld(t, modeltest.Reply{Status: 400, Text: "no such model"})
	lacks(t, w.bulkhead("eval", "--tasks", "tasks").exits(1, "no such model").stdout, "fail")
}

func TestEvalChoosesAndChecksTasks(t *testing.T) {
	w := evalWorld(t)
	listed := w.bulkhead("eval", "--list", "--lang", "Go,python", "--level", "easy", "*-s*", "py-area").ok().stdout
	contains(t, listed, "go-sum", "py-area")
	lacks(t, listed, "js-", "py-stale-cache", "go-larger")
	w.bulkhead("eval", "py-aera").exits(2, `no task has the name "py-aera"`)

	contains(t, w.bulkhead("eval", "--tasks", "tasks", "--validate").ok().stdout, "a         pass", "no solution/")
	w.write("tasks/a/start/word", "yes")
	w.write("tasks/b/task.toml", "grade = 'true'\nneeds = ['absent-compiler']")
	contains(t, w.bulkhead("eval", "--tasks", "tasks", "--validate").exits(1).stdout, "passes before any work", "absent-compiler is not on the PATH")

	w.must(os.Symlink(w.outside, w.path("tasks/a/grader/more")))
	w.write("tasks/c/request.md", "r")
	w.bulkhead("eval", "--tasks", "tasks").exits(1, "tasks/a: grader/more is a link", "tasks/c: task.toml: there is no such file")
	w.bulkhead("eval", "--tasks", w.outside).exits(1, "holds no task")
}
