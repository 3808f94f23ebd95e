//go:build !linux && !darwin

package toolbox

import "io/fs"

func changeStamp(fs.FileInfo) string { return "" }
