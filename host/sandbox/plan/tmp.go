package plan

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Tmp is the folder that programs use when they ignore $TMPDIR.
const Tmp = "/tmp"

// SharedTemp reports whether dir is one of the system's temporary folders.
func SharedTemp(dir string) bool { return dir == Tmp || dir == "/var/tmp" || dir == "/private/tmp" }

// IsStub reports whether an entry of Plan.OwnTmp is only there to be mounted on. Such
// a one has no mode but the sticky bit.
func IsStub(info fs.FileInfo) bool {
	return info.Mode()&^fs.ModeDir == fs.ModeSticky
}

// RemoveStubs removes from dir the stubs that are stale.
func RemoveStubs(dir string, stale func(name string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !stale(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && IsStub(info) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // A folder that holds something stays.
		}
	}
}
