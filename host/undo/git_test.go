//go:build unix

package undo

import (
	"maps"
	"os/exec"
	"strings"
	"testing"
)

const repository = `git init -qb main; echo 1 > a; echo data > .gitignore; git add .; git commit -qm one
	echo 2 > a; git commit -qam two; git branch other HEAD~; echo staged > s; git add s; echo dirty >> s; mkdir data; echo db > data/x.db`

const gitState = "git fsck --no-dangling; git symbolic-ref HEAD; git for-each-ref; git ls-files -s; git status --porcelain; git stash list; cat a s data/x.db"

func newRepository(t *testing.T, setUp string) *fixture {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Parallel()
	return newFixture(t, setUp)
}

func TestGitStateGoesBack(t *testing.T) {
	for _, line := range []string{
		"git checkout -qf other",
		"git checkout -qb new; echo 3 > a; git commit -qam three",
		"git reset -q --hard HEAD~; git clean -qfdX",
		"git stash -q",
		"git branch -qD other; git gc -q --prune=now",
		"rm -rf .git",
		"rm -rf .git; git init -q",
		"echo junk > .git/HEAD; echo junk > .git/index; rm -rf .git/objects/??",
	} {
		t.Run(line, func(t *testing.T) {
			f := newRepository(t, repository)
			before := f.sh(gitState)
			f.turn(line)
			f.sh("touch a; git status || true") // An editor's refresh is no move.
			f.undo()
			f.equal(f.sh(gitState), before)
			f.redo()
			f.undo()
			f.equal(f.sh(gitState), before)
		})
	}
}

func TestATurnWithoutGitLeavesItAlone(t *testing.T) {
	f := newRepository(t, repository)
	f.equal(f.turn("echo 3 > a; touch .gitignore; git status").Changes, "[{a modified}]")
	before := f.picture()
	f.undo()
	before["a"] = strings.Replace(before["a"], "3", "2", 1)
	f.want(before)
}

func TestGitThatTheUserMovedStays(t *testing.T) {
	for name, test := range map[string]struct{ setUp, agent string }{
		"commit": {repository, "git checkout -qb new; git commit -qm agent"},
		"init":   {"", "git init -q"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, test.setUp)
			f.turn(test.agent)
			f.sh("echo u > u; git add u; git commit -qm user")
			before := f.picture()
			f.undo(".git")
			f.want(before)
		})
	}
}

func TestOtherWorktreesKeepTheirWork(t *testing.T) {
	f := newRepository(t, repository+"; git worktree add -qb bulkhead/w ../w")
	f.turn("git commit -qm agent; git -C ../w commit -qm meanwhile --allow-empty")
	f.sh("git -C ../w commit -qm later --allow-empty")
	f.undo()
	f.equal(f.sh("git log -1 --format=%s; git -C ../w log -2 --format=%s"), "two\nlater\nmeanwhile\n")
	f.roundTrip("rm -rf .git")
}

func TestRedoBringsBackAPrunedCommit(t *testing.T) {
	f := newRepository(t, repository)
	f.turn("git commit -qm agent")
	after := f.sh(gitState)
	f.undo()
	f.sh("git prune")
	f.redo()
	f.equal(f.sh(gitState), after)
}

func TestANestedRepositoryWithNoCommit(t *testing.T) {
	f := newRepository(t, "git init -q; git init -q sub; echo 1 > sub/a")
	f.turn("echo 2 > sub/a")
	second := f.picture()
	f.roundTrip("echo 3 > sub/a; git init -q sub/inner")
	f.undo()
	if !maps.Equal(f.picture(), second) {
		t.Error("one undo did not lead to the state after the first turn")
	}
}

func TestGitOutsideTheWorkspaceIsNamed(t *testing.T) {
	f := newRepository(t, "echo 1 > a; git init -q ..; git add a; git commit -qm one")
	f.equal(f.turn("echo 2 > a; git status").Lost, "[]")
	outer := strings.TrimSpace(f.sh("git rev-parse --absolute-git-dir"))
	f.equal(f.turn("git commit -qam two").Lost, "["+outer+"]")
	f.undo(outer)
}
