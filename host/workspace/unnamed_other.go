//go:build !linux

package workspace

import (
	"errors"
	"io/fs"
	"os"
)

func openUnnamed(*os.Root, string, fs.FileMode) (*os.File, bool) { return nil, false }

func giveName(*os.Root, *os.File, string) error { return errors.ErrUnsupported }
