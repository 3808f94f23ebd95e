package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove deletes a folder that commands have worked in.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	Unlock(dir)
	return os.RemoveAll(dir)
}

// Unlock gives the owner back the folders that a command or a toolchain closed.
func Unlock(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // The next use reports.
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}
