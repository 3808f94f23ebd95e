package supervisor

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/seccomp"
)

// The handlers in this file apply the user's Write rules, which Landlock cannot
// express: they are patterns, and cover files that do not exist yet. Unlike the
// others they let the kernel run the call, so a program that swaps a path at that
// moment gets past them. It gains nothing that Landlock does not allow.

// A pathArg is the position of a path among a call's arguments. If relative, the
// argument before it is the folder that it starts from.
type pathArg struct {
	position int
	relative bool
}

func at(position int) pathArg { return pathArg{position, true} }

// entryHandlers serve the calls that make, remove and move names.
func (s *Supervisor) entryHandlers() map[uint32]handler {
	handlers := s.legacyEntryHandlers()
	handlers[unix.SYS_MKDIRAT] = s.create(at(1))
	handlers[unix.SYS_MKNODAT] = s.create(at(1))
	handlers[unix.SYS_SYMLINKAT] = s.create(at(2))
	handlers[unix.SYS_UNLINKAT] = s.remove(at(1))
	handlers[unix.SYS_LINKAT] = s.move(at(1), at(3))
	handlers[unix.SYS_RENAMEAT] = s.move(at(1), at(3))
	handlers[unix.SYS_RENAMEAT2] = s.move(at(1), at(3))
	return handlers
}

// openRules keep the supervisor out of every open that it has no say in.
func (s *Supervisor) openRules(f *seccomp.Filter) {
	watched := []uint32{unix.O_TMPFILE}
	if len(s.plan.Forbid) > 0 {
		watched = append(watched, unix.O_WRONLY, unix.O_RDWR, unix.O_CREAT, unix.O_TRUNC)
	}
	for call, name := range openCalls() {
		for _, flag := range watched {
			f.When(seccomp.Notify, call, seccomp.Has(name.position+1, flag))
		}
		f.Always(seccomp.Allow, call)
	}
}

// open serves a call whose flags follow its path.
func (s *Supervisor) open(name pathArg) handler {
	return func(c *call) (int, error) {
		if flags := c.int(name.position + 1); flags&unix.O_TMPFILE == unix.O_TMPFILE {
			return s.openNameless(c, c.entry(name, true), flags)
		}
		return s.write(name)(c)
	}
}

// openNameless makes in the command's own temporary folder the file that C's tmpfile
// asks for in the system's. It has no name, so nothing can tell the difference.
func (s *Supervisor) openNameless(c *call, dir string, flags int) (int, error) {
	if !plan.SharedTemp(dir) || s.plan.Writable(dir) {
		return 0, errProceed
	}
	fd, err := c.hold(unix.Open(s.plan.Temp, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600))
	if err != nil {
		return 0, err
	}
	return c.listener.Give(&c.Request, fd, uint32(flags&unix.O_CLOEXEC))
}

func (s *Supervisor) write(name pathArg) handler {
	return func(c *call) (int, error) { return 0, s.permit(c.entry(name, true)) }
}

// create and remove leave a call that would change nothing to fail in its usual way.
func (s *Supervisor) create(name pathArg) handler { return s.permitIf(false, name) }
func (s *Supervisor) remove(name pathArg) handler { return s.permitIf(true, name) }

func (s *Supervisor) permitIf(exists bool, name pathArg) handler {
	return func(c *call) (int, error) {
		entry := c.entry(name, false)
		if _, err := os.Lstat(entry); exists != (err == nil) {
			return 0, errProceed
		}
		return 0, s.permit(entry)
	}
}

// move judges all that is in a folder, under both names. It serves hard links too,
// since a file could be changed through its second name.
func (s *Supervisor) move(from, to pathArg) handler {
	return func(c *call) (int, error) {
		source, target := c.entry(from, false), c.entry(to, false)
		verdict := errProceed
		_ = filepath.WalkDir(source, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || target == "" {
				return fs.SkipDir
			}
			if verdict = s.permit(name, target+name[len(source):]); verdict != errProceed { //nolint:errorlint // It is not wrapped.
				return fs.SkipAll
			}
			return nil
		})
		return 0, verdict
	}
}

func (s *Supervisor) permit(names ...string) error {
	i := slices.IndexFunc(names, s.forbidden)
	if i < 0 {
		return errProceed
	}
	// Python tries that beside every module that it loads, and does without.
	if !strings.Contains(names[i], "/__pycache__") {
		s.deny(plan.Write, names[i])
	}
	return unix.EACCES
}

func (s *Supervisor) forbidden(name string) bool {
	if name != "" && plan.Beneath(name, s.plan.Workspace) {
		name, _ = filepath.Rel(s.plan.Workspace, name) // Both are absolute.
	}
	return name != "" && rule.Binds(s.plan.Forbid, name)
}

// entry returns the absolute path that an argument names, which need not exist. It is
// empty if its folder cannot be found.
func (c *call) entry(arg pathArg, follow bool) string {
	const mostLinks = 40
	name, err := c.text(c.Args[arg.position])
	dir := unix.AT_FDCWD
	if arg.relative {
		dir = c.int(arg.position - 1)
	}
	for links := 0; err == nil && links < mostLinks; links++ {
		parent, base := path.Split(strings.TrimRight(name, "/"))
		var folder file
		if folder, err = c.open(dir, parent, true); err != nil {
			break
		}
		parent, err = os.Readlink(folder.link())
		entry := path.Join(parent, base)
		// The links in /proc would be read as ours, not the caller's.
		if !follow || plan.Beneath(entry, "/proc") {
			return entry
		}
		if name, _ = os.Readlink(entry); name == "" {
			return entry
		} else if !path.IsAbs(name) {
			name = parent + "/" + name
		}
	}
	return ""
}
