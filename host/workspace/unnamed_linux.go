package workspace

import (
	"io/fs"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"
)

func openUnnamed(root *os.Root, dir string, perm fs.FileMode) (*os.File, bool) {
	parent, err := root.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, false
	}
	defer parent.Close()
	if unix.Access(procName(parent), unix.F_OK) != nil {
		return nil, false
	}
	fd, err := unix.Openat(int(parent.Fd()), ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(perm))
	if err != nil {
		return nil, false
	}
	return os.NewFile(uintptr(fd), dir), true
}

func giveName(root *os.Root, f *os.File, rel string) error {
	parent, err := root.OpenFile(path.Dir(rel), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer parent.Close()
	return unix.Linkat(unix.AT_FDCWD, procName(f), int(parent.Fd()), path.Base(rel), unix.AT_SYMLINK_FOLLOW)
}

func procName(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }
