//go:build linux || darwin

package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// open makes the workspace the current folder, with "old" in the file a.
func open(t *testing.T) *Root {
	dir := t.TempDir() + "/work"
	must(t, os.Mkdir(dir, 0o755), os.WriteFile(dir+"/a", []byte("old"), 0o644))
	t.Chdir(dir)
	root, err := Open(".")
	must(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

func want(t *testing.T, name, content string, mode fs.FileMode) {
	t.Helper()
	got, err := os.ReadFile(name)
	info, statErr := os.Stat(name)
	must(t, err, statErr)
	if string(got) != content || info.Mode() != mode {
		t.Errorf("%s is %v %q, want %v %q", name, info.Mode(), got, mode, content)
	}
	entries, _ := os.ReadDir(".")
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") {
			t.Errorf("%s was left behind", e.Name())
		}
	}
}

func TestWriteKeepsModeAndLinks(t *testing.T) {
	root := open(t)
	must(t, os.Chmod("a", 0o751), os.Symlink(root.Dir()+"/a", "soft"), root.Write("soft", []byte("new")))
	want(t, "a", "new", 0o751)
	must(t, os.Link("a", "hard"))
	for _, content := range []string{"much longer", "s", ""} {
		must(t, root.Write("hard", []byte(content)))
		want(t, "soft", content, 0o751)
	}
}

func TestWriteKeepsTheOwner(t *testing.T) {
	root := open(t)
	if err := os.Chown("a", 1234, 5678); err != nil {
		t.Skipf("files cannot be given away here: %v", err)
	}
	must(t, root.Write("a", []byte("new")))
	info, err := os.Stat("a")
	must(t, err)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}

func TestWriteKeepsExtendedAttributes(t *testing.T) {
	root := open(t)
	if err := unix.Setxattr("a", "user.tag", []byte("red"), 0); err != nil {
		t.Skipf("there are no extended attributes here: %v", err)
	}
	must(t, root.Write("a", []byte("new")))
	if got, err := sized(func(b []byte) (int, error) { return unix.Getxattr("a", "user.tag", b) }); string(got) != "red" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNewFilesFollowTheUmask(t *testing.T) {
	root, name := open(t), "new/deep/"+strings.Repeat("n", 255)
	defer unix.Umask(unix.Umask(0o027))
	must(t, root.Write(name, []byte("1")), root.Write(name, []byte("2")))
	want(t, name, "2", 0o640)
}

func TestRefusals(t *testing.T) {
	root := open(t)
	must(t, unix.Mkfifo("pipe", 0o644), os.Chmod("a", 0o444), os.Symlink("..", "out"), os.Symlink("loop", "loop"), os.Mkdir("d", 0o755))
	for name, reason := range map[string]string{
		"pipe": "pipe, socket or device", "d": "is a folder", "a": "read-only", "a/b": "not a directory", "": "empty",
		"out/x": "outside the workspace", "../x": "outside the workspace", "loop": "loop", "x\x00": "NUL",
	} {
		if err := root.Write(name, []byte("new")); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("writing %q: got %v, want %q", name, err, reason)
		}
	}
	if _, err := root.ReadFile("pipe"); err == nil {
		t.Error("a pipe was read")
	}
	want(t, "a", "old", 0o444)
}

func TestResolveEntryStopsAtALink(t *testing.T) {
	root := open(t)
	must(t, os.Symlink("..", "out"), os.Mkdir("d", 0o755), os.Symlink("d", "in"))
	for name, want := range map[string]string{"out": "out", "in/x": "d/x", root.Dir() + "/in/": "in", root.Dir(): ".", "out/x": "", "..": "", "/": ""} {
		if got, err := root.ResolveEntry(name); got != want || (want == "") != errors.Is(err, ErrOutside) {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestAFailedRestoreChangesNothing(t *testing.T) {
	root := open(t)
	must(t, os.Chmod("a", 0o644))
	if err := root.Replace("a", Version{Content: io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrClosedPipe))}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	want(t, "a", "old", 0o644)
}
