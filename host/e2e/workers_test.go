package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/modeltest"
)

// scripts maps the first word of an agent's request to its replies. The function
// gets the second word.
type scripts map[string]func(argument string) []modeltest.Reply

func steps(replies ...modeltest.Reply) func(string) []modeltest.Reply {
	return func(string) []modeltest.Reply { return replies }
}

// play lets each agent follow its own script, however their requests interleave.
func (s scripts) play(r modeltest.Request) modeltest.Reply {
	step := 0
	for _, m := range r.Messages {
		if m.Role == model.Assistant {
			step++
		}
	}
	for line := range strings.Lines(r.Messages[0].Text) {
		word, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		if script := s[word]; script != nil {
			if replies := script(argument); step < len(replies) {
				return replies[step]
			}
			return say("Finished " + strings.TrimSpace(line) + ".")
		}
	}
	return say("No script.")
}

// fanOut is one reply that starts n workers, w1 to wN, on "VERB N".
func fanOut(n int, verb string, more args) modeltest.Reply {
	var tasks []modeltest.Reply
	for i := 1; i <= n; i++ {
		task := args{"name": fmt.Sprint("w", i), "task": fmt.Sprint(verb, " ", i)}
		for key, value := range more {
			task[key] = value
		}
		tasks = append(tasks, call("Task", task))
	}
	return calls(tasks...)
}

func writeOwnFile(n string) []modeltest.Reply { return []modeltest.Reply{write("f"+n+".txt", n+"\n")} }

func (w *world) workerStates() map[string]string {
	states := map[string]string{}
	for _, worker := range w.bulkhead("workers", "--json").ok().jsonLines() {
		states[worker["name"].(string)] = worker["state"].(string)
	}
	return states
}

func TestSiblingsShareAPrefixAndOneUndo(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Slots(4).Handle(scripts{"split": steps(fanOut(32, "make", nil)), "make": writeOwnFile}.play)
	w.run("split").ok()

	results := w.results()
	for i := 1; i <= 32; i++ {
		w.wantFile(fmt.Sprintf("f%d.txt", i), fmt.Sprintln(i))
		contains(t, results[i-1], fmt.Sprintf("w%d done", i), fmt.Sprintf("Finished make %d.", i))
	}
	for _, r := range w.server.Requests() {
		if first := w.server.Requests()[0]; r.System != first.System || fmt.Sprint(r.Tools) != fmt.Sprint(first.Tools) {
			t.Fatalf("request %d has a prefix of its own", r.Number)
		}
	}
	if lines := strings.Count(w.bulkhead("workers").ok().stdout, "\n"); lines != 33 {
		t.Errorf("the tree has %d lines, want a heading and 32 workers", lines)
	}
	contains(t, w.bulkhead("audit", "--json").ok().stdout, `"worker":"w7"`)
	if listed := w.bulkhead("history", "--json").ok().jsonLines(); len(listed) != 1 {
		t.Errorf("history lists %d conversations, want only the person's", len(listed))
	}

	w.bulkhead("undo").ok()
	if left, _ := os.ReadDir(w.dir); len(left) != 0 {
		t.Errorf("undo left %d files", len(left))
	}
}

func TestAChainRunsOnOneSlot(t *testing.T) {
	w := newWorld(t, nil)
	script := scripts{"level": func(n string) []modeltest.Reply {
		if level, _ := strconv.Atoi(n); level < 8 {
			return []modeltest.Reply{call("Task", args{"name": "deep", "task": fmt.Sprint("level ", level+1)})}
		}
		return writeOwnFile(n)
	}}
	var busy, overlaps atomic.Int32
	w.server.Slots(1).Handle(func(r modeltest.Request) modeltest.Reply {
		defer busy.Add(-1)
		overlaps.Add(busy.Add(1) - 1)
		return script.play(r)
	})
	w.run("level 0").ok()
	w.wantFile("f8.txt", "8\n")
	if overlaps.Load() > 0 {
		t.Error("requests overlapped on a server with one slot")
	}
	contains(t, w.bulkhead("workers").ok().stdout, "│││││││ deep-8")
}

func TestWorktreesMergeAndAConflictLeavesTheParentIntact(t *testing.T) {
	w := newWorld(t, files{"shared.txt": "start\n", ".gitignore": ".env\nnode_modules/\n", ".env": "PORT=3000\n", "node_modules/dep/index.js": "dep\n"})
	w.gitInit()
	w.server.Slots(8).Handle(scripts{
		"split": steps(fanOut(8, "make", args{"worktree": true}), call("Workers", args{"action": "merge"})),
		"make": func(n string) []modeltest.Reply {
			if n >= "7" {
				return []modeltest.Reply{bash("echo " + n + " > shared.txt && git commit -qam own")}
			}
			return []modeltest.Reply{bash("cat .env node_modules/dep/index.js > f" + n + ".txt")}
		},
	}.play)
	w.run("split").ok()

	for i := 1; i <= 6; i++ {
		w.wantFile(fmt.Sprintf("f%d.txt", i), "PORT=3000\ndep\n")
	}
	// Names are taken in no fixed order, so either of the two may have lost.
	states, loser := w.workerStates(), "8"
	if states["w7"] == "conflict" {
		loser = "7"
	}
	if contains(t, w.results()[8], "conflict in shared.txt"); strings.Count(fmt.Sprint(states), "merged") != 7 {
		t.Errorf("states are %v", states)
	}
	w.wantFile("shared.txt", map[string]string{"7": "8\n", "8": "7\n"}[loser])
	if status := w.sh("git status --porcelain"); status != "" {
		t.Errorf("the parent's tree is not clean:\n%s", status)
	}
	kept := strings.Fields(w.sh("git for-each-ref --format='%(refname)' refs/heads/bulkhead"))
	if len(kept) != 1 || w.sh("git show "+kept[0]+":shared.txt") != loser+"\n" {
		t.Errorf("only the unmerged work should have a branch: %v", kept)
	}

	w.bulkhead("undo").ok()
	w.wantFile("shared.txt", "start\n")
	if log := w.sh("git log --format=%s; git status --porcelain"); log != "start\n" || w.exists("f1.txt") {
		t.Errorf("undo left the merges:\n%s", log)
	}
	w.sh("git cat-file -e " + kept[0])
}

// inWorktree is a reply that starts the worker "one" in a worktree.
func inWorktree(task string) modeltest.Reply {
	return call("Task", args{"name": "one", "task": task, "worktree": true})
}

func TestAMergeLosesNothingAndComesBackAfterUndo(t *testing.T) {
	w := newWorld(t, files{"a.txt": "a\n"})
	w.gitInit()
	w.sh("git config status.showUntrackedFiles no; echo draft > draft.txt")
	merge := call("Workers", args{"action": "merge"})
	w.server.Add(inWorktree("make"), write("new.txt", "new\n"), say("Made."), say("Later."))
	w.run("split").ok()
	w.wantResults("without your uncommitted changes: 1")

	for range 2 {
		w.server.Add(merge, say("Merged."))
		w.run("--continue", "merge").ok()
		w.wantFile("new.txt", "new\n")
		w.bulkhead("undo").ok()
	}
}

func TestAWorkersStateFollowsUndoAndRedo(t *testing.T) {
	w := newWorld(t, files{"a.txt": "a\n"})
	w.gitInit()
	w.server.Add(inWorktree("make"), write("new.txt", "new\n"), say("Made."), call("Workers", args{"action": "merge"}), say("Merged."))
	w.run("split").ok()
	for _, step := range [][2]string{{"undo", "done"}, {"redo", "merged"}, {"undo --conversation", "merged"}} {
		w.bulkhead(strings.Fields(step[0])...).ok()
		if got := w.workerStates()["one"]; got != step[1] {
			t.Errorf("after %s the worker is %s, want %s", step[0], got, step[1])
		}
	}
}

func TestAWorktreeWorkerReadsDependenciesAndSubmodules(t *testing.T) {
	w := newWorld(t, files{
		".gitignore": "node_modules\n.venv\nnotes.log\n", "node_modules/pad/index.js": "padding\n", ".venv/lib/private.txt": "unseen\n",
		"lib/lib.c": "library\n", "notes.log": "unseen\n",
	})
	w.configure(`deny = ["Read(.venv/lib/private.txt)"]`)
	w.sh("cd lib; git init -q; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm x; cd ..; git init -qb main; git submodule -q add ./lib lib")
	w.gitInit()
	read := func(path string) modeltest.Reply { return call("Read", args{"file_path": path}) }
	w.server.Add(inWorktree("look"), read("node_modules/pad/index.js"), read("lib/lib.c"), read(".venv/lib/private.txt"), read(w.path("notes.log")),
		call("Grep", args{"pattern": "unseen", "path": ".venv/lib"}), write("lib/lib.c", "x"), bash("echo x > lib/lib.c"), say("Seen."), call("Workers", args{"action": "merge"}), say("Done."))
	w.run("split").ok()
	requests := w.server.Requests()
	contains(t, requests[2].Last().Text, "padding")
	contains(t, requests[3].Last().Text, "library")
	for _, refused := range requests[4:7] {
		lacks(t, strings.ReplaceAll(refused.Last().Text, `"unseen"`, ""), "unseen")
	}
	w.wantFile("lib/lib.c", "library\n")
	lacks(t, w.results()[1], "was kept")
}

func TestAWorkersSecretsStayOutOfGitAndTheJournal(t *testing.T) {
	w := newWorld(t, nil)
	w.gitInit()
	token := "ghp_" + strings.Repeat("a1b2c3d4e5f6", 3)
	w.server.Add(call("Task", args{"purpose": token, "task": token, "worktree": true}), write("a.txt", "a"), say(token), say("Done."))
	w.run("split").ok()
	lacks(t, w.sh("git log --all --decorate --stat")+w.bulkhead("workers", "--json").ok().stdout, token[:16])
}

func TestAWorktreeWorkerIsConfined(t *testing.T) {
	w := newWorld(t, files{"a.txt": "a\n"})
	w.gitInit()
	w.sh("git branch other")
	before := w.sh("git rev-parse main other")
	w.server.Handle(scripts{
		"split": steps(call("Task", args{"task": "stray", "worktree": true})),
		"stray": steps(
			write(w.path("by-tool.txt"), "x"),
			bash("echo x > "+w.path("by-command.txt")),
			bash("git commit -q --allow-empty -m own; git update-ref refs/heads/other HEAD; git update-ref refs/heads/main HEAD"),
		),
	}.play)
	w.run("split").ok()
	if w.exists("by-tool.txt") || w.exists("by-command.txt") {
		t.Error("the worker wrote to its parent's folder")
	}
	if after := w.sh("git rev-parse main other"); after != before {
		t.Error("the worker moved another branch")
	}
	contains(t, w.sh("git log --format=%s --branches=bulkhead"), "own")
}

func TestWhatIsHiddenFromAParentIsHiddenFromItsWorktreeWorker(t *testing.T) {
	w := newWorld(t, files{".gitignore": "private.txt\n", "private.txt": "word\n", "open.txt": "word\n"})
	w.gitInit()
	w.configure(`deny = ["Read(private.txt)"]`)
	w.server.Handle(scripts{
		"split": steps(call("Task", args{"task": "peek", "worktree": true})),
		"peek":  steps(bash("grep -rc word " + w.dir + " --exclude-dir=.git")),
	}.play)
	w.run("split").ok()
	seen := w.server.Requests()[2].Last().Text
	contains(t, seen, "open.txt:1")
	lacks(t, seen, "private.txt:1")
}

func TestAWorktreeNeedsACommitAndTrust(t *testing.T) {
	w := newWorld(t, files{".bulkhead/config.toml": "guidance = \"x\"\n"})
	w.sh("git init -q")
	w.server.Handle(scripts{"split": steps(inWorktree("make 1")), "make": writeOwnFile}.play)
	w.run("split").ok()
	w.wantResults("needs_commit")
	if refs := w.sh("git for-each-ref"); refs != "" {
		t.Errorf("a commit was made: %s", refs)
	}

	w.gitInit()
	w.run("split").ok()
	w.wantResults("bulkhead trust")

	w.converse([]string{"split", "y"}).exits(0, "[one] needs_trust")
	w.wantResults("Finished make 1.")
}

func TestAWorkerHasNoMoreRightsThanItsParent(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Handle(scripts{
		"split": steps(call("Task", args{"task": "pass", "mode": "code"}), call("Task", args{"task": "pass", "model": "http://elsewhere"})),
		"pass":  steps(call("Task", args{"task": "try", "mode": "code"})),
		"try":   steps(write("by-tool", "x"), bash("touch by-command")),
	}.play)
	w.run("--mode", "plan", "--yes", "split").ok()
	if w.exists("by-tool") || w.exists("by-command") {
		t.Error("a read-only parent's worker changed a file")
	}
	w.wantResults("done", "must be a profile")
}

func TestAWorkersQuestionNamesIt(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Handle(scripts{"split": steps(call("Task", args{"name": "Scribe One", "task": "make 1"})), "make": writeOwnFile}.play)
	w.converse([]string{"split", "y"}, "--approval", "strict").exits(0, "[scribe-one] ", "f1.txt")
	w.wantFile("f1.txt", "1\n")
}

func TestTheBudgetEndsEndlessDelegation(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Handle(func(modeltest.Request) modeltest.Reply { return call("Task", args{"task": "pass it on"}) })
	w.run("--max-steps", "40", "go").exits(3, "all its workers")
	if n := len(w.server.Requests()); n != 40 {
		t.Errorf("the tree made %d requests, want 40", n)
	}
	for name, state := range w.workerStates() {
		if state != "out_of_steps" {
			t.Errorf("%s is %s", name, state)
		}
	}
}

func TestBackgroundWorkersAreHeardAndCanBeGivenMore(t *testing.T) {
	w := newWorld(t, nil)
	other := modeltest.New(t, say("From afar."), modeltest.Reply{Status: 400, Text: "out of order"})
	w.configure(fmt.Sprintf("[profiles.far]\nurl = %q\nmodel = \"far-model\"\nctx = 8192\n", other.URL))
	w.server.Add(call("Task", args{"name": "a", "task": "first", "model": "far", "background": true}), say("All done."), say("Really done."))
	contains(t, w.run("go").ok().stdout, "Really done.")
	contains(t, w.lastRequest().Last().Text, "a done: From afar.")

	w.server.Add(call("Workers", args{"name": "a", "action": "send", "text": "second"}), call("Workers", args{"action": "wait"}))
	w.run("--continue", "more").ok()
	contains(t, w.results()[2], "a failed", "out of order")
	if again := other.Requests()[1]; !again.Extends(other.Requests()[0]) || again.Last().Text != "second" {
		t.Errorf("the worker did not go on with its conversation: %+v", again.Messages)
	}
	contains(t, w.bulkhead("workers").ok().stdout, "far-model")
}

func TestInterruptStopsEveryWorkerAndItsProcesses(t *testing.T) {
	w := newWorld(t, nil)
	sleep := fmt.Sprintf("sleep 600.%d", os.Getpid())
	w.server.Slots(8).Handle(scripts{
		"split": steps(fanOut(3, "pass", args{"background": true})),
		"pass": func(n string) []modeltest.Reply {
			return []modeltest.Reply{call("Task", args{"task": "wait " + n})}
		},
		"wait": func(n string) []modeltest.Reply {
			return []modeltest.Reply{call("Bash", args{"command": sleep, "background": true}), bash("touch up" + n + "; " + sleep)}
		},
	}.play)
	r := w.start("", "run", "split")
	w.until("the workers are busy", func() bool { return w.exists("up1") && w.exists("up2") && w.exists("up3") })
	if states := w.workerStates(); strings.Count(fmt.Sprint(states), "running") != 6 {
		t.Errorf("while they work: %v", states)
	}
	w.must(r.Process.Signal(os.Interrupt))
	r.wait().exits(130)
	lacks(t, w.sh("ps -A -o args"), sleep)
	if states := w.workerStates(); strings.Count(fmt.Sprint(states), "stopped") != 6 {
		t.Errorf("afterwards: %v", states)
	}
}
