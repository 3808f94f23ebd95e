// Package paths answers where a path really leads, the same way for the host
// and for plugins.
package paths

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is Linux's own limit on links in one path.
const maxLinks = 40

// Resolve makes name absolute, from dir, and follows every symbolic link in it.
// Unlike [filepath.EvalSymlinks] it accepts a file that does not exist yet, and
// a link to one. dir must itself be absolute and resolved.
func Resolve(dir, name string) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", fmt.Errorf("the path %q holds a NUL character", name)
	}
	links := 0
	return follow(dir, filepath.FromSlash(name), &links)
}

func follow(dir, name string, links *int) (string, error) {
	if filepath.IsAbs(name) {
		volume := filepath.VolumeName(name)
		dir, name = volume+string(filepath.Separator), name[len(volume):]
	}
	for part := range strings.SplitSeq(name, string(filepath.Separator)) {
		next := filepath.Join(dir, part)
		target, err := os.Readlink(next)
		if err != nil {
			dir = next
			continue
		}
		if *links++; *links > maxLinks {
			return "", fmt.Errorf("%s is a loop of symbolic links", next)
		}
		if dir, err = follow(dir, target, links); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// Within reports whether abs is dir or lies below it, and returns it relative
// to dir, with forward slashes. It looks at the text alone.
func Within(dir, abs string) (string, bool) {
	rel, err := filepath.Rel(dir, abs)
	if err != nil || rel == ".." || strings.HasPrefix(rel, ".."+string(filepath.Separator)) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}
