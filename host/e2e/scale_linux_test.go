package e2e

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// Memory is taken while every worker has written a file and has a request open.
func BenchmarkMemoryOf200Workers(b *testing.B) {
	peak := func(n int) int {
		w := anotherWorld(b, nil)
		var arrived, measured sync.WaitGroup
		arrived.Add(n)
		measured.Add(1)
		script := scripts{"split": steps(fanOut(n, "make", nil)), "make": writeOwnFile}
		w.server.Slots(n).Handle(func(r modeltest.Request) modeltest.Reply {
			if strings.Contains("\n"+r.Messages[0].Text, "\nmake ") && len(r.Messages) > 1 {
				arrived.Done()
				measured.Wait()
			}
			return script.play(r)
		})
		r := w.start("", "run", "split")
		arrived.Wait()
		size := familyMemory(r.Process.Pid, "smaps_rollup", "Pss")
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
