package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/bulkhead/host/sandbox"
)

func TestANamelessFileCanBeMadeInTmp(t *testing.T) {
	onEachSystem(t, func(_ *testing.T, w *world) {
		w.works(w.policy(), misbehave+" tmpfile /tmp")
	})
}

func TestCommandsCanHaveATmpOfTheirOwn(t *testing.T) {
	users, err := os.MkdirTemp("/tmp", "users")
	check(t, err)
	defer os.RemoveAll(users)
	check(t, os.WriteFile(users+"/file", []byte("kept"), 0o600))
	check(t, syscall.Mkfifo(users+"/pipe", 0o600))
	pipe, err := os.OpenFile(users+"/pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check(t, err)
	defer pipe.Close()

	// A workspace in /tmp would rule it out.
	t.Setenv("TMPDIR", "/var/tmp")
	w := newWorld(t, sandbox.Limits{})
	t.Setenv("TMPDIR", "/tmp")
	policy, mine := w.policy(), users+"-mine"
	policy.OwnTmp = true
	if mounts := w.works(policy, "grep /tmp /proc/self/mounts || true"); !strings.Contains(mounts, "overlay /tmp ") {
		t.Skip("this system allows no namespaces or no overlay, or /tmp is crowded")
	}
	w.works(policy, "mkdir "+mine+" && echo x > "+mine+"/a && chmod +x "+mine+"/a && echo y > $TMPDIR/b && cp -r "+users+"/file .")
	if got := w.works(policy, "cat "+mine+"/a $TMPDIR/b file; exec 3<>"+users+"/pipe; echo sent >&3"); got != "x\ny\nkept" {
		t.Errorf("a later command read %q", got)
	}
	w.works(policy, "touch "+mine+"/plain; ! "+mine+"/plain")
	if n, _ := pipe.Read(make([]byte, 9)); n > 0 {
		t.Error("a command wrote to the user's pipe")
	}
	for _, line := range []string{"echo x > " + users + "/file", "rm -r " + users, "mv " + users + " /tmp/moved", "touch " + users + "/new", "chmod 777 " + users} {
		if r := w.shell(policy, line); r.ExitCode() == 0 || len(r.Denials()) == 0 && !strings.HasPrefix(line, "mv") {
			t.Errorf("%s: exit %d, denials %v: %s", line, r.ExitCode(), r.Denials(), r.text)
		}
	}
	if kept, _ := os.ReadFile(users + "/file"); string(kept) != "kept" {
		t.Errorf("the user's file holds %q", kept)
	}
	check(t, os.RemoveAll(users))
	w.works(policy, "test ! -e "+users)

	own, used := w.table.OwnTmp()
	defer os.RemoveAll(own)
	check(t, w.table.Close())
	left, _ := filepath.Glob(own + "/*")
	if _, err := os.Stat(mine); err == nil || !used || len(left) != 1 || filepath.Base(left[0]) != filepath.Base(mine) {
		t.Errorf("used: %v; left behind: %q", used, left)
	}
}
