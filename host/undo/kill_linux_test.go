package undo

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A victim is this test binary, run to do one job on its main thread, where a
// tracer can kill it before any one of its changes to the disk.
const victimVariable = "UNDO_TEST_VICTIM"

func init() {
	job, base, ok := strings.Cut(os.Getenv(victimVariable), " ")
	if !ok {
		return
	}
	jobs[job](openFixture(fatal{}, base, Options{}))
	syscall.Exit(0)
}

type fatal struct{}

func (fatal) Helper()                           {}
func (fatal) Cleanup(func())                    {}
func (fatal) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

const (
	crashSample = "mkdir d; echo a > a; echo linked-content > l; ln l m; echo x > d/x; echo s > swap"
	crashTurn   = "echo 2 > a; echo 2 > l; rm -r d swap; mkdir swap; echo 2 > swap/new; ln -s a link"
)

var jobs = map[string]func(*fixture){
	"write": func(f *fixture) {
		turn := f.begin()
		f.write(turn, "a", "2\n")
		f.write(turn, "l", "2\n")
		f.write(turn, "new/file", "2\n")
		f.end(turn)
	},
	"snapshot": func(f *fixture) { f.turn(crashTurn) },
	"undo":     func(f *fixture) { f.undo() },
}

var changesDisk = []int{
	unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT,
	unix.SYS_SYMLINKAT, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2,
}

// killAt runs job and kills it before its nth change. It reports whether the job
// had that many.
func killAt(t *testing.T, f *fixture, job string, n int) (killed bool) {
	runtime.LockOSThread() // Only the thread that started a process can trace it.
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(context.Background(), os.Args[0])
	cmd.Env = append(os.Environ(), victimVariable+"="+job+" "+f.base, "GOMAXPROCS=1")
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Ptrace: true}
	if err := cmd.Start(); err != nil {
		t.Skipf("processes cannot be traced here: %v", err)
	}
	pid := cmd.Process.Pid
	for entering, signal := true, 0; ; signal = 0 {
		var status unix.WaitStatus
		if _, err := unix.Wait4(pid, &status, 0, nil); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || !status.Stopped() {
			f.equal(fmt.Sprint(err, status), "<nil> 0")
			return false
		}
		switch status.StopSignal() {
		case unix.SIGTRAP:
			f.must(unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
		case unix.SIGTRAP | 0x80:
			if entering && slices.Contains(changesDisk, currentCall(f, pid)) {
				if n--; n == 0 {
					f.must(cmd.Process.Kill())
					_ = cmd.Wait() // It reports the kill.
					return true
				}
			}
			entering = !entering
		default:
			signal = int(status.StopSignal())
		}
		f.must(unix.PtraceSyscall(pid, signal))
	}
}

func currentCall(f *fixture, pid int) int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", pid))
	f.must(err)
	number, _ := strconv.Atoi(strings.Fields(string(text))[0])
	return number
}

func TestAKillAtEveryStageLosesNothing(t *testing.T) {
	for job, act := range jobs {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			prepare := func() (f *fixture, original picture) {
				f = newFixture(t, crashSample)
				if original = f.picture(); job == "undo" {
					f.turn(crashTurn)
				}
				f.restart()
				return f, original
			}
			f, original := prepare()
			start := f.picture()
			act(f)
			end := f.picture()
			n := 1
			for f, _ = prepare(); killAt(t, f, job, n); f, _ = prepare() {
				f.Warm() // The next start.
				f.tasks.Wait()
				for rel, state := range f.picture() {
					if state != start[rel] && state != end[rel] {
						t.Fatalf("after a kill at change %d, %s is %q", n, rel, state)
					}
				}
				if result, err := f.Undo(t.Context(), Scope{}); !errors.Is(err, ErrNothingToUndo) {
					f.expect(result, err, nil)
				}
				f.want(original)
				n++
			}
			if t.Logf("killed at %d stages", n-1); n < 10 {
				t.Error("the tracer missed most stages")
			}
		})
	}
}

func TestWorkDoneAfterACrashIsTheUsers(t *testing.T) {
	f := newFixture(t, "echo 1 > a; echo 1 > b")
	turn := f.begin()
	_, err := turn.Command(t.Context(), CommandInfo{})
	f.must(err)
	f.sh("echo agent > a; touch -t 202001010000 a")
	turn.marker.release(turn.journal) // As a kill would.
	f.sh("touch -t 202001010000 ../store/turns/*.open; echo user > b")

	next := f.another()
	next.equal(next.undo().Strays, "[b]")
	f.equal(f.sh("cat a b"), "1\nuser\n")
}
