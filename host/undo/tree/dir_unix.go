//go:build linux || darwin

package tree

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// dir is an open folder. Its files are reached through the descriptor, which is
// quick, and which a command cannot redirect by swapping in a link.
type dir struct {
	*os.File
	fd int
}

func openDir(root *os.Root, rel string) (dir, error) {
	f, err := root.OpenFile(rel, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return dir{}, err
	}
	return dir{f, int(f.Fd())}, nil
}

func (d dir) stat(name string) (meta, error) {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return meta{}, err
	}
	m := meta{
		kind: Special, mode: fs.FileMode(st.Mode) & fs.ModePerm, size: st.Size, owner: Owner(st.Uid+1)<<32 | Owner(st.Gid),
		inode: st.Ino, linked: st.Nlink > 1, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(),
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		m.kind = File
	case unix.S_IFDIR:
		m.kind = Folder
	case unix.S_IFLNK:
		m.kind = Link
	}
	for i, flag := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			m.mode |= flag
		}
	}
	return m, nil
}

func (d dir) open(name string) (*os.File, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Openat(d.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		return err
	})
	if errors.Is(err, unix.ELOOP) { // It has just become a link.
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
