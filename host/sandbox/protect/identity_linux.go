package protect

import (
	"fmt"
	"io/fs"
	"syscall"
)

// identity differs after any change. Unlike the time of modification, that of
// the last change of status cannot be set.
func identity(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Ctim)
}
