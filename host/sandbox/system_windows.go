package sandbox

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Probe reports that Windows enforces nothing but the end of a process tree.
func Probe() Support {
	return Support{Summary: "Windows does not confine: plugins and commands have all of your rights"}
}

// Tree is a program and its descendants, held in a job object. The system ends
// them when the host's handle closes, however the host ends.
type Tree struct {
	process *os.Process
	linger  bool

	mu  sync.Mutex
	job windows.Handle
}

func (*Runner) start(l *launch) (*Tree, error) {
	job, err := newJob()
	if err != nil {
		return nil, fmt.Errorf("cannot create a job object: %w", err)
	}
	// Suspended, it cannot start a child before it is in the job.
	process, err := os.StartProcess(l.Path, l.Argv, &os.ProcAttr{
		Dir: l.Dir, Env: append(l.Env, "SYSTEMROOT="+os.Getenv("SYSTEMROOT")), Files: l.streams,
		Sys: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP},
	})
	if err == nil {
		if err = adopt(job, process); err != nil {
			err = errors.Join(err, process.Kill(), process.Release())
		}
	}
	if err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &Tree{process: process, linger: l.Linger, job: job}, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

func adopt(job windows.Handle, process *os.Process) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(process.Pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // The handle is known to be good.
	if err := windows.AssignProcessToJobObject(job, handle); err != nil {
		return err
	}
	// Package os has closed the handle of the thread, which ResumeThread needs.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// PID identifies the program.
func (t *Tree) PID() int { return t.process.Pid }

// Wait returns once the whole tree is gone. Call it once.
func (t *Tree) Wait() Exit {
	exit := Exit{Code: -1}
	if state, err := t.process.Wait(); err == nil {
		exit.Code = state.ExitCode()
	}
	if !t.linger {
		t.Kill()
	}
	for t.active() > 0 {
		time.Sleep(20 * time.Millisecond)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = windows.CloseHandle(t.job)
	t.job = 0
	return exit
}

func (t *Tree) active() uint32 {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	var counts struct {
		_               [4]int64
		_, _, active, _ uint32
	}
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&counts)), uint32(unsafe.Sizeof(counts)), nil)
	return counts.active
}

// Terminate is Kill: a program without a console cannot be asked to end.
func (t *Tree) Terminate() { t.Kill() }

// Kill ends the whole tree.
func (t *Tree) Kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 1)
	}
}

// Denials is always empty.
func (*Tree) Denials([]byte) []Denial { return nil }
