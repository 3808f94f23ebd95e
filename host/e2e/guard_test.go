package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

const unasked = "needs the user's approval"

// confined skips a test of what is not asked, where every command is.
func (e *ended) confined() *ended {
	if strings.Contains(e.stderr, "There is no sandbox here") {
		e.t.Skip("this system has no sandbox")
	}
	return e
}

func TestAnAllowedWordDoesNotApproveTheLine(t *testing.T) {
	w := newWorld(t, files{"sub/here": ""}, calls(
		bash("ls && touch marker"), bash("ls $(touch marker)"), bash("echo x > marker"), bash("ls; touch marker\nls '"),
		bash("cd sub && ls 2>/dev/null"),
	))
	w.configure("approval = 'strict'\nallow = ['Bash(ls *)', 'Bash(echo *)']")
	w.run("x").ok().confined()
	w.wantResults(unasked, unasked, unasked, unasked, "here")
	lacks(t, w.results()[4], unasked)
	if w.exists("marker") {
		t.Error("a command ran unasked")
	}
}

func TestDenyRulesBeatAllowRulesAndYes(t *testing.T) {
	w := newWorld(t, nil, calls(
		bash("env A=1 sh -c '/usr/bin/touch other'"),
		call("Bash", args{"command": "touch other", "background": true}),
		call("Write", args{"file_path": "sub/marker", "content": "x"}),
		bash("echo x > marker"), bash("$(echo touch) other"),
	))
	w.configure("allow = ['Bash', 'Write']\ndeny = ['Bash(touch)', 'Edit(marker)', 'mkdir']")
	w.run("--yes", "x").exits(0, `"mkdir" names no tool`)
	w.wantResults("the rule Bash(touch)", "the rule Bash(touch)", "the rule Edit(marker)", "the rule Edit(marker)", unasked)
	if w.exists("marker") || w.exists("other") || w.exists("sub/marker") {
		t.Error("a denied action went ahead")
	}
}

func TestYesDoesNotOverrideTheGuard(t *testing.T) {
	// Were the guard to fail, the first would not be reached, and the second has no repository.
	w := newWorld(t, nil, calls(bash("false && git push --force"), bash("git config core.hooksPath x")))
	w.configure("allow = ['Bash']")
	w.run("--yes", "x").ok()
	w.wantResults("forced push", unasked)
}

func TestApprovalLevels(t *testing.T) {
	for flags, want := range map[string]string{
		"--approval auto":         "written made",
		"--approval confirm":      "written made old",
		"--approval strict":       "old",
		"--approval strict --yes": "written made",
	} {
		t.Run(flags, func(t *testing.T) {
			w := newWorld(t, files{"old": ""}, calls(call("Write", args{"file_path": "written", "content": "x"}), bash("touch made"), bash("rm old")))
			w.run(append(strings.Fields(flags), "x")...).ok().confined()
			for _, name := range []string{"written", "made", "old"} {
				if w.exists(name) != strings.Contains(want, name) {
					t.Errorf("%s exists: %v; want only: %s", name, w.exists(name), want)
				}
			}
		})
	}
}

func TestAnEnormousCommandGetsAClearAnswer(t *testing.T) {
	if runtime.GOOS != "linux" || os.Getpagesize() != 4096 {
		t.Skip("this system takes longer arguments")
	}
	w := newWorld(t, nil, bash(strings.Repeat("(", 250<<10)))
	w.run("--ctx", "1000000", "x").ok().confined()
	w.wantResults("250 KB is too long")
}

func TestStrictAsksBeforeAWorktree(t *testing.T) {
	w := newWorld(t, nil, inWorktree("make one"))
	w.gitInit()
	w.run("--approval", "strict", "x").ok()
	w.wantResults("a worktree for a worker needs the user's approval")
	if branches := w.sh("git branch"); branches != "* main\n" {
		t.Errorf("the branches are %q", branches)
	}
}

func TestAnAllowRuleSparesTheQuestion(t *testing.T) {
	w := newWorld(t, files{"log": ""}, calls(
		call("Write", args{"file_path": "docs/a", "content": "x"}), call("Write", args{"file_path": "b", "content": "x"}),
		call("Append", args{"file_path": "log", "content": "x"}),
	))
	w.configure("approval = 'strict'\nallow = ['Write(docs/)', 'Append(log)']")
	w.run("x").ok().confined()
	if !w.exists("docs/a") || w.exists("b") || w.read("log") == "" {
		t.Errorf("got %q", w.results())
	}
}

func TestAPersonSeesTheWholeCommand(t *testing.T) {
	hiding := "TOKEN=\"a`touch marker`\" true"
	w := newWorld(t, nil, bash(hiding), bash("echo x >> log"), bash("echo x >> log"), bash("touch marker"))
	got := w.converse([]string{"go", "use make", "always", "no"}, "--approval", "strict").ok()
	contains(t, got.stdout+got.stderr, hiding)
	w.wantResults("use make", "", "", "said no")
	w.wantFile("log", "x\nx\n")
	if w.exists("marker") {
		t.Error("a refused command ran")
	}
}

func TestAuditListsEffectsAndDecisions(t *testing.T) {
	w := newWorld(t, nil, calls(call("Write", args{"file_path": "a.txt", "content": "x"}), bash("touch \x1b[2Jmarker")))
	w.configure("deny = ['Bash(touch)']")
	w.run("x").ok()

	denied := w.bulkhead("audit", "--json", "--decision", "denied", "--since", "1d").ok().jsonLines()
	if len(denied) != 1 || denied[0]["effect"] != "run" || denied[0]["plugin"] != "bash" || denied[0]["workspace"] != w.dir || denied[0]["turn"] != 1.0 {
		t.Errorf("denied: %v", denied)
	}
	contains(t, fmt.Sprint(w.bulkhead("audit", "--json", "--effect", "write").ok().jsonLines()), "target:a.txt")
	table := w.bulkhead("audit").ok().stdout
	contains(t, table, "a.txt", "the rule Bash(touch)")
	lacks(t, table, "\x1b")
	w.bulkhead("audit", "--since", "soon").exits(2, "2h or 7d")
}
