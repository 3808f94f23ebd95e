//go:build linux || darwin

package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/workspace"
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

// open spares the access time where it may, since changing that dirties the inode.
func (d dir) open(name string) (content, error) {
	var fd int
	open := func(more int) error {
		return retry(func() (err error) {
			fd, err = unix.Openat(d.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC|more, 0)
			return err
		})
	}
	err := open(noAccessTime)
	if errors.Is(err, unix.EPERM) { // It is somebody else's.
		err = open(0)
	}
	if errors.Is(err, unix.ELOOP) { // It has just become a link.
		return nil, fs.ErrNotExist
	}
	return descriptor(fd), err
}

// descriptor is an open file without the system calls and the clean-up that os.NewFile adds.
type descriptor int

func (fd descriptor) Close() error { return unix.Close(int(fd)) }

func (fd descriptor) attributes() workspace.Attributes {
	has, _ := workspace.AttributesOf(int(fd)) // Many file systems have none.
	return has
}

func (fd descriptor) ReadAt(p []byte, offset int64) (read int, err error) {
	for err == nil && read < len(p) {
		err = retry(func() error {
			n, err := unix.Pread(int(fd), p[read:], offset+int64(read))
			if read += max(n, 0); n == 0 && err == nil {
				return io.EOF
			}
			return err
		})
	}
	return read, err
}

func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
