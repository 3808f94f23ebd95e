//go:build !linux

package protect

import (
	"fmt"
	"io/fs"
)

// identity is weaker than on Linux, the only system that relies on it.
func identity(info fs.FileInfo) string { return fmt.Sprint(info.Name(), info.Size(), info.ModTime()) }
