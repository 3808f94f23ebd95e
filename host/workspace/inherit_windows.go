package workspace

import (
	"io/fs"
	"os"
)

const nonBlocking = 0

func hardLinked(fs.FileInfo) bool { return false }

// inherit reports that a new file cannot stand in for an old one: it would lose
// the old one's access list, streams and links.
func (*Root) inherit(*os.File, string, fs.FileInfo) bool { return false }

func (Attributes) giveTo(*os.File, bool) {}
