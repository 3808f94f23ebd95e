//go:build unix

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

// pathPattern finds what is quoted, what has a slash in it, and the word just
// before the reason.
var pathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:^|[\\s(])['\"`‘]([^'\"`’]+)['\"`’]" +
		`|([^\s:'"(),]*/[^\s:'"(),]*)|([^\s:]+): (?i:permission denied|read-only|device or)`)
})

// refusedPaths reads error messages for paths, and keeps those that the plan
// does forbid. A command can make one up, but only by naming what it could as
// well have tried.
func refusedPaths(p *plan.Plan, output string) []Denial {
	// Cargo names the path three lines above the reason.
	const lookBack, mostLines, longestLine = 3, 200, 2000
	var denials []Denial
	lines := strings.Split(output, "\n")
	examined := 0
	for i, line := range lines {
		if len(line) > longestLine || !saysRefused(line) {
			continue
		}
		if examined++; examined > mostLines {
			break
		}
		if i >= lookBack && lines[i-1] == "Caused by:" {
			line = lines[i-lookBack]
		}
		if i > 0 && strings.Contains(lines[i-1]+lines[max(i-2, 0)], "SemLock(") {
			line = "/dev/shm" // Python does not say where its semaphores live.
		}
		if d, ok := lastRefused(p, line); ok {
			denials = append(denials, d)
		}
	}
	return denials
}

func saysRefused(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"permission denied", "read-only file system", "operation not permitted", "resource busy"},
		func(reason string) bool { return strings.Contains(line, reason) })
}

func lastRefused(p *plan.Plan, line string) (Denial, bool) {
	matches := pathPattern().FindAllStringSubmatch(line, -1)
	for i, match := range slices.Backward(matches) {
		path := match[1] + match[2] + match[3]
		if i == 0 && strings.HasPrefix(line, path+": ") && strings.Count(line, ": ") > 1 {
			continue // That is the program's own name.
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Dir, path)
		}
		path = resolve(path)
		switch {
		case plan.BeneathAny(path, p.Freeze) || slices.Contains(p.Pin, path):
			return Denial{Kind: DeniedProtected, Target: path}, true
		case plan.BeneathAny(path, []string{"/proc", "/sys"}), plan.Beneath(path, "/dev/shm") && (p.Namespaces || p.Writable(path)):
		case plan.Beneath(path, "/dev/shm"):
			return Denial{Kind: DeniedWrite, Target: path}, true
		case plan.Beneath(path, "/dev") && !isDevice(path):
		case !p.Readable(path) && unix.Access(path, unix.R_OK) == nil:
			return Denial{Kind: DeniedRead, Target: path}, true
		case !p.Writable(path) && userCanWrite(path):
			return Denial{Kind: DeniedWrite, Target: path}, true
		}
	}
	return Denial{}, false
}

// isDevice is false of folders, and of the names that a shell makes up, such as /dev/tcp.
func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeDevice != 0 && !slices.Contains(plan.HarmlessDevices(), path)
}

// userCanWrite is false where no grant would help.
func userCanWrite(path string) bool {
	err := unix.Access(path, unix.W_OK)
	if errors.Is(err, unix.ENOENT) {
		return userCanWrite(filepath.Dir(path))
	}
	return err == nil
}
