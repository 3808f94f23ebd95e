//go:build unix

package undo

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// bothWays runs test on a workspace that is walked and on one that is watched.
func bothWays(t *testing.T, setUp string, test func(*fixture)) {
	for _, way := range []string{"walked", "watched"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, setUp)
			if way == "watched" {
				f.fill()
			}
			f.turn("true")
			if watched := f.scanner.Watching(); runtime.GOOS == "linux" && watched != (way == "watched") {
				t.Skip("the system has no inotify instance to spare")
			}
			test(f)
		})
	}
}

func TestARewriteWithTheSameSizeAndTime(t *testing.T) {
	const rewrite = "echo %d > d/a; touch -t 202001010000 d/a"
	bothWays(t, "mkdir d;"+fmt.Sprintf(rewrite, 1), func(f *fixture) {
		f.roundTrip(fmt.Sprintf(rewrite, 2))
		f.sh(fmt.Sprintf(rewrite, 3)) // While no Bulkhead has looked.
		f.roundTrip("rm d/a")
	})
}

func TestFoldersThatAreSwappedAndWrittenTo(t *testing.T) {
	bothWays(t, "mkdir -p a/in b; echo a > a/in/f; echo b > b/f", func(f *fixture) {
		f.roundTrip("mv a t; mv b a; mv t b", "echo 2 > b/in/f", "rm -r a; mkdir a", "echo 3 > a/g",
			"mv b ../out; echo 4 > ../out/in/f", "mv ../out c", "echo 5 > c/in/f")
	})
}

func TestWritesThroughHardLinks(t *testing.T) {
	bothWays(t, "mkdir d e; echo 1 > d/a; echo 1 > d/b; echo 1 > d/c; ln d/a ../a", func(f *fixture) {
		before, turn := f.picture(), f.begin()
		f.equal(f.command(turn, "echo 2 >> ../a").Changes, "[{d/a modified}]")
		f.equal(f.command(turn, "ln d/b e/b; echo 2 >> e/b").Changes, "[{d/b modified} {e/b created}]")
		f.command(turn, "ln d/c ../c; echo 2 >> ../c; rm ../c")
		f.sh("echo user > user")
		f.end(turn)
		f.undo()
		f.sh("rm user")
		f.want(before)
	})
}

func TestAnEarlyAuditMissesNothing(t *testing.T) {
	const quietly = "ln d/%s ../link; echo 2 >> ../link; rm ../link"
	bothWays(t, "mkdir d; echo 1 > d/a; echo 1 > d/b; echo 1 > d/user", func(f *fixture) {
		for _, commands := range [][]string{{"a"}, {"a", "b"}} {
			turn, want := f.begin(), []Change{}
			for _, name := range commands {
				f.command(turn, fmt.Sprintf(quietly, name))
				f.Answering()
				f.tasks.Wait()
				want = append(want, Change{"d/" + name, Modified})
			}
			f.sh("echo 2 >> d/user")
			f.equal(f.end(turn).Changes, fmt.Sprint(want))
		}
	})
}

func TestAQuietWriteBetweenTurnsIsTheUsers(t *testing.T) {
	bothWays(t, "mkdir d; echo 1 > d/a", func(f *fixture) {
		f.turn("true")
		f.sh("ln d/a ../link; echo 2 >> ../link; rm ../link")
		f.equal(f.turn("echo 1 > d/b").Changes, "[{d/b created}]")
	})
}

func TestWritesThroughAMemoryMap(t *testing.T) {
	bothWays(t, "echo 1111 > closed; echo 1111 > open.db", func(f *fixture) {
		mapped := func(rel string) []byte {
			file, err := os.OpenFile(f.dir+"/"+rel, os.O_RDWR, 0)
			f.must(err)
			defer file.Close()
			data, err := unix.Mmap(int(file.Fd()), 0, 4, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
			f.must(err)
			return data
		}
		database := mapped("open.db")
		defer func() { f.must(unix.Munmap(database)) }()
		database[0] = 'u'
		before, turn := f.picture(), f.begin()
		f.equal(f.during(turn, func() {
			data := mapped("closed")
			data[0], database[1] = 'x', 'x'
			f.must(unix.Munmap(data))
		}).Changes, "[{closed modified} {open.db modified}]")
		f.end(turn)
		f.undo()
		f.want(before)
	})
}

func TestMoreChangesThanTheKernelQueues(t *testing.T) {
	bothWays(t, "mkdir d; echo 1 > d/last; : > x; : > y", func(f *fixture) {
		turn := f.begin()
		f.equal(f.during(turn, func() {
			for range 10_000 {
				f.must(os.Chmod(f.dir+"/x", 0o600))
				f.must(os.Chmod(f.dir+"/y", 0o600))
			}
			f.sh("echo 2 > d/last")
		}).Changes, "[{d/last modified} {x modified} {y modified}]")
		f.end(turn)
	})
}
