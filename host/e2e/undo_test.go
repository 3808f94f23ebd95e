package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// undoProbe returns the conversation as the model sees it
// at the next request. That request becomes a turn too.
func (w *world) undoProbe() string {
	w.t.Helper()
	w.server.Add(say("Yes."))
	w.run("--continue", "probe").ok()
	return fmt.Sprint(w.lastRequest().Messages)
}

// stopServing points Bulkhead at a server that has been closed.
func (w *world) stopServing() {
	closed := httptest.NewServer(nil)
	closed.Close()
	w.env = append(w.env, "BULKHEAD_URL="+closed.URL)
}

func TestUndoTakesBackEditsAndCommandsWithoutGit(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n", "b.txt": "b\n", ".env": "PORT=1\n", ".gitignore": ".env\nout/\n", "out/x": "x", "main.c": "int a;\n"},
		call("Edit", args{"file_path": "main.c", "old_string": "a;", "new_string": "b;"}),
		call("Write", args{"file_path": "new/file", "content": "n"}),
		bash("rm *.txt .env; ln -s main.c link; mv out moved"), say("Done."))
	const look = "find . -mindepth 1 | sort; grep -r . . | sort"
	before := w.sh(look)
	w.run("tidy up").exits(0, "deleted .env")
	after := w.sh(look)

	w.stopServing() // None of this needs a model.
	contains(t, w.bulkhead("diff").ok().stdout, "-int a;\n+int b;\n", "deleted file mode", "-one\n")
	contains(t, w.bulkhead("undo").ok().stdout, "Undid “tidy up”", "restored    .env", "removed     new/file")
	if got := w.sh(look); got != before {
		t.Errorf("after undo:\n%s\nwant:\n%s", got, before)
	}
	w.bulkhead("undo").exits(1, "no turn to undo")
	w.bulkhead("diff").exits(0, "No changes")
	w.bulkhead("redo").ok()
	if got := w.sh(look); got != after {
		t.Errorf("after redo:\n%s\nwant:\n%s", got, after)
	}
	w.bulkhead("redo").exits(1, "nothing to redo")
	for _, n := range []string{"0", "two"} {
		w.bulkhead("undo", n).exits(2, "not a number of turns")
	}
}

func TestUndoRewindsFilesOrConversationOrBoth(t *testing.T) {
	for _, test := range []struct {
		commands, file string
		remembered     bool
	}{
		{"undo", "1\n", false},
		{"undo --files", "1\n", true},
		{"undo --conversation", "2\n", false},
		{"undo 2, redo", "2\n", true},
		{"undo, undo, redo", "1\n", false},
	} {
		t.Run(test.commands, func(t *testing.T) {
			w := newWorld(t, nil, bash("echo 1 > a"), say("One."), bash("echo 2 > a"), say("Two."))
			w.converse([]string{"first request", "second request"}).ok()
			for command := range strings.SplitSeq(test.commands, ",") {
				w.bulkhead(strings.Fields(command)...).ok()
			}
			w.wantFile("a", test.file)
			seen := w.undoProbe()
			if contains(t, seen, "first request"); strings.Contains(seen, "second request") != test.remembered {
				t.Errorf("the model sees %s", seen)
			}
		})
	}
}

func TestUndoKeepsTheUsersWork(t *testing.T) {
	w := newWorld(t, files{"merged": "1\n2\n3\n", "clash": "1\n", "b": "b"}, bash("echo agent >> merged; echo agent > clash"), say("Done."))
	w.run("change").ok()
	w.write("merged", "user\n2\n3\nagent\n")
	w.write("clash", "user\n")
	w.write("b", "user")
	w.stopServing()
	w.run("--continue", "a turn that never gets going does not count").exits(1)

	contains(t, w.bulkhead("undo").exits(1, "left alone").stdout, "left alone  clash", "merged      merged")
	w.wantFile("merged", "user\n2\n3\n")
	w.wantFile("clash", "user\n")
	w.wantFile("b", "user")
}

func TestUndoKeepsACopyOfASaveDuringACommand(t *testing.T) {
	w := newWorld(t, files{"notes": "old"}, bash("touch started; until grep -q typed notes; do sleep 0.02; done"), say("Done."))
	run := w.start("", "run", "wait")
	w.until("the command starts", func() bool { return w.exists("started") })
	w.write("notes", "typed")
	run.wait().ok()

	result := w.bulkhead("undo", "--json").ok().jsonLines()[0]
	contains(t, fmt.Sprint(result["kept"]), "notes")
	w.wantFile("notes", "old")
	w.wantFile(fmt.Sprint(result["kept_in"], "/notes"), "typed")
}

func TestUndoNamesWhatAJobWroteBetweenTurns(t *testing.T) {
	job := "until test -e go; do sleep 0.02; done; echo job > late; sleep 600"
	w := newWorld(t, nil, call("Bash", args{"command": job, "background": true}), say("Started."))
	cmd := w.command()
	input, err := cmd.StdinPipe()
	w.must(err)
	progress, err := os.Create(w.outside + "/progress")
	w.must(err)
	defer progress.Close()
	cmd.Stderr = progress
	w.must(cmd.Start())
	fmt.Fprintln(input, "start it")
	w.until("the turn ends", func() bool { return strings.Contains(w.read(progress.Name()), "Steps:") })
	w.write("go", "")
	w.until("the job writes", func() bool { return w.exists("late") && w.read("late") != "" })
	input.Close()
	w.must(cmd.Wait())

	contains(t, w.bulkhead("undo").ok().stdout, "left in place: go, late")
	w.wantFile("late", "job\n")
}

func TestUndoAfterGitCleansUp(t *testing.T) {
	w := newWorld(t, files{"a": "1", ".gitignore": "data/\n", "data/x.db": "rows"},
		bash("git checkout -qb work && git commit -qm more --allow-empty && git reset --hard && git clean -fdX"), say("Clean."))
	w.gitInit()
	w.write("a", "dirty")
	const look = "git status -sb; git for-each-ref; git fsck --no-dangling; cat a data/x.db"
	before := w.sh(look)
	w.run("clean up").exits(0, "deleted data/x.db")
	w.bulkhead("undo").ok()
	if got := w.sh(look); got != before {
		t.Errorf("after undo:\n%s\nwant:\n%s", got, before)
	}
}

func TestUndoOfAMergeKeepsTheWorkersBranches(t *testing.T) {
	w := newWorld(t, files{"a": "1"})
	w.gitInit()
	w.server.Handle(scripts{"split": steps(fanOut(2, "make", args{"worktree": true}), call("Workers", args{"action": "merge"})), "make": writeOwnFile}.play)
	const look = "git rev-parse HEAD; git status --porcelain; git worktree list; ls"
	before := w.sh(look)
	lacks(t, w.run("split").ok().stderr, "cannot restore")
	if w.sh(look) == before {
		t.Fatal("nothing was merged")
	}
	w.bulkhead("undo").ok()
	if got := w.sh(look); got != before {
		t.Errorf("after undo:\n%s\nwant:\n%s", got, before)
	}
	if branches := strings.Fields(w.sh("git branch --list 'bulkhead/*'")); len(branches) != 2 {
		t.Errorf("the workers' branches are %v", branches)
	}
}

func TestLosingWhatIsNotSavedIsAskedAboutOrReported(t *testing.T) {
	w := newWorld(t, files{"node_modules/m.js": "m", ".gitignore": "node_modules\nhuge\n", "huge": "", "clean.sh": "rm huge"},
		bash("rm -rf node_modules"), bash("git clean -fdX"), bash("rm hu*"), bash("sh ./clean.sh"), say("Done."))
	w.gitInit()
	w.must(os.Truncate(w.path("huge"), 5<<30))
	w.run("clean up").exits(0, "Undo cannot restore huge.")
	w.wantResults("node_modules, which undo cannot restore", "which undo cannot restore", "huge, which undo cannot restore", "Undo cannot restore huge")
	w.wantFile("node_modules/m.js", "m")
	contains(t, w.bulkhead("undo").exits(1).stdout, "left alone  huge")
}

func TestAFailedSnapshotStopsTheEffect(t *testing.T) {
	w := newWorld(t, files{"a": "1"}, say("Hello."), bash("rm a"), bash("chmod 0 a"), call("Append", args{"file_path": "a", "content": "2"}), say("Stopped."))
	w.run("hello").ok()
	w.sh(`cd "$HOME"/.local/state/bulkhead/projects/work-*/undo; rm -r blobs; touch blobs`)
	w.run("remove a")
	w.wantResults("no snapshot", "the command was not run", "could not be saved for undo")
	w.wantFile("a", "1")
}

func TestUndoAfterTheHostIsKilledDuringACommand(t *testing.T) {
	w := newWorld(t, files{"a": "1"}, bash("rm a; touch started; sleep 600"))
	run := w.start("", "run", "remove a")
	w.until("the command starts", func() bool { return w.exists("started") })
	w.bulkhead("undo").exits(1, "still running")
	w.must(run.Process.Kill())
	run.wait()
	w.bulkhead("undo").ok()
	if w.wantFile("a", "1"); w.exists("started") {
		t.Error("the command's new file is still there")
	}
}

func TestUndoPrintsNamesAsText(t *testing.T) {
	w := newWorld(t, nil, bash(`touch "$(printf 'a\033[2J\nb')"`), say("Done."))
	w.run("make \x1b[31mit").ok()
	lacks(t, w.bulkhead("diff").ok().stdout+w.bulkhead("undo").ok().stdout, "\x1b", "\nb")
}
