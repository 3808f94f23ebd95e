//go:build unix && !linux

package sandbox

import (
	"os"
	"os/exec"
	"sync"
	"syscall"

	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/seatbelt"
)

// Probe reports what this system enforces. It tries Seatbelt once: a profile
// like every command's must let a program run, and must stop a write.
func Probe() Support { return probe() }

var probe = sync.OnceValue(func() Support {
	const none = "this system does not confine: Seatbelt did not pass its check"
	dir, err := os.MkdirTemp("", "bulkhead-")
	if err != nil {
		return Support{Summary: none}
	}
	defer os.RemoveAll(dir)
	argv := seatbelt.Wrap(&plan.Plan{
		Mode: plan.Command, Read: []string{"/"}, Path: "/bin/sh", Argv: []string{"sh", "-c", `! /bin/mkdir "$0/written"`, dir},
	})
	if exec.Command(argv[0], argv[1:]...).Run() != nil {
		return Support{Summary: none}
	}
	return Support{Confines: true, Summary: "Seatbelt", Gaps: []string{
		"commands can reach every service on this machine's loopback address",
		"granting a host opens its port to every address",
		"a process that leaves its process group is not stopped",
		"the memory of plugins is not bounded",
	}}
})

func executable() (string, error) { return os.Executable() }

func helperAttributes(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func (r *Runner) start(l *launch) (*Tree, error) {
	if l.guarded != nil {
		l.Pin, l.Freeze = l.guarded.Paths()
	}
	if l.Mode != plan.Unconfined {
		l.Argv = seatbelt.Wrap(&l.Plan)
		l.Path = l.Argv[0]
	}
	return keepCommand(l, func() []Denial { return nil })
}

// watchMemory only waits: no keeper becomes a plugin here.
func (t *Tree) watchMemory() Exit { return Exit{Code: <-t.reaped} }
