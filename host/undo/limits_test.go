//go:build unix

package undo

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/bulkhead/host/undo/tree"
)

func TestWhatIsNotSavedIsNamed(t *testing.T) {
	f := newFixture(t, `mkdir -p app/node_modules/p build venv; echo 1 > app/node_modules/p/i.js; echo mine > build/notes; echo mine > venv/x
		dd if=/dev/null of=huge bs=1 seek=5000000000 2> /dev/null`)
	f.equal(fmt.Sprint(f.Unsaved(t.Context(), []string{".", "absent/x"})), "[app/node_modules huge] <nil>")
	f.equal(fmt.Sprint(f.Unsaved(t.Context(), []string{"app/node_modules/p/i.js", "build"})), "[app/node_modules/p/i.js] <nil>")
	f.equal(f.TooLarge([]string{"huge", "app/node_modules/p/i.js", "absent"}), "[huge]")
	if size := sizeOf(f.options.Dir); size > 1<<20 {
		t.Errorf("the store takes %d bytes", size)
	}

	f.equal(f.turn("echo 2 > app/node_modules/p/i.js").Lost, "[app/node_modules]")
	f.equal(f.undo().Skipped, "[app/node_modules]")

	f.equal(f.turn("rm -r app huge build venv").Lost, "[app/node_modules huge]")
	f.undo("app/node_modules", "huge")
	f.equal(f.sh("cat build/notes venv/x"), "mine\nmine\n")
}

func TestUnsavedPathsAreMovedBackAndNeverDeleted(t *testing.T) {
	f := openFixture(t, t.TempDir(), Options{Limits: tree.Limits{FileSize: 10}})
	f.sh("mkdir -p app/node_modules; echo 1 > app/node_modules/m; seq 99 > large; seq 98 > tool")
	f.equal(f.roundTrip("mv app web; mv large web/moved; chmod 700 tool").Lost, "[]")
	f.turn("seq 50 > made")
	f.undo("made")
	f.sh("test -s made")
}

func TestTooManyFilesStopACommand(t *testing.T) {
	f := openFixture(t, t.TempDir(), Options{Limits: tree.Limits{Files: 5}})
	f.sh("mkdir d; for i in 1 2 3 4 5; do echo $i > d/$i; done")
	turn := f.begin()
	if _, err := turn.Command(t.Context(), CommandInfo{}); !errors.Is(err, tree.ErrTooMany) || f.blobs.Size() > 0 {
		t.Errorf("got %v after storing %d bytes", err, f.blobs.Size())
	}
	f.write(turn, "a", "an edit needs no snapshot")
	f.end(turn)
}

func TestTheStoreIsPrivateAndHoldsContentOnce(t *testing.T) {
	f := newFixture(t, "head -c 300000 /dev/urandom > a; cp a b")
	f.roundTrip("cp a c; rm a b")
	f.equal(f.sh("find ../store -perm -040 -o -perm -004"), "")
	if size := sizeOf(f.path(blobsDir)); size > 330_000 {
		t.Errorf("the store takes %d bytes", size)
	}
}

func TestTheStoreStaysWithinItsSize(t *testing.T) {
	const limit = 400_000
	f := openFixture(t, t.TempDir(), Options{Limits: tree.Limits{StoreSize: limit}})
	idle := f.another()
	f.sh("echo 1 > constant")
	idle.turn("true")
	var before picture
	for range 30 {
		before = f.picture()
		f.equal(f.turn("head -c 30000 /dev/urandom > a").Lost, "[]")
		if size := sizeOf(f.path(blobsDir)); size > limit {
			t.Fatalf("the store takes %d bytes", size)
		}
	}
	f.undo()
	f.want(before)
	idle.roundTrip("rm a constant")
}

func TestOldTurnsGo(t *testing.T) {
	f := newFixture(t, "echo old-secret > a")
	f.turn("echo 2 > a")
	f.turn("echo 3 > a")
	kept := f.undo().KeptIn
	old := time.Now().Add(-2 * DefaultAge)
	f.must(errors.Join(os.Chtimes(f.journalBase(1)+journalSuffix, old, old), os.Chtimes(kept, old, old)))
	f.must(f.writeSummary(summary{Snapshot: f.readSummary().Snapshot}))
	f.turn("echo 4 > a")
	f.equal(f.sh("grep -rl old-secret ../store || ls ../store/kept"), "")
	f.undo()
	f.equal(f.sh("cat a"), "2\n")
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := newFixture(t, `mkdir ../store; echo '{"format":2}' > ../store/store.json`)
	if _, err := Open(f.options); err == nil || !strings.Contains(err.Error(), "upgrade Bulkhead") {
		t.Errorf("got %v", err)
	}
}

func TestAStoreInsideTheWorkspaceIsNotRecorded(t *testing.T) {
	f := newFixture(t, "mkdir state")
	f.options.Dir, f.options.Exclude = f.dir+"/state/undo", []string{f.dir + "/logs"}
	f.restart()
	f.equal(f.turn("echo 1 > a; mkdir logs; echo 1 > logs/l").Changes, "[{a created}]")
}

func TestTwoBulkheads(t *testing.T) {
	first := newFixture(t, "echo 1 > a; echo 1 > b")
	before, second := first.picture(), first.another()
	one, two := first.begin(), second.begin()
	first.write(one, "a", "2")
	second.Warm()
	second.command(two, "rm b")
	first.end(one)
	if _, err := first.Undo(t.Context(), Scope{}); !errors.Is(err, errBusy) {
		t.Errorf("an undo during the other's turn: %v", err)
	}
	second.end(two)
	first.undo()
	second.undo()
	first.want(before)
}

func TestMissingDataIsNeverADeletion(t *testing.T) {
	for _, damage := range []string{"rm ../store/blobs/*", "for p in ../store/blobs/*.pack; do tr o 0 < $p > ../p; cat ../p > $p; done"} {
		f := newFixture(t, "echo old > a")
		f.turn("echo more > a")
		f.sh(damage)
		f.restart()
		f.equal(f.undo("a").LeftAlone[0].Reason, copyMissing)
		f.equal(f.sh("cat a"), "more\n")
		f.roundTrip("rm a")
	}
}

func TestADamagedJournalIsNamedAndBlocksNoTurn(t *testing.T) {
	f := newFixture(t, "")
	f.turn("echo 1 > a")
	f.sh(fmt.Sprintf("echo junk >> '%s.jsonl'; : > '%[1]s.open'", f.journalBase(1)))
	if _, err := f.Undo(t.Context(), Scope{}); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
	f.roundTrip("echo 2 > a")
}
