package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/keeper"
	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/seccomp"
)

// lowestABI is the first Landlock that lets a file move between folders.
const lowestABI = 2

// Probe reports what this system enforces. It starts no process.
func Probe() Support { return probe() }

var probe = sync.OnceValue(func() Support {
	abi := keeper.LandlockABI()
	if abi < lowestABI || !seccomp.Available() {
		return Support{Summary: "this system does not confine: that takes Linux 5.19 or later with Landlock and seccomp enabled"}
	}
	s := Support{Confines: true, Summary: fmt.Sprintf("Landlock ABI %d and seccomp", abi)}
	if !namespacesLikely() {
		s.Gaps = append(s.Gaps, "without namespaces, changes to .git/hooks, .git/config and .bulkhead are put back afterwards instead of blocked")
	}
	if !canSupervise() {
		s.Gaps = append(s.Gaps, "commands cannot use sockets, because this system forbids pidfd_getfd (in Docker, add --cap-add SYS_PTRACE)")
	}
	return s
})

// namespacesLikely reads the switches that distributions use. Trying is the
// real test, and a failure there costs only one more start.
func namespacesLikely() bool {
	if os.Geteuid() == 0 {
		var sets [2]unix.CapUserData
		err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
		return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
	}
	return sysctl("kernel/apparmor_restrict_unprivileged_userns") != "1" &&
		sysctl("kernel/unprivileged_userns_clone") != "0" && sysctl("user/max_user_namespaces") != "0"
}

func canSupervise() bool {
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF) && sysctl("kernel/yama/ptrace_scope") < "2"
}

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}

// executable stays right when an upgrade replaces the file.
func executable() (string, error) { return "/proc/self/exe", nil }

func (r *Runner) start(l *launch) (*Tree, error) {
	l.ABI = keeper.LandlockABI()
	if r.limits.ABI != 0 {
		l.ABI = min(l.ABI, r.limits.ABI)
	}
	if l.Mode == plan.Plugin {
		// The jail lets a plugin neither clear this signal nor fork.
		h, err := startHelper(&syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL})
		if err != nil {
			return nil, err
		}
		return keep(l, h, cmp.Or(r.limits.Memory, PluginMemory))
	}
	if l.Mode == plan.Command && !r.noNamespaces.Load() && namespacesLikely() {
		mounted := withMounts(*l)
		mounted.OwnTmp = r.tmpFor(l)
		t, err := r.keepGuarded(mounted)
		if !errors.Is(err, errNoNamespaces) {
			return t, err
		}
		r.noNamespaces.Store(true)
	}
	return r.keepGuarded(l)
}

// keepGuarded has the protected files that no mount covers put back afterwards.
func (r *Runner) keepGuarded(l *launch) (*Tree, error) {
	after := func() []Denial { return nil }
	if l.approved {
		after = func() []Denial { r.guard.Accept(); return nil }
	} else if l.guarded != nil {
		restore, err := r.guard.Watch(*l.guarded, l.Freeze, l.Ledger, r.dirs.Project(l.guarded.Workspace))
		if err != nil {
			return nil, err
		}
		after = func() (denials []Denial) {
			for _, change := range restore() {
				denials = append(denials, Denial{Kind: DeniedProtected, Target: change.Path, Detail: change.Outcome})
			}
			return denials
		}
	}
	t, err := keepCommand(l, after)
	if err != nil {
		after()
	}
	return t, err
}

// withMounts hides by a mount what lies in a writable folder. Landlock could
// only do that by also hiding the files that are made beside it.
func withMounts(l launch) *launch {
	l.Namespaces = true
	if l.guarded != nil {
		l.Pin, l.Freeze = l.guarded.Mountable()
		l.Freeze = slices.DeleteFunc(l.Freeze, func(path string) bool { return l.tracking && filepath.Base(path) == "config" })
	}
	inside := except(l.Hide, slices.Concat(outside(l.Hide, l.Write), l.Seal, []string{"/dev"}))
	l.Hide = except(l.Hide, inside)
	l.Cover = slices.DeleteFunc(inside, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	// Otherwise root would find a covered folder empty, and git would record its
	// files as deleted. In a folder that root does not own, git does not run.
	var dir unix.Stat_t
	l.ObeyModes = len(l.Cover) > 0 && unix.Stat(l.Dir, &dir) == nil && dir.Uid == 0
	// Going backwards covers a folder after what is in it.
	slices.Sort(l.Cover)
	slices.Reverse(l.Cover)
	return &l
}

func helperAttributes(namespaces bool) *syscall.SysProcAttr {
	if !namespaces {
		return &syscall.SysProcAttr{}
	}
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWIPC}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return attributes
}

// watchMemory waits for a plugin. Resource limits count address space, of which
// Go and V8 reserve far more than they use, so the bound is on what is resident.
func (t *Tree) watchMemory() (exit Exit) {
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case exit.Code = <-t.reaped:
			return exit
		case <-tick.C:
			// Ending the main thread alone would hide the figure.
			if held, known := heldMemory(t.pid); held > t.memory || !known {
				exit.OverMemory = exit.OverMemory || known
				t.Kill()
			}
		}
	}
}

func heldMemory(pid int) (bytes int, known bool) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		if fields := strings.Fields(line); len(fields) == 3 && slices.Contains([]string{"RssAnon:", "RssShmem:", "VmSwap:", "VmPTE:"}, fields[0]) {
			kibibytes, _ := strconv.Atoi(fields[1])
			bytes, known = bytes+kibibytes<<10, true
		}
	}
	return bytes, known || err != nil
}
