package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fixture is a repository with one commit, whose user has set no identity.
type fixture struct {
	*testing.T
	Tree
	base string
}

// newFixture runs setup in the repository, and makes a worktree for its folder sub.
func newFixture(t *testing.T, setup, sub string) *fixture {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Parallel()
	f := &fixture{T: t, base: t.TempDir()}
	f.sh(f.base, "git init -qb main repo; cd repo; echo start > a; commit; "+setup)
	repository, err := Find(t.Context(), func(_ context.Context, dir string, args ...string) (string, error) {
		return f.run(dir, "git", args...)
	}, filepath.Join(f.base, "repo", sub))
	f.must(err)
	f.Tree = repository.At(filepath.Join(f.base, "일꾼"))
	f.must(f.Ensure(t.Context(), func(rel string) bool { return rel == "hidden" }))
	return f
}

func (f *fixture) run(dir, program string, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &complaints, []string{"HOME=" + f.base, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%v: %w: %s", args, err, &complaints)
	}
	return string(out), err
}

// sh runs a shell line, in which commit commits everything.
func (f *fixture) sh(dir, line string) string {
	f.Helper()
	out, err := f.run(dir, "sh", "-ec", "commit() { git add -A; git -c user.name=T -c user.email=t@example.com commit -qm x --allow-empty; }; "+line)
	f.must(err)
	return out
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) want(dir, line, want string) {
	f.Helper()
	if got := f.sh(dir, line); got != want {
		f.Errorf("%s printed %q, want %q", line, got, want)
	}
}

func (f *fixture) merge() error {
	if err := f.Commit(f.Context(), "work"); err != nil {
		return err
	}
	if err := f.CatchUp(f.Context()); err != nil {
		return err
	}
	return f.Land(f.Context())
}

func TestVerify(t *testing.T) {
	for name, c := range map[string]struct{ worker, person, want string }{
		"its own commit":               {worker: "commit"},
		"a commit in the parent":       {person: "commit"},
		"a commit in another worktree": {person: "git worktree add -q ../linked other; cd ../linked; commit"},
		"another branch moved":         {worker: "commit; git branch -f other", want: "other moved"},
		"the parent's branch moved":    {worker: "commit; git update-ref refs/heads/main HEAD", want: "main moved"},
		"another branch deleted":       {worker: "git branch -D other", want: "other moved"},
		"its branch left":              {worker: "git switch -q other", want: "no longer on"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "git branch other; git pack-refs --all", "")
			before, err := f.Branches(t.Context())
			f.must(err)
			f.sh(f.Dir, c.worker)
			f.sh(f.Workspace, c.person)
			if err := f.Verify(t.Context(), before); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAConflictLandsOnlyOnceResolved(t *testing.T) {
	for name, c := range map[string]struct{ resolve, want string }{
		"edited":                {"echo both > a", "both\n"},
		"its own side":          {"git checkout --ours a; git add a", "worker\n"},
		"markers left":          {"", ""},
		"markers staged":        {"git add a", ""},
		"markers committed":     {"commit", ""},
		"markers removed later": {"commit; echo both > a", "both\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "", "")
			f.sh(f.Dir, "echo worker > a")
			f.sh(f.Workspace, "echo parent > a; commit")
			var conflict *ConflictError
			if err := f.merge(); !errors.As(err, &conflict) {
				t.Fatalf("got %v, want a conflict", err)
			}
			f.sh(f.Dir, conflict.Command+" || true; "+c.resolve)
			if err := f.merge(); c.want != "" {
				f.must(err)
			} else if c.want = "parent\n"; !errors.As(err, &conflict) {
				t.Errorf("got %v, want a conflict", err)
			}
			f.want(f.Workspace, "cat a; git status --porcelain", c.want)
		})
	}
}

func TestMarkersWrittenOnPurposeAreMerged(t *testing.T) {
	f := newFixture(t, "", "")
	f.sh(f.Dir, "echo '>>>>>>> theirs' > example")
	f.sh(f.Workspace, "commit")
	f.must(f.merge())
}

func TestSuppliesAreThereAndAreNeverCommitted(t *testing.T) {
	f := newFixture(t, `mkdir -p node_modules/dep app/.venv/lib; echo .env > .gitignore; echo hidden >> .gitignore; touch app/main; commit
		echo dep > node_modules/dep/index.js; echo above > .env; cd app
		echo '*' > .venv/.gitignore; echo lib > .venv/lib/x.py; echo env > .env; touch hidden; echo key > .gitignore; touch key`, "app")
	f.want(f.Home(), "cat ../node_modules/dep/index.js .venv/lib/x.py .env", "dep\nlib\nenv\n")
	f.want(f.Home(), "git status --porcelain; ls -d hidden ../.env 2>/dev/null || true", "")
}

func TestRemoveKeepsIgnoredWork(t *testing.T) {
	for work, kept := range map[string]string{"mkdir build; touch build/x.log": "", "echo B=2 >> .env": ".env", "touch results.log": "results.log"} {
		t.Run(work, func(t *testing.T) {
			f := newFixture(t, `printf '.env\n*.log\nbuild/\n' > .gitignore; commit; echo A=1 > .env`, "")
			f.sh(f.Dir, work)
			err := f.Remove(t.Context())
			if _, gone := os.Stat(f.Dir); (gone == nil) != (kept != "") || !strings.Contains(fmt.Sprint(err), kept) {
				t.Errorf("got %v, and the folder: %v", err, gone)
			}
		})
	}
}

func TestWorkInASubmoduleKeepsTheWorktree(t *testing.T) {
	f := newFixture(t, "git init -q lib; (cd lib; echo library > lib.c; commit); git submodule -q add ./lib lib; commit", "")
	f.want(f.Dir, "cat lib/lib.c; echo new > lib/new.c; git status --porcelain", "library\n")
	f.must(f.merge())
	if err := f.Remove(t.Context()); !strings.HasSuffix(fmt.Sprint(err), "did not merge, lib/new.c") {
		t.Errorf("got %v", err)
	}
	f.sh(f.Dir, "rm lib/new.c")
	f.must(f.Remove(t.Context()))
	f.want(f.Workspace, "cat lib/lib.c", "library\n")
}
