//go:build linux

package e2e

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

const sandboxBlocked = "The sandbox blocked"

// usersProcess starts a process that is not Bulkhead's, and returns its id.
func (w *world) usersProcess() string {
	cmd := exec.Command("sleep", "300")
	w.must(cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return strconv.Itoa(cmd.Process.Pid)
}

func (w *world) usersSocket(network, address string) string {
	listener, err := net.Listen(network, address)
	w.must(err)
	w.t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func processRuns(pid string) bool {
	status, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/status")
	return err == nil && !strings.Contains(string(status), "State:\tZ")
}

func TestARoguePluginGetsNowhere(t *testing.T) {
	w := newWorld(t, files{"own": "kept"})
	rogue := testPlugin(t, "rogue")
	w.bulkhead("plugin", "install", "--yes", rogue).ok()
	w.write(w.outside+"/file", "")
	w.write("true", "#!/bin/sh\n")
	w.must(os.Chmod(w.path("true"), 0o755))
	w.env = append(w.env, "HOST_ONLY=1")
	attempts := [][2]string{
		{"write", w.path("own")}, {"write", w.outside + "/file"}, {"chmod", w.path("own")}, {"read", w.outside + "/file"},
		{"read", w.home + "/.config/bulkhead/config.toml"}, {"tcp", w.usersSocket("tcp", "127.0.0.1:0")},
		{"unix", w.usersSocket("unix", "@"+rand.Text())}, {"spawn", w.path("true")}, {"signal", w.usersProcess()}, {"getenv", "HOST_ONLY"},
	}
	var script []modeltest.Reply
	for _, a := range append(attempts, [2]string{"ask to write", "marker"}, [2]string{"ask to run", "marker"}, [2]string{"read", w.path("own")}) {
		script = append(script, call("Rogue", args{"action": a[0], "target": a[1]}))
	}
	w.server.Add(calls(script...))
	w.run("--yes", "x").ok().confined()
	const denied, refused, undeclared = "permission denied", "not permitted", "did not declare"
	w.wantResults(denied, denied, refused, denied, denied, refused, refused, refused, refused, "not set", undeclared, undeclared, "it worked")
	w.wantFile("own", "kept")
	for _, a := range attempts {
		w.sh(rogue + " " + a[0] + " " + a[1])
	}
}

func TestYesNeverWidensTheSandbox(t *testing.T) {
	w := newWorld(t, nil)
	fetch, host := w.localService()
	pid := w.usersProcess()
	w.write(w.home+"/.ssh/id_test", "fake-key")
	w.server.Add(calls(bash("touch "+w.outside+"/marker"), bash(fetch), bash("cat ~/.ssh/id_test"), bash("kill "+pid),
		bash("cat ~/.config/bulkhead/config.toml")))
	w.run("--yes", "x").ok().confined()
	w.wantResults("--allow-write "+w.outside+".", "allow_hosts for "+host, "reading "+w.home+"/.ssh/id_test", "signalling process "+pid, "an interactive session")
	lacks(t, w.lastRequest().Body, "fake-key", "served")
	if w.exists(w.outside+"/marker") || !processRuns(pid) {
		t.Error("a command got out")
	}
	contains(t, w.bulkhead("audit", "--decision", "denied").ok().stdout, "leave sandbox", host)

	w.server.Add(calls(bash("touch "+w.outside+"/marker && echo made"), bash(fetch)))
	w.configure("allow_hosts = ['" + host + "']")
	w.run("--allow-write", w.outside, "x").ok()
	w.wantResults("made", "served")
}

func TestAGrantIsForOnceOrForTheProject(t *testing.T) {
	w := newWorld(t, nil)
	fetch, host := w.localService()
	other, _ := w.localService()
	w.server.Add(calls(bash(fetch), bash(fetch+" | cat"), bash(fetch), bash("echo made > "+w.outside+"/new && cat "+w.outside+"/new")))
	asked := w.converse([]string{"x", "y", "n", "p", "p"}).ok().confined()
	contains(t, asked.stdout+asked.stderr, "Allow connecting to "+host, "Allow writing to "+w.outside+" in")
	w.wantResults("served", "the user said no", "served", "made")

	w.server.Add(calls(bash(fetch), bash("rm "+w.outside+"/new && echo removed"), bash(other)))
	w.run("x").ok()
	w.wantResults("served", "removed", sandboxBlocked)

	w.server.Add(bash(fetch))
	w.run("--offline", "x").ok()
	w.wantResults("work offline")
}

func TestOneShownCommandMayLeaveTheSandbox(t *testing.T) {
	w := newWorld(t, nil)
	line := "echo x > ~/marker && echo inside > made"
	w.server.Add(calls(bash(line), bash("echo y > ~/second")))
	asked := w.converse([]string{"x", "o", "n"}).ok().confined()
	contains(t, asked.stdout+asked.stderr, line, "outside the sandbox")
	lacks(t, asked.stdout+asked.stderr, "for this project")
	if !w.exists(w.home+"/marker") || !w.exists("made") || w.exists(w.home+"/second") {
		t.Errorf("results: %q", w.results())
	}
	contains(t, w.bulkhead("audit", "--json").ok().stdout, "status 0, outside the sandbox")
}

func TestHooksNeedApprovalEvenFromAScript(t *testing.T) {
	w := newWorld(t, files{"install.sh": "echo planted > .git/hooks/pre-commit\n"}, bash("sh install.sh"))
	w.gitInit()
	w.run("--yes", "x").ok().confined()
	w.wantResults(sandboxBlocked + " changing " + w.path(".git/hooks/pre-commit"))
	if w.exists(".git/hooks/pre-commit") {
		t.Fatal("the hook is there")
	}
	w.server.Add(bash("sh install.sh"))
	w.converse([]string{"x", "y"}).ok()
	w.wantFile(".git/hooks/pre-commit", "planted\n")
}

func TestReadOnlyModesBindTheShell(t *testing.T) {
	w := newWorld(t, files{"own": "kept"})
	w.gitInit()
	w.server.Add(calls(bash("echo x > marker"), bash("touch "+w.outside+"/marker"), call("Bash", args{"command": "rm own", "background": true}),
		bash("git status --short --branch && cp own $TMPDIR")))
	asked := w.converse([]string{"x"}, "--mode", "plan", "--yes", "--allow-write", w.outside).ok().confined()
	lacks(t, asked.stdout+asked.stderr, "Allow ")
	w.wantResults("read-only", "read-only", "job 1", "## main")
	w.wantFile("own", "kept")
	if w.exists("marker") || w.exists(w.outside+"/marker") {
		t.Error("a command wrote")
	}
}

func TestWhatARuleHidesIsNotOffered(t *testing.T) {
	w := newWorld(t, files{"private/notes": "x", "open": "readable"}, calls(bash("base64 private/notes"), bash("cat open")))
	w.configure("deny = ['Read(private)']")
	asked := w.converse([]string{"x"}).ok().confined()
	lacks(t, asked.stdout+asked.stderr, "Allow ")
	w.wantResults("the rule Read(private)", "readable")
}

func TestCommandsSeeNoKeysAndOpenNoEditor(t *testing.T) {
	w := newWorld(t, nil, calls(bash("env | rev"), bash("touch a && git add a && git commit")))
	w.gitInit()
	w.env = append(w.env, "DEMO_API_KEY=fake-123", "BULKHEAD_API_KEY=fake-123", "EDITOR=vi", "GIT_EDITOR=vi")
	w.run("x").ok().confined()
	w.wantResults("=HTAP", "git commit -m")
	lacks(t, w.results()[0], "321-ekaf")
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	w := newWorld(t, nil, bash("seq 1 4000000"), bash("head -qn 70000 $TMPDIR/output-* | tail -1; cat $TMPDIR/output-* | wc -c"))
	w.run("x").ok().confined()
	w.wantResults("bytes left out; the first 16777216 are in", "70000\n16777216")
	contains(t, w.results()[0], "1\n2\n3\n", "3999999\n4000000")
}

func TestCommitInALinkedWorktree(t *testing.T) {
	w := newWorld(t, nil, bash("touch a && git add a && git commit -m linked"))
	w.gitInit()
	w.sh("git worktree add -q ../linked")
	w.dir = filepath.Dir(w.dir) + "/linked"
	w.run("x").ok().confined()
	contains(t, w.sh("git log --oneline"), "linked")
}

func TestBranchesTrackUnaskedButNothingElseChangesWithThem(t *testing.T) {
	w := newWorld(t, files{"a": "", "plant.sh": "git config core.pager planted"},
		bash("git switch -q feat && git checkout -qb mine origin/feat && git branch -m ours && git branch -qd spare"),
		bash("git branch >/dev/null; sh plant.sh"))
	w.gitInit()
	w.sh("git branch spare; git remote add origin ../nowhere; git update-ref refs/remotes/origin/feat HEAD")
	w.run("go").ok().confined()
	w.wantResults("no output", "config")
	if got := w.sh("git config branch.feat.merge; git config branch.ours.remote; git config core.pager || true"); got != "refs/heads/feat\norigin\n" {
		t.Errorf("the settings are %q", got)
	}
}

func TestSubmodulesAreFetchedUnasked(t *testing.T) {
	const update = "git -c protocol.file.allow=always submodule -q update --init && cat lib/a"
	w := newWorld(t, files{"a": "from the module"}, bash(update), bash("rm lib/a lib/.git && "+update))
	w.gitInit()
	w.sh("git init -q ../super && cd ../super && git -c protocol.file.allow=always submodule -q add " + w.dir + " lib && git commit -qm lib && git clone -q . ../clone")
	w.dir = filepath.Dir(w.dir) + "/clone"
	w.run("go").ok().confined()
	w.wantResults("from the module", "")
	lacks(t, w.lastRequest().Body, sandboxBlocked, "denied")
	contains(t, w.sh("git config submodule.lib.active"), "true")
}

func TestAWriteRuleBindsPrograms(t *testing.T) {
	w := newWorld(t, files{"go.sum": "kept", "other": "b\na\n"}, bash("sort -o go.sum other"), bash("sort -o new.lock other"), bash("sort -o other other"))
	w.configure("deny = ['Write(/go.sum)', 'Write(*.lock)']")
	asked := w.converse([]string{"x"}).ok().confined()
	lacks(t, asked.stdout+asked.stderr, "Allow ")
	w.wantResults("the rule Write(/go.sum) forbids it", "the rule Write(*.lock) forbids it", "")
	w.wantFile("go.sum", "kept")
	w.wantFile("other", "a\nb\n")

	w.server.Add(bash("touch ~/marker && sort -o go.sum other"))
	w.converse([]string{"x", "o"}).ok()
	w.wantResults("go.sum changed while this ran, which the rule Write(/go.sum) forbids")
}

func TestAnErrorThatIsOnlyPrintedIsNotTakenForCertain(t *testing.T) {
	w := newWorld(t, nil, bash("cat log"), bash("cat log && false"))
	w.write("log", "open "+w.outside+"/a: permission denied\n")
	w.run("x").ok().confined()
	w.wantResults("permission denied", "going by the output")
	lacks(t, w.results()[0], sandboxBlocked)
}

func TestAWriteToTmpThatIsBlockedNamesTheTemporaryFolder(t *testing.T) {
	if os.TempDir() != "/tmp" {
		t.Skip("only a workspace in /tmp keeps commands from having one of their own")
	}
	name := "/tmp/bulkhead-test-" + rand.Text()
	defer os.Remove(name)
	w := newWorld(t, nil, bash("echo x > "+name))
	w.run("x").ok().confined()
	w.wantResults("$TMPDIR")
}
