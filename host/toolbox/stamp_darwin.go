package toolbox

import (
	"fmt"
	"io/fs"
	"syscall"
)

// changeStamp is what a program cannot set back after rewriting a file.
func changeStamp(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(" ", stat.Ino, stat.Ctimespec.Nano())
}
