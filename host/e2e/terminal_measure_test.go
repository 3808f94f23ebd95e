//go:build unix

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/bulkhead/host/model/modeltest"
)

// These measure through a pseudo-terminal, from the key to the screen. They need a
// world, and so are tests that assert no time and run only on request.
func measuring(t *testing.T) {
	if os.Getenv("E2E_MEASURE") == "" {
		t.Skip("set E2E_MEASURE=1 to measure")
	}
}

func logTimes(t *testing.T, times []time.Duration) {
	slices.Sort(times)
	t.Logf("median %v, slowest %v of %d", times[len(times)/2].Round(100*time.Microsecond), times[len(times)-1].Round(100*time.Microsecond), len(times))
}

// timed presses a key, and returns how long it takes for the screen to hold text.
func (s *screen) timed(key, text string) time.Duration {
	began := time.Now()
	s.press(key).until(text, func() bool { return strings.Contains(s.visible(), text) })
	return time.Since(began)
}

func TestMeasureTyping(t *testing.T) {
	measuring(t)
	for _, lines := range []int{0, 10_000} {
		t.Run(fmt.Sprint(lines, " lines"), func(t *testing.T) {
			var reply strings.Builder
			for i := range lines {
				fmt.Fprintf(&reply, "Line %d has **some** words in it.\n", i)
			}
			w := terminalWorld(t, nil, say(reply.String()+"End."))
			s := w.terminal(80, "--ctx", "1024k", "go")
			t.Logf("shown after %v", s.timed("", "✓"))
			var times []time.Duration
			for range 100 {
				times = append(times, s.timed("q", "│ q"), s.timed("\x7f", idle))
			}
			logTimes(t, times)
		})
	}
}

func TestMeasureEsc(t *testing.T) {
	measuring(t)
	for _, c := range []struct {
		name, waiting string
		reply         modeltest.Reply
	}{
		{"the model", "Reading the prompt", modeltest.Reply{Hang: true}},
		{"a command that ignores TERM", "Running Bash", bash("trap '' TERM; while :; do sleep 1; done")},
		{"a hung plugin", "Running Glob", call("Glob", args{"pattern": "*"})},
		{"a question", "yes, once", call("Write", args{"file_path": "a", "content": "a"})},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, nil)
			w.configure(`allow = ["Bash"]`)
			w.server.Handle(func(r modeltest.Request) modeltest.Reply {
				if strings.Contains(r.Last().Text, "wait") {
					return c.reply
				} else if strings.Contains(r.Last().Text, "start") {
					return call("Glob", args{"pattern": "*"})
				}
				return say("Done.")
			})
			var times []time.Duration
			for range 7 {
				s := w.terminal(80, "--approval", "strict", "start").see("✓", idle)
				if c.name == "a hung plugin" {
					freeze(s.cmd.Process.Pid, "bulkhead-plugin-read")
				}
				s.enter("wait").see(c.waiting)
				time.Sleep(300 * time.Millisecond)
				times = append(times, s.timed("\x1b", "Stopped"))
				s.enter("/quit").exits()
			}
			logTimes(t, times)
		})
	}
}

// freeze stops those descendants of a process that run the program.
func freeze(pid int, program string) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			if path, _ := os.Readlink("/proc/" + child + "/exe"); strings.HasSuffix(path, program) {
				_ = syscall.Kill(id, syscall.SIGSTOP)
			}
			freeze(id, program)
		}
	}
}
