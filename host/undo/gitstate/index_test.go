package gitstate

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

func TestStagedIgnoresOnlyARefresh(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	for _, setUp := range []string{
		"git init; git add a dir",
		"git init; git add a dir; git add -N later",
		"git init; git add a dir; git update-index --index-version 4",
		"git init --object-format=sha256; git add a dir",
	} {
		dir := t.TempDir()
		index := func(line string) []byte {
			cmd := exec.Command("sh", "-ec", "exec 3>&1 >&2;"+line+"; cat .git/index >&3")
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
			out, err := cmd.Output()
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			return out
		}
		first := index("mkdir dir; echo 1 | tee a dir/long-name dir/longer later;" + setUp)
		if refreshed := index("touch -t 202001010000 a; git status; git write-tree"); bytes.Equal(first, refreshed) || Staged(first) != Staged(refreshed) {
			t.Errorf("%s: a refresh counts as a change", setUp)
		}
		if Staged(first) == Staged(index("git update-index --chmod=+x dir/longer")) {
			t.Errorf("%s: a staged change goes unnoticed", setUp)
		}
	}
}

func FuzzStaged(f *testing.F) {
	for _, version := range []byte{2, 4} {
		f.Add(append([]byte{'D', 'I', 'R', 'C', 0, 0, 0, version, 0, 0, 0, 1}, make([]byte, 84)...))
	}
	f.Fuzz(func(t *testing.T, index []byte) {
		if Staged(index) == Staged(append(bytes.Clone(index), 1)) {
			t.Error("a damaged index counts as the same")
		}
	})
}
