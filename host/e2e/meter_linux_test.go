package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/sys/unix"
)

// family lists a process and its descendants.
func family(pid int) []int {
	all := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			all = append(all, family(id)...)
		}
	}
	return all
}

// familyMemory adds up a field of a file in /proc, in KiB, over a process and its descendants.
func familyMemory(pid int, file, field string) (total int) {
	for _, id := range family(pid) {
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", id, file))
		_, rest, _ := strings.Cut(string(content), "\n"+field+":")
		var size int
		_, _ = fmt.Sscan(rest, &size) // A process that has just ended has none.
		total += size
	}
	return total
}

// familyTime is the processor time of a process and its descendants, living or not.
func familyTime(pid int) (total time.Duration) {
	for _, id := range family(pid) {
		var own unix.Timespec
		_ = unix.ClockGettime(int32(^id<<3|2), &own) // This is what clock_getcpuclockid gives.
		total += time.Duration(own.Nano())
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
		if fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:])); len(fields) > 14 {
			for _, reaped := range fields[13:15] {
				ticks, _ := strconv.Atoi(reaped)
				total += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return total
}

// cost is what Bulkhead and all its processes took. peak is in KiB.
type cost struct {
	wall, processor time.Duration
	peak            int
}

// meter follows one bulkhead at a time.
type meter struct {
	mu sync.Mutex
	// pid is zero between processes, and ended is the processor time of earlier ones.
	pid   int
	ended time.Duration

	since time.Time
	spent time.Duration
	peak  int
}

// track samples the memory of a process until the wait that it returns. The
// kernel's own figure at the exit would include this program's.
func (m *meter) track(cmd *exec.Cmd) (wait func() error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pid = cmd.Process.Pid
	done := make(chan struct{})
	go func() {
		for pause := time.Millisecond; ; pause = min(pause+time.Millisecond, 50*time.Millisecond) {
			select {
			case <-done:
				return
			case <-time.After(pause):
				m.sample()
			}
		}
	}()
	return sync.OnceValue(func() error {
		err := cmd.Wait()
		close(done)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.pid, m.ended = 0, m.ended+cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
		return err
	})
}

func (m *meter) sample() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.pid != 0 {
		m.peak = max(m.peak, familyMemory(m.pid, "status", "VmHWM"))
	}
}

// lap returns the cost since the last lap.
func (m *meter) lap() cost {
	wall := time.Since(m.since)
	m.sample()
	m.mu.Lock()
	defer m.mu.Unlock()
	spent := m.ended
	if m.pid != 0 {
		spent += familyTime(m.pid)
		for _, id := range family(m.pid) {
			_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", id), []byte("5"), 0) // Or its peak so far counts again.
		}
	}
	c := cost{wall, max(spent-m.spent, 0), m.peak}
	m.since, m.spent, m.peak = time.Now(), spent, 0
	return c
}

// costs is a table, which keeps the quickest of repeated measurements.
type costs struct {
	rows, columns []string
	cells         map[[2]string]cost
}

func (t *costs) add(row, column string, c cost) {
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if old, repeated := t.cells[[2]string{row, column}]; !repeated || c.wall < old.wall {
		t.cells[[2]string{row, column}] = cost{c.wall, c.processor, max(c.peak, old.peak)}
	}
}

func (t *costs) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "wall ms, processor ms, peak MiB\t%s\n", strings.Join(t.columns, "\t"))
	for _, row := range t.rows {
		fmt.Fprint(table, row)
		for _, column := range t.columns {
			if c, measured := t.cells[[2]string{row, column}]; measured {
				fmt.Fprintf(table, "\t%6d %6d %5d", c.wall.Milliseconds(), c.processor.Milliseconds(), c.peak>>10)
			} else {
				fmt.Fprint(table, "\t     -")
			}
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
