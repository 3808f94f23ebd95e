//go:build unix

package undo

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const sample = `mkdir -p src/deep empty; echo a > a.txt; echo b > b.txt; echo K=1 > .env; echo .env > .gitignore
	echo x > src/deep/x; printf '#!/bin/sh' > run; chmod 755 run; ln -s a.txt link`

func TestEveryKindOfChangeGoesBackAndForth(t *testing.T) {
	for line, changes := range map[string]string{
		"echo 2 > a.txt":                      "[{a.txt modified}]",
		"rm *.txt .env":                       "[{.env deleted} {a.txt deleted} {b.txt deleted}]",
		"rm -r src empty":                     "[{empty deleted} {src/deep/x deleted}]",
		"mv src lib":                          "[{lib/deep/x created} {src/deep/x deleted}]",
		"mv a.txt A.TXT":                      "[{A.TXT created} {a.txt deleted}]",
		"chmod 600 run; chmod 1700 src":       "[{run modified} {src modified}]",
		"ln -sf b.txt link; ln -s /none dead": "[{dead created} {link modified}]",
		"rm link; echo f > link":              "[{link modified}]",
		"rm run; mkdir run; echo y > run/y":   "[{run modified} {run/y created}]",
		"rm -r src; ln -s empty src":          "[{src modified} {src/deep/x deleted}]",
		"mkfifo pipe; : > new":                "[{new created}]",
		"mkdir -p n/e/w":                      "[{n/e/w created}]",
		"ln -f a.txt b.txt":                   "[{b.txt modified}]",
		`echo q > "$(printf 'a\n "b')"`:       "[{a\n \"b created}]",
		"head -c 600000 /dev/urandom > a.txt": "[{a.txt modified}]",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, sample+"; mkfifo old-pipe")
			f.equal(f.roundTrip(line+"; rm -f pipe"), "{"+changes+" []}")
		})
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	f := newFixture(t, "")
	if os.WriteFile(f.dir+"/caf\xe9", []byte("1"), 0o644) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	f.roundTrip("rm caf*")
}

func TestEditsTakeTheirNewFoldersWithThem(t *testing.T) {
	f := newFixture(t, sample+"; mkdir node_modules; echo 1 > node_modules/m.js")
	before, turn := f.picture(), f.begin()
	f.write(turn, "new/deep/file", "1")
	f.write(turn, "node_modules/m.js", "patched")
	_, err := turn.Edit(t.Context(), []string{"src", "new/lib/src"}, func() error { return f.root.Rename("src", "new/lib/src") })
	f.must(err)
	f.equal(turn.Changed(), "[{new/deep/file created} {new/lib/src/deep/x created} {node_modules/m.js modified} {src/deep/x deleted}]")
	f.end(turn)
	f.equal(f.undo().Kept, "[]")
	f.want(before)
}

func TestHardLinksStayLinked(t *testing.T) {
	f := newFixture(t, "echo 1 > a; ln a b; ln a ../outside")
	f.roundTrip("echo 2 >> a")
	f.undo()
	f.equal(f.sh("test a -ef b; cat ../outside"), "1\n")
}

func TestDeletedHardLinksComeBack(t *testing.T) {
	for _, line := range []string{"rm a", "rm a d/b", "rm -r a d", "mv a moved", "rm a; echo 2 >> d/b", "cp a t; echo 2 >> t; mv t a"} {
		f := newFixture(t, "mkdir d; echo 1 > a; ln a d/b; ln a d/c; cp a copy")
		f.roundTrip(line)
		f.undo()
		f.equal(line+": "+f.sh("find . -samefile a | sort"), line+": ./a\n./d/b\n./d/c\n")
	}
}

func TestAFileIsNotLinkedToOneThatTheUserChanged(t *testing.T) {
	f := newFixture(t, "echo 1 > a; ln a b")
	f.turn("rm a")
	f.sh("echo 2 > b")
	f.undo()
	f.equal(f.sh("cat a b"), "1\n2\n")
}

func TestExtendedAttributesComeBack(t *testing.T) {
	f := newFixture(t, "echo 1 | tee deleted replaced untagged")
	for _, rel := range []string{"deleted", "replaced", "untagged"} {
		if unix.Setxattr(f.dir+"/"+rel, "user.tag", []byte("red\xff"), 0) != nil {
			t.Skip("files take no extended attributes here")
		}
	}
	f.turn("chmod 444 deleted")
	f.must(unix.Removexattr(f.dir+"/untagged", "user.tag"))
	f.roundTrip("rm -f deleted untagged; echo 2 > t; mv t replaced")
	f.must(f.attributes.Keep(f.blobs.Has))
	f.undo()
	for rel, want := range map[string]string{"deleted": "red\xff", "replaced": "red\xff", "untagged": ""} {
		value := make([]byte, 16)
		n, _ := unix.Getxattr(f.dir+"/"+rel, "user.tag", value)
		f.equal(rel+string(value[:max(n, 0)]), rel+want)
	}
}

func TestAStoreWithoutAttributesGainsThem(t *testing.T) {
	f := newFixture(t, "echo 1 > a")
	if unix.Setxattr(f.dir+"/a", "user.tag", []byte("red"), 0) != nil {
		t.Skip("files take no extended attributes here")
	}
	time.Sleep(30 * time.Millisecond) // A file written just now is read again anyway.
	f.turn("echo 2 > b")
	sum := f.readSummary()
	sum.Noted = false
	f.must(errors.Join(f.writeSummary(sum), os.Remove(f.path(attributesFile))))
	f.restart()
	f.turn("rm a")
	f.undo()
	value := make([]byte, 3)
	_, err := unix.Getxattr(f.dir+"/a", "user.tag", value)
	f.must(err)
	f.equal(string(value), "red")
}

func TestDeletedPathsGetTheirOwnerBack(t *testing.T) {
	f := newFixture(t, "mkdir d; echo 1 > d/a; ln -s a d/l")
	if os.Chown(f.dir+"/d", 1234, 5678) != nil {
		t.Skip("files cannot be given away here")
	}
	f.sh("chown -h 1234:5678 d/a d/l; chmod 4755 d/a")
	f.roundTrip("rm -r d")
	f.undo()
	f.equal(f.sh("find d -user 1234 -group 5678 | sort"), "d\nd/a\nd/l\n")
}

func TestReadOnlyFoldersAreNoObstacle(t *testing.T) {
	f := newFixture(t, "mkdir d; echo 1 > d/a; chmod 444 d/a; chmod 555 d")
	defer f.sh("chmod -R u+w .")
	f.roundTrip("chmod -R u+w d; rm -r d; mkdir e; echo 2 > e/b; chmod 555 e")
}

func TestTheUsersChangesStay(t *testing.T) {
	f := newFixture(t, "seq 9 > merged; seq 9 > clash; echo b > b; echo m > mode; echo g > gone; printf '1\\0\\n2\\n3\\n' > binary")
	edit := func(rel, from, to string) string {
		return fmt.Sprintf("sed s/%s/%s/ %s > tmp; cat tmp > %[3]s; rm tmp;", from, to, rel)
	}
	f.turn(edit("merged", "2", "agent")+edit("clash", "2", "agent")+edit("binary", "1", "x"),
		"echo 2 | tee mode gone made > /dev/null; mkdir dir; echo 1 > dir/agent")
	f.sh(edit("merged", "8", "user") + edit("clash", "agent", "user") + edit("binary", "3", "y") +
		"echo user > b; chmod 755 mode; rm gone; echo more >> made; echo u > dir/user")
	users := f.picture()

	result := f.undo("binary", "clash", "gone", "made")
	f.equal(result.Merged, "[merged mode]")
	f.equal(f.sh("cat '"+result.LeftAlone[2].Earlier+"'"), "g\n")
	f.equal(f.sh("echo $(cat merged b mode made); sed -n 2p clash; test -x mode; ls dir"), "1 2 3 4 5 6 7 user 9 user m 2 more\nuser\nuser\n")
	f.redo()
	f.want(users)
}

func TestTheUsersChangeBetweenTwoStepsStays(t *testing.T) {
	f := newFixture(t, "printf '1\n2\n3\n4\n5\n' > a")
	turn := f.begin()
	f.write(turn, "a", "one\n2\n3\n4\n5\n")
	f.sh("printf 'one\n2\nuser\n4\n5\n' > a; echo u > b")
	f.command(turn, "echo six >> a")
	f.sh("echo u > c")
	f.end(turn)
	f.undo()
	f.equal(f.sh("echo $(cat a b c)"), "1 2 user 4 5 u u\n")
}

func TestUndoDoesNotWriteThroughTheUsersLink(t *testing.T) {
	f := newFixture(t, "mkdir d other; echo 1 > d/a; echo 1 > d/b")
	f.turn("rm d/a")
	f.sh("rm -r d; ln -s other d")
	f.undo("d/a")
	f.equal(f.sh("ls other"), "")
}

func TestASaveDuringACommandIsKeptAndNamed(t *testing.T) {
	f := newFixture(t, "echo old > notes; echo s > same")
	turn := f.begin()
	f.during(turn, func() { f.sh("echo typed by the user > notes; mv same renamed") })
	f.end(turn)
	result := f.undo()
	f.equal(result.Kept, "[notes]")
	f.turn("echo redo is out of reach now > other")
	f.equal(f.sh("cat notes '"+result.KeptIn+"/notes'"), "old\ntyped by the user\n")
}

func TestWhatJobsWrite(t *testing.T) {
	f := newFixture(t, "")
	turn := f.begin()
	f.during(turn, func() { f.JobsRunning(true) })
	f.sh("echo job > early")
	f.write(turn, "edited", "1")
	f.end(turn)
	f.sh("echo job > between")

	turn = f.begin()
	f.write(turn, "second", "2")
	f.sh("echo user > later")
	f.JobsRunning(true)
	f.end(turn)
	f.JobsRunning(false)
	f.sh("echo user > last")

	f.restart()
	f.equal(f.undo().Strays, "[later]")
	result := f.undo()
	f.equal(fmt.Sprint(result.Strays, result.Kept), "[between] [early]")
	f.equal(f.sh("echo *"), "between last later\n")
}

func TestWorkersShareATurn(t *testing.T) {
	f := newFixture(t, sample)
	before, turn := f.picture(), f.begin()
	var workers sync.WaitGroup
	for i := range 8 {
		workers.Go(func() {
			f.during(turn, func() { f.sh(fmt.Sprintf("mkdir -p out; echo %d >> out/log; echo 1 > own%[1]d", i)) })
			f.write(turn, fmt.Sprint("own", i), "2")
		})
	}
	workers.Wait()
	f.end(turn)
	f.write(turn, "late", "a worker that outlives the turn")
	f.command(turn, "rm a.txt")
	f.undo()
	f.want(before)

	f.write(turn, "later", "after the undo")
	f.undo()
	f.want(before)
}

func TestScopes(t *testing.T) {
	f := newFixture(t, "")
	f.turn("echo 1 > a")
	f.turn("echo 2 > a")
	f.turn()
	other := f.Begin(TurnInfo{Conversation: "other", Turn: 1})
	f.write(other, "b", "b")
	f.end(other)
	undo := func(scope Scope) []Covered {
		result, err := f.Undo(t.Context(), scope)
		return f.expect(result, err, nil).Turns
	}
	f.equal(undo(Scope{Conversation: "c", Turns: 2, Parts: Conversation}), "[{{c 3 do it} 2} {{c 2 do it} 2}]")
	f.equal(f.sh("cat a b"), "2\nb")
	f.equal(undo(Scope{Turns: 9}), "[{{other 1 } 3} {{c 3 do it} 1} {{c 2 do it} 1} {{c 1 do it} 3}]")
	f.want(picture{})
	if _, err := f.Undo(t.Context(), Scope{}); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("one undo too many: %v", err)
	}
	f.equal(len(f.redo().Turns), "4")
	f.equal(f.sh("cat a b"), "2\nb")
	f.turn()
	if _, err := f.Redo(t.Context(), ""); !errors.Is(err, ErrNothingToRedo) {
		t.Errorf("a redo after a new turn: %v", err)
	}
}

func TestDiffShowsOnlyTheAgentsChanges(t *testing.T) {
	f := newFixture(t, "echo 1 > a; echo r > run; chmod 644 a run; printf '\\0' > bin")
	f.turn("echo 2 > a; chmod 755 run; printf '\\0\\0' > bin")
	f.sh("echo user > u")
	f.turn("ln -s a link; mkdir d")
	diff, err := f.Diff(t.Context(), Scope{Turns: 2})
	f.must(err)
	f.equal(diff.Patch(), `diff --git a/a b/a
--- a/a
+++ b/a
@@ -1 +1 @@
-1
+2
Binary or large file bin modified (1 to 2 bytes)
Folder d created
diff --git a/link b/link
new file mode 120000
--- /dev/null
+++ b/link
@@ -0,0 +1 @@
+a
\ No newline at end of file
diff --git a/run b/run
old mode 100644
new mode 100755
`)
}
