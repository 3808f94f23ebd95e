//go:build unix

package trust

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// settled is how old a change must be before a further one is sure to show in
// the file's times, on the coarsest file systems.
var settled = 2 * time.Second

// stamp is a text that changes whenever a large file does, or empty if there is
// none. It rests on the change time, which, unlike the modification time, a
// command cannot set.
func stamp(file string) string {
	var st unix.Stat_t
	if unix.Stat(file, &st) != nil || st.Size < largeFile || time.Since(time.Unix(st.Ctim.Unix())) < settled {
		return ""
	}
	return fmt.Sprint(st.Dev, st.Ino, st.Size, st.Ctim.Nano(), st.Mtim.Nano())
}
