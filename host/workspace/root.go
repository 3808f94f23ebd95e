// Package workspace changes files inside one folder and nowhere else. A change
// happens whole or not at all, and leaves the rest of the file's identity (mode,
// owner, extended attributes, links) as it was.
//
// Paths named rel are relative to the folder, with forward slashes.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/bulkhead/sdk/paths"
)

// ErrOutside is wrapped by the error for a path that leads out of the workspace.
var ErrOutside = errors.New("outside the workspace")

// Root is an open workspace. It is safe for concurrent use.
type Root struct {
	dir string
	os  *os.Root
}

// Open opens the workspace at dir.
func Open(dir string) (*Root, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the workspace: %w", err)
	}
	return &Root{dir: dir, os: root}, nil
}

// Dir is the workspace's absolute path, with symbolic links resolved.
func (r *Root) Dir() string { return r.dir }

// OS gives confined access for what Root has no method for, such as Lstat.
func (r *Root) OS() *os.Root { return r.os }

// Close releases the folder.
func (r *Root) Close() error { return r.os.Close() }

// Resolve returns where name, absolute or relative, really leads. The file need
// not exist. The error is written for the model.
func (r *Root) Resolve(name string) (rel string, err error) {
	if name == "" {
		return "", errors.New("the path is empty; name a file in the workspace")
	}
	abs, err := paths.Resolve(r.dir, name)
	if err != nil {
		return "", err
	}
	rel, ok := paths.Within(r.dir, abs)
	if !ok {
		return "", fmt.Errorf("%s leads %w; use a path below %s", name, ErrOutside, r.dir)
	}
	return rel, nil
}

// ResolveEntry is Resolve for a removal or a rename, which acts on a link itself
// and not on its target: the last part of name is not followed.
func (r *Root) ResolveEntry(name string) (rel string, err error) {
	dir, base := path.Split(strings.TrimRight(filepath.ToSlash(name), "/"))
	if base == "" || base == "." || base == ".." || strings.ContainsRune(base, 0) {
		return r.Resolve(name)
	}
	if dir, err = r.Resolve(dir + "."); err != nil {
		return r.Resolve(name) // The workspace's own name, or an error that quotes all of name.
	}
	return path.Join(dir, base), nil
}

// OpenFile opens a regular file for reading. It never blocks on a FIFO.
func (r *Root) OpenFile(rel string) (*os.File, error) {
	f, err := r.os.OpenFile(rel, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = requireRegular(rel, info)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// ReadFile returns the content of a regular file.
func (r *Root) ReadFile(rel string) ([]byte, error) {
	f, err := r.OpenFile(rel)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// With room for all of it, a large file is not copied as the buffer grows.
	var content bytes.Buffer
	if info, err := f.Stat(); err == nil {
		content.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = content.ReadFrom(f)
	return content.Bytes(), err
}

// Remove deletes a file, a link or an empty folder.
func (r *Root) Remove(rel string) error { return r.os.Remove(rel) }

// RemoveAll deletes rel and everything below it.
func (r *Root) RemoveAll(rel string) error { return r.os.RemoveAll(rel) }

// Rename moves a file, link or folder, and creates the folders above to. It
// replaces a file that is already there.
func (r *Root) Rename(from, to string) error {
	if _, err := r.os.Lstat(from); err != nil {
		return err
	}
	if err := r.os.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return r.os.Rename(from, to)
}

func requireRegular(rel string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file", rel)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe, socket or device; name a regular file", rel)
	}
	return nil
}
