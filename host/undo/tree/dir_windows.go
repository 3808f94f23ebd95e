package tree

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"

	"example.com/bulkhead/host/workspace"
)

// dir is an open folder.
type dir struct {
	*os.File
	root *os.Root
	rel  string
}

func openDir(root *os.Root, rel string) (dir, error) {
	f, err := root.Open(rel)
	return dir{f, root, rel}, err
}

func (d dir) stat(name string) (meta, error) {
	info, err := d.root.Lstat(join(d.rel, name))
	if err != nil {
		return meta{}, err
	}
	written := info.ModTime().UnixNano()
	m := meta{kind: Special, mode: info.Mode().Perm(), size: info.Size(), mtime: written, ctime: written}
	switch {
	case info.Mode().IsRegular():
		m.kind = File
	case info.IsDir():
		m.kind = Folder
	case info.Mode()&fs.ModeSymlink != 0:
		m.kind = Link
	}
	return m, nil
}

func (d dir) open(name string) (content, error) {
	f, err := d.root.Open(join(d.rel, name))
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, fs.ErrPermission
	}
	return plainFile{f}, err
}

type plainFile struct{ *os.File }

func (plainFile) attributes() workspace.Attributes { return nil }
