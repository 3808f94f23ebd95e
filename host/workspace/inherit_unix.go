//go:build linux || darwin

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const nonBlocking = unix.O_NONBLOCK

func hardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// inherit gives next the owner, group and extended attributes of the file at
// rel, and reports whether next can now stand in for it.
func (r *Root) inherit(next *os.File, rel string, old fs.FileInfo) bool {
	stat := old.Sys().(*syscall.Stat_t)
	if next.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		return false
	}
	f, err := r.OpenFile(rel)
	if err != nil {
		return false
	}
	defer f.Close()
	want, err := AttributesOf(int(f.Fd()))
	if err != nil {
		return errors.Is(err, unix.ENOTSUP)
	}
	want.giveTo(next, true)
	got, err := AttributesOf(int(next.Fd()))
	return err == nil && got.Equal(want)
}

// giveTo sets those of the attributes that it may. Without override, a value that f has stays.
func (a Attributes) giveTo(f *os.File, override bool) {
	flags := unix.XATTR_CREATE
	if override {
		flags = 0
	}
	for name, value := range a {
		_ = unix.Fsetxattr(int(f.Fd()), name, value, flags)
	}
}

// AttributesOf reads those of an open file.
func AttributesOf(fd int) (Attributes, error) {
	names, err := sized(func(b []byte) (int, error) { return unix.Flistxattr(fd, b) })
	if err != nil || len(names) == 0 {
		return nil, err
	}
	values := Attributes{}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		if values[name], err = sized(func(b []byte) (int, error) { return unix.Fgetxattr(fd, name, b) }); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// sized calls read once for the size and once for the data.
func sized(read func([]byte) (int, error)) ([]byte, error) {
	n, err := read(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	if n, err = read(buf); err != nil {
		return nil, err
	}
	return buf[:n], nil
}
