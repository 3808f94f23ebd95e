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
// does forbid, for the reason that is given. A command can make one up, but only by
// naming what it could as well have tried.
func refusedPaths(p *plan.Plan, output string) []Denial {
	// Cargo names the path three lines above the reason.
	const lookBack, mostLines, longestLine = 3, 200, 2000
	var denials []Denial
	lines := strings.Split(output, "\n")
	examined := 0
	for i, line := range lines {
		if len(line) > longestLine {
			continue
		}
		why := refusalIn(line)
		if why == nil {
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
		if d, ok := lastRefused(p, line, why); ok {
			d.Inferred = true
			denials = append(denials, d)
		}
	}
	return denials
}

// refusalIn returns the error that a line tells of, if a sandbox can cause it.
func refusalIn(line string) error {
	line = strings.ToLower(line)
	for _, errno := range []unix.Errno{unix.EACCES, unix.EROFS, unix.EPERM, unix.EBUSY} {
		// Node.js words EBUSY in its own way.
		if strings.Contains(line, strings.TrimPrefix(errno.Error(), "device or ")) {
			return errno
		}
	}
	return nil
}

func lastRefused(p *plan.Plan, line string, why error) (Denial, bool) {
	byMount := errors.Is(why, unix.EROFS) || errors.Is(why, unix.EBUSY)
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
		case byMount && isOwn(p, path) && !plan.Beneath(path, p.Temp):
			return Denial{Kind: DeniedWrite, Target: path}, true
		case byMount, isOwn(p, path), plan.BeneathAny(path, []string{"/proc", "/sys"}), plan.Beneath(path, "/dev/shm") && (p.Namespaces || p.Writable(path)):
		case plan.Beneath(path, "/dev/shm"):
			return Denial{Kind: DeniedWrite, Target: path}, true
		case plan.Beneath(path, "/dev") && !isDevice(path):
		case !p.Readable(path) && unix.Access(path, unix.R_OK) == nil:
			return Denial{Kind: DeniedRead, Target: path}, true
		case !p.Writable(path) && userCanWrite(path) && couldBeRefused(path, line):
			return Denial{Kind: DeniedWrite, Target: path}, true
		}
	}
	return Denial{}, false
}

// isOwn reports whether a path is in the commands' own /tmp, where only a mount refuses
// anything. That folder is empty if the keeper could not put it in place.
func isOwn(p *plan.Plan, path string) bool {
	return p.OwnTmp != "" && plan.Beneath(path, plan.Tmp) && holdsOver(0, p.OwnTmp)
}

// holdsOver reports whether a folder has more than n entries.
func holdsOver(n int, dir string) bool {
	f, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer f.Close()
	names, _ := f.Readdirnames(n + 1)
	return len(names) > n
}

// isDevice is false of folders, and of the names that a shell makes up, such as /dev/tcp.
func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeDevice != 0 && !slices.Contains(plan.HarmlessDevices(), path)
}

// couldBeRefused is false if a path's folder is missing, which the kernel would have
// said first. Only a program that makes folders may name one further down.
func couldBeRefused(path, line string) bool {
	_, err := os.Stat(filepath.Dir(path))
	line = strings.ToLower(line)
	return err == nil || strings.Contains(line, "mkdir") || strings.Contains(line, "director")
}

// userCanWrite is false where no grant would help.
func userCanWrite(path string) bool {
	err := unix.Access(path, unix.W_OK)
	if errors.Is(err, unix.ENOENT) {
		return userCanWrite(filepath.Dir(path))
	}
	return err == nil
}
