package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/bulkhead/host/model/modeltest"
)

// treeMemory is the proportional set size of a process and its descendants, in KiB.
func treeMemory(pid string) int {
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	total := 0
	if m := regexp.MustCompile(`\nPss: +(\d+)`).FindSubmatch(rollup); m != nil {
		total, _ = strconv.Atoi(string(m[1]))
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += treeMemory(child)
		}
	}
	return total
}

// Memory is taken while every worker has written a file and has a request open.
func BenchmarkMemoryOf200Workers(b *testing.B) {
	peak := func(n int) int {
		w := anotherWorld(b, nil)
		var arrived, measured sync.WaitGroup
		arrived.Add(n)
		measured.Add(1)
		script := scripts{"split": steps(fanOut(n, "make", nil)), "make": writeOwnFile}
		w.server.Slots(n).Handle(func(r modeltest.Request) modeltest.Reply {
			if strings.HasPrefix(r.Messages[0].Text, "make") && len(r.Messages) > 1 {
				arrived.Done()
				measured.Wait()
			}
			return script.play(r)
		})
		r := w.start("", "run", "split")
		arrived.Wait()
		size := treeMemory(strconv.Itoa(r.Process.Pid))
		measured.Done()
		r.wait().ok()
		return size
	}
	for b.Loop() {
		b.ReportMetric(float64(peak(200)-peak(1))/199, "KiB/worker")
	}
}

// The job is eight files of 120 lines each, written and then read back.
func BenchmarkLargestPromptWithWorkers(b *testing.B) {
	build := func(n string) []modeltest.Reply {
		content := strings.Repeat("\ttotal += weigh(items[i], options)\n", 120)
		return []modeltest.Reply{write("f"+n+".txt", content), call("Read", args{"file_path": "f" + n + ".txt"})}
	}
	largest := func(job []modeltest.Reply) (tokens int) {
		w := anotherWorld(b, nil)
		w.server.Handle(scripts{"job": steps(job...), "make": build}.play)
		w.run("job").ok()
		for _, r := range w.server.Requests() {
			if r.Messages[0].Text == "job" {
				tokens = max(tokens, r.Tokens)
			}
		}
		return tokens
	}
	var alone []modeltest.Reply
	for i := range 8 {
		alone = append(alone, build(strconv.Itoa(i+1))...)
	}
	for b.Loop() {
		b.ReportMetric(float64(largest([]modeltest.Reply{fanOut(8, "make", nil)}))/float64(largest(alone)), "x-alone")
	}
}

// The host's own processor time is reported, since the scripted server takes more.
func BenchmarkLongConversations(b *testing.B) {
	cost := func(w *world, arguments ...string) float64 {
		r := w.start("", arguments...)
		r.wait().ok()
		return float64(r.ProcessState.UserTime()+r.ProcessState.SystemTime()) / float64(time.Millisecond)
	}
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint(n, "steps"), func(b *testing.B) {
			for b.Loop() {
				w := anotherWorld(b, nil)
				w.readMany(n, "return compute(value, other) + offset //")
				b.ReportMetric(cost(w, "run", "--max-steps", "3000", "read")/float64(n), "cpu-ms/step")
				b.ReportMetric(cost(w, "run", "--continue", "more"), "cpu-ms/resume")
			}
		})
	}
	b.Run("1000conversations", func(b *testing.B) {
		w := anotherWorld(b, nil)
		w.run("hello").ok()
		saved, _ := filepath.Glob(w.home + "/.local/state/bulkhead/projects/*/conversations/*.jsonl")
		for i := range 999 {
			w.write(fmt.Sprintf("%s/%010d.jsonl", filepath.Dir(saved[0]), i), w.read(saved[0]))
		}
		for b.Loop() {
			b.ReportMetric(cost(w, "history"), "cpu-ms/history")
			b.ReportMetric(cost(w, "run", "--continue", "more"), "cpu-ms/continue")
		}
	})
}
