package protect

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// restorer works beneath one base folder.
type restorer struct {
	*snapshot
	root    *os.Root
	keepDir string
	changes []Change
}

func (s *snapshot) restore() []Change {
	r := &restorer{snapshot: s, keepDir: filepath.Join(s.keep, "put-back", time.Now().Format("20060102-150405.000"))}
	if s.layout.common == s.layout.dotGit() {
		// A file or link in its place would name a repository with other hooks.
		r.within(s.layout.common, func(name string) {
			if info, err := r.root.Lstat(name); err == nil && !info.IsDir() {
				r.compare(name, nil)
			}
		})
	}
	for _, path := range slices.Sorted(maps.Keys(s.watched)) {
		r.within(path, func(name string) { r.check(name, s.watched[path]) })
	}
	if len(r.changes) > 0 || s.users > 0 {
		_ = s.take() // A new repository now counts as an old one. On failure the older originals stay.
	}
	return r.changes
}

func (r *restorer) within(path string, do func(name string)) {
	var err error
	if r.root, err = os.OpenRoot(r.base(path)); err != nil {
		if os.Chmod(r.base(path), 0o700) != nil {
			return // The whole folder has gone.
		}
		if r.root, err = os.OpenRoot(r.base(path)); err != nil {
			return
		}
	}
	defer r.root.Close()
	if name, err := filepath.Rel(r.root.Name(), path); err == nil && r.enter(filepath.Dir(name)) {
		do(name)
	}
}

// enter reports whether a folder is still there. It undoes a mode that would
// keep us out of it.
func (r *restorer) enter(dir string) bool {
	if dir != "." && !r.enter(filepath.Dir(dir)) {
		return false
	}
	info, err := r.root.Lstat(dir)
	if err != nil {
		return false
	}
	if !info.IsDir() {
		r.compare(dir, nil)
		return false
	}
	if info.Mode().Perm()&0o700 != 0o700 {
		_ = r.root.Chmod(dir, info.Mode().Perm()|0o700) // What follows reports a failure.
	}
	return true
}

func (r *restorer) check(name string, was *node) {
	info, err := r.root.Lstat(name)
	switch {
	case name == ".git" && was == nil && err == nil && info.IsDir() && r.enter(name):
		r.admitRepository(name)
	case filepath.Base(name) == "config" && was != nil && sameButForTracking(was.content, r.read(name)):
	default:
		r.compare(name, was)
	}
}

// admitRepository lets git init and git clone through, but no hook and no
// setting that is not known to be harmless.
func (r *restorer) admitRepository(gitDir string) {
	for _, name := range controlFiles(gitDir) {
		var allowed *node
		if info, err := r.root.Lstat(name); err != nil {
			continue
		} else if filepath.Base(name) == "hooks" && info.IsDir() {
			allowed = &node{mode: info.Mode()}
		} else if filepath.Base(name) == "config" && info.Mode().IsRegular() {
			allowed = &node{mode: info.Mode(), content: harmlessSettings(r.read(name))}
		}
		r.compare(name, allowed)
	}
}

// read returns nil for anything but a small regular file.
func (r *restorer) read(name string) []byte {
	if info, err := r.root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largestInMemory {
		return nil
	}
	content, _ := r.root.ReadFile(name)
	return content
}

func (r *restorer) compare(name string, was *node) {
	info, err := r.root.Lstat(name)
	switch {
	case err != nil && was == nil, err == nil && was != nil && r.unchanged(name, info, was):
		return
	case err == nil && was != nil && info.IsDir() && was.mode.IsDir() && r.enter(name):
		names := slices.Collect(maps.Keys(was.children))
		entries, _ := fs.ReadDir(r.root.FS(), filepath.ToSlash(name))
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		slices.Sort(names)
		for _, child := range slices.Compact(names) {
			if !inert(filepath.Join(name, child)) {
				r.compare(filepath.Join(name, child), was.children[child])
			}
		}
		return
	}
	change := Change{Path: filepath.Join(r.root.Name(), name), Outcome: "it was put back"}
	if err == nil && r.setAside(name) {
		change.Outcome += "; the changed version is in " + filepath.Join(r.keepDir, name)
	}
	if err := errors.Join(r.root.RemoveAll(name), r.recreate(name, was)); err != nil {
		change.Outcome = "it could NOT be put back: " + err.Error()
	}
	r.changes = append(r.changes, change)
}

func (r *restorer) unchanged(name string, info fs.FileInfo, was *node) bool {
	switch {
	case info.Mode() != was.mode || info.IsDir():
		return false
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := r.root.Readlink(name)
		return err == nil && target == string(was.content)
	case was.copy != "":
		return was.copy == r.copyName(info)
	}
	return info.Size() == int64(len(was.content)) && bytes.Equal(r.read(name), was.content)
}

// setAside copies what is about to be displaced, since the change may have been
// the user's own. It reports whether there was anything to keep.
func (r *restorer) setAside(name string) (kept bool) {
	info, err := r.root.Lstat(name)
	if err != nil || !info.IsDir() {
		return err == nil && info.Mode().IsRegular() && copyOut(r.root.Open, name, filepath.Join(r.keepDir, name)) == nil
	}
	r.enter(name)
	entries, _ := fs.ReadDir(r.root.FS(), filepath.ToSlash(name))
	for _, entry := range entries {
		kept = r.setAside(filepath.Join(name, entry.Name())) || kept
	}
	return kept
}

func (r *restorer) recreate(name string, was *node) error {
	switch {
	case was == nil:
		return nil
	case was.mode&fs.ModeSymlink != 0:
		return r.root.Symlink(string(was.content), name)
	case was.mode.IsDir():
		err := r.root.Mkdir(name, was.mode.Perm()|0o700)
		for child, n := range was.children {
			err = errors.Join(err, r.recreate(filepath.Join(name, child), n))
		}
		return err
	}
	source, err := was.open()
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(was.mode.Perm()), target.Close())
}
