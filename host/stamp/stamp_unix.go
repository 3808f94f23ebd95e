//go:build unix

package stamp

import "golang.org/x/sys/unix"

// of takes the change time, which, unlike the modification time, a command cannot set.
func of(path string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	return stamp{st.Ino, st.Size, st.Ctim.Nano()}, err
}
