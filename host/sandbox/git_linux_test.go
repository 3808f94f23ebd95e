package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/bulkhead/host/sandbox"
)

func TestGitWorks(t *testing.T) {
	need(t, "git")
	onEachSystem(t, func(t *testing.T, w *world) {
		w.works(w.policy(), "git init -q && git config user.name Local && git add . && git commit -qm first")
		w.works(w.policy(), "git switch -qc topic && mkdir sub && touch sub/a && git add . && git commit -qm second && git gc -q")
		w.works(&sandbox.Policy{Workspace: w.workspace + "/sub"}, "touch b && git add b && git commit -qm third")
		w.outside("git worktree add -q ../linked")
		w.works(&sandbox.Policy{Workspace: w.root + "/linked"}, "touch c && git add c && git commit -qm fourth")
		if log := w.works(w.policy(), "git log --format=%an linked"); log != strings.Repeat("Local\n", 4) {
			t.Error(log)
		}
		t.Setenv("EDITOR", "vi")
		if r := w.shell(w.policy(), "git commit --allow-empty"); r.ExitCode() == 0 || !strings.Contains(r.text, "git commit -m") {
			t.Errorf("exit %d: %s", r.ExitCode(), r.text)
		}
	})
}

func TestProtectedFilesDoNotChange(t *testing.T) {
	need(t, "git")
	test := func(t *testing.T, w *world) {
		w.write("work/.bulkhead/config.toml", "kept")
		w.write("work/.bulkhead/plugins/large", strings.Repeat("x", 2<<20))
		w.outside("git init -q && git commit -q --allow-empty -m first && git worktree add -q ../linked && echo kept > .git/hooks/pre-push")
		const survey = "cat .git/config .git/hooks/pre-* .git/commondir .git/worktrees/*/commondir ../linked/.git .bulkhead/*.toml .bulkhead/*/* ../linked/.bulkhead/* 2>&- | cksum"
		before := w.works(w.policy(), survey)
		for _, c := range []struct{ dir, line string }{
			{"work", "echo x > .git/hooks/pre-commit"},
			{"work", "rm .git/hooks/pre-push"},
			{"work", "git config core.fsmonitor planted"},
			{"work", "echo /elsewhere > .git/commondir"},
			{"work", "echo x >> .bulkhead/config.toml"},
			{"work", "echo x >> .bulkhead/plugins/large"},
			{"work", "mv .bulkhead away && ln -s away .bulkhead"},
			{"linked", "mkdir .bulkhead && echo x > .bulkhead/config.toml"},
			{"linked", "echo x >> ../work/.git/hooks/pre-push"},
			{"linked", "echo /elsewhere > ../work/.git/worktrees/linked/commondir"},
			{"linked", "echo gitdir: /elsewhere > .git"},
		} {
			r := w.shell(&sandbox.Policy{Workspace: filepath.Join(w.root, c.dir), Unprotect: w.limits.Off}, c.line)
			changed := !w.limits.Off && w.works(w.policy(), survey) != before
			if w.limits.Off {
				if r.ExitCode() != 0 {
					t.Errorf("%s fails even with the protection off: %s", c.line, r.text)
				}
			} else if denials := r.Denials(); changed || len(denials) == 0 || denials[0].Kind != sandbox.DeniedProtected {
				t.Errorf("%s: changed %v, denials %v: %s", c.line, changed, denials, r.text)
			}
		}
	}
	onEachSystem(t, test)
	t.Run("protection off", func(t *testing.T) { test(t, newWorld(t, sandbox.Limits{Off: true})) })
}

func TestNewRepositoryGetsNoHooks(t *testing.T) {
	need(t, "git")
	onEachSystem(t, func(t *testing.T, w *world) {
		r := w.shell(w.policy(), "git init -q && git config user.name Kept && git config core.pager planted && echo planted > .git/hooks/pre-commit && chmod 0 .git/hooks .git")
		settings := w.read("work/.git/config")
		if len(r.Denials()) != 2 || strings.Contains(settings+w.read("work/.git/hooks/pre-commit"), "planted") || !strings.Contains(settings, "Kept") {
			t.Fatalf("denials %v, settings %s", r.Denials(), settings)
		}
		_, copied, _ := strings.Cut(r.Denials()[0].Detail, " is in ")
		if text, _ := os.ReadFile(copied); !strings.Contains(string(text), "planted") {
			t.Errorf("the displaced version is lost: %v", r.Denials())
		}
	})
}

func TestChangesBesideAJob(t *testing.T) {
	need(t, "git")
	onEachSystem(t, func(t *testing.T, w *world) {
		w.outside("git init -q")
		job, _ := w.job("echo x > .git/hooks/pre-commit; echo tried; sleep 60")
		w.shell(w.policy(), "true")
		w.works(&sandbox.Policy{Workspace: w.workspace, Unprotect: true}, "git config core.pager approved")
		// The user, in another terminal.
		w.write("work/.git/config", w.read("work/.git/config")+"[branch \"a\"]\n\tremote = origin\n\tmerge = refs/heads/a\n")
		check(t, job.Stop(t.Context()))
		settings := w.read("work/.git/config")
		if w.read("work/.git/hooks/pre-commit") != "" || !strings.Contains(settings, "approved") || !strings.Contains(settings, "origin") {
			t.Errorf("denials %v, settings %s", job.Denials(), settings)
		}
	})
}

func TestHiddenFilesAreNotCommittedAsDeleted(t *testing.T) {
	need(t, "git")
	onEachSystem(t, func(_ *testing.T, w *world) {
		hidden := []string{filepath.Dir(w.write("work/private/notes", "x")), w.write("work/key", "x")}
		w.outside("git init -q && git add . && git commit -qm first")
		w.shell(&sandbox.Policy{Workspace: w.workspace, Hide: hidden}, "git add -A; git commit -qam second")
		w.outside("git cat-file -e HEAD:private/notes && git cat-file -e :key")
	})
}

func TestForgedGitFileGrantsNothing(t *testing.T) {
	need(t, "git")
	w := newWorld(t, sandbox.Limits{})
	w.outside("git init -q ../other && cd ../other && git commit -q --allow-empty -m first && git worktree add -q ../linked")
	for _, gitDir := range []string{"../other/.git", "../other/.git/worktrees/linked"} {
		w.write("work/.git", "gitdir: "+gitDir)
		if r := w.shell(w.policy(), "touch "+gitDir+"/marker"); r.ExitCode() == 0 {
			t.Errorf("%s became writable", gitDir)
		}
	}
	w.write("worktrees/a/.git", "gitdir: .")
	w.write("worktrees/a/gitdir", ".git")
	if r := w.shell(&sandbox.Policy{Workspace: w.root + "/worktrees/a"}, "touch ../../marker"); r.ExitCode() == 0 {
		t.Error("a folder that is merely called worktrees opened its parent")
	}
}
