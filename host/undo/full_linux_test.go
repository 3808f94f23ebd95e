package undo

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// inOwnMounts reports whether the test is in a mount namespace of its own. If not,
// it runs the test again in one.
func inOwnMounts(t *testing.T) bool {
	const variable = "UNDO_TEST_MOUNTS"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || strings.Contains(string(out), "--- SKIP") {
		t.Skipf("there are no private mounts here: %v", err)
	} else if err != nil {
		t.Fatalf("%s", out)
	}
	return false
}

// leave fills the disk but for some pages, and returns what frees it again.
func (f *fixture) leave(pages int) (free func()) {
	var disk unix.Statfs_t
	f.must(unix.Statfs(f.base, &disk))
	size := max(int(disk.Bavail)-pages, 0) * int(disk.Bsize)
	f.must(os.WriteFile(f.base+"/ballast", make([]byte, size), 0o600))
	return func() { f.must(os.Remove(f.base + "/ballast")) }
}

func TestAFullDiskAtEveryStageLosesNothing(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	large := strings.Repeat("new content\n", 700)
	// Each job returns its first error, and must have left the workspace whole.
	for name, job := range map[string]func(f *fixture, pages int) error{
		"write": func(f *fixture, pages int) (err error) {
			turn := f.begin()
			defer f.end(turn)
			defer f.leave(pages)()
			for _, rel := range []string{"a", "l", "new"} {
				before := f.picture()[rel]
				_, failure := turn.Edit(f.background, []string{rel}, func() error { return f.root.Write(rel, []byte(large)) })
				if now := f.picture()[rel]; now != before && !strings.HasSuffix(now, large) {
					f.t.Fatalf("%s is torn", rel)
				}
				err = errors.Join(err, failure)
			}
			return err
		},
		"snapshot": func(f *fixture, pages int) error {
			turn, free := f.begin(), f.leave(pages)
			finish, err := turn.Command(f.background, CommandInfo{})
			if err == nil {
				f.sh("rm d/x; : > a; seq 1500 > new || true")
				_, err = finish()
			}
			_, endErr := turn.End()
			free()
			f.restart()
			return errors.Join(err, endErr)
		},
		"undo": func(f *fixture, pages int) error {
			f.turn("echo 2 > a; echo 2 > l; rm -r d; seq 2000 > new")
			after, free := f.picture(), f.leave(pages)
			_, err := f.Undo(f.background, Scope{})
			free()
			if f.restart(); err != nil {
				f.Warm()
				f.tasks.Wait()
				f.want(after)
			}
			return err
		},
	} {
		for pages := 0; ; pages++ {
			base := t.TempDir()
			if err := unix.Mount("none", base, "tmpfs", 0, "size=512k"); err != nil {
				t.Skip(err)
			}
			t.Cleanup(func() { _ = unix.Unmount(base, unix.MNT_DETACH) })
			f := openFixture(t, base, Options{})
			f.sh("mkdir d; seq 1200 > a; seq 1300 > l; ln l m; seq 1400 > d/x")
			original := f.picture()
			failure := job(f, pages)
			if failure != nil && !strings.Contains(failure.Error(), "no space left") {
				t.Fatalf("%s with %d pages free: %v", name, pages, failure)
			}
			t.Log(name, pages, failure)
			if result, err := f.Undo(t.Context(), Scope{}); !errors.Is(err, ErrNothingToUndo) {
				f.expect(result, err, nil)
			}
			f.want(original)
			if failure == nil {
				f.equal(pages > 3, "true")
				break
			}
		}
	}
}
