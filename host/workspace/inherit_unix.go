//go:build linux || darwin

package workspace

import (
	"errors"
	"io/fs"
	"maps"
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
	want, err := attributes(f)
	if err != nil {
		return errors.Is(err, unix.ENOTSUP)
	}
	for name, value := range want {
		_ = unix.Fsetxattr(int(next.Fd()), name, []byte(value), 0) // Judged by the result.
	}
	got, err := attributes(next)
	return err == nil && maps.Equal(got, want)
}

func attributes(f *os.File) (map[string]string, error) {
	fd := int(f.Fd())
	names, err := sized(func(b []byte) (int, error) { return unix.Flistxattr(fd, b) })
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		if values[name], err = sized(func(b []byte) (int, error) { return unix.Fgetxattr(fd, name, b) }); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// sized calls read once for the size and once for the data.
func sized(read func([]byte) (int, error)) (string, error) {
	n, err := read(nil)
	if err != nil || n == 0 {
		return "", err
	}
	buf := make([]byte, n)
	if n, err = read(buf); err != nil {
		return "", err
	}
	return string(buf[:n]), nil
}
