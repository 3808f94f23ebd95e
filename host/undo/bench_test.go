//go:build unix

package undo

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/bulkhead/host/undo/tree"
)

var benchFiles = flag.String("files", "20,50000", "the sizes of workspace to benchmark")

// BenchmarkWorkspace has a plain walk with a stat of each file as its yardstick.
func BenchmarkWorkspace(b *testing.B) {
	for size := range strings.SplitSeq(*benchFiles, ",") {
		b.Run(size, func(b *testing.B) {
			files, _ := strconv.Atoi(size)
			f := openFixture(b, b.TempDir(), Options{})
			for i := range files {
				dir := fmt.Sprintf("%s/%d/%d", f.dir, i/1000, i/20)
				f.must(os.MkdirAll(dir, 0o755))
				f.must(os.WriteFile(fmt.Sprintf("%s/source_file_%d.go", dir, i), fmt.Appendf(nil, "%1000d", i), 0o644))
			}
			benchmarkStarts(b, f, files)
			benchmarkSteps(b, f)
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reportCPU adds a figure that other load on the machine disturbs less.
func reportCPU(b *testing.B, start time.Duration) {
	b.ReportMetric((cpuTime()-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func benchmarkStarts(b *testing.B, f *fixture, files int) {
	start := func() {
		f.restart()
		f.Warm()
		f.tasks.Wait()
	}
	b.Run("plain walk", func(b *testing.B) {
		defer reportCPU(b, cpuTime())
		for b.Loop() {
			f.must(filepath.Walk(f.dir, func(_ string, _ fs.FileInfo, err error) error { return err }))
		}
	})
	b.Run("refusal", func(b *testing.B) {
		small := openFixture(b, f.base, Options{Limits: tree.Limits{Files: files - 1}})
		for turn := small.begin(); b.Loop(); _, _ = turn.End() {
			if _, err := turn.Command(b.Context(), CommandInfo{}); !errors.Is(err, tree.ErrTooMany) {
				b.Fatal(err)
			}
		}
	})
	b.Run("first start", func(b *testing.B) {
		defer reportCPU(b, cpuTime())
		for b.Loop() {
			f.must(os.RemoveAll(f.options.Dir))
			start()
		}
	})
	b.Run("later start", func(b *testing.B) {
		defer reportCPU(b, cpuTime())
		for b.Loop() {
			start()
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "live-MiB")
	})
}

func benchmarkSteps(b *testing.B, f *fixture) {
	turn, n := f.begin(), 0
	f.during(turn, func() {})
	b.Run("command that changes nothing", func(b *testing.B) {
		for b.Loop() {
			f.during(turn, func() {})
		}
	})
	b.Run("command that changes a file", func(b *testing.B) {
		for b.Loop() {
			n++
			f.during(turn, func() { f.must(os.WriteFile(f.dir+"/0/0/changed", fmt.Append(nil, n), 0o644)) })
		}
	})
	b.Run("edit", func(b *testing.B) {
		for b.Loop() {
			n++
			f.write(turn, "0/0/changed", fmt.Sprint(n))
		}
	})
	f.end(turn)
	b.Run("whole turn", func(b *testing.B) {
		for b.Loop() {
			turn := f.begin()
			f.during(turn, func() {})
			f.end(turn)
		}
	})
	b.Run("end after an answer", func(b *testing.B) {
		var waited time.Duration
		for b.Loop() {
			turn := f.begin()
			f.during(turn, func() {})
			f.Answering()
			f.tasks.Wait()
			began := time.Now()
			f.end(turn)
			waited += time.Since(began)
		}
		b.ReportMetric(waited.Seconds()*1000/float64(b.N), "end-ms/op")
	})
}

// BenchmarkTakingBack times a command with its record, and an undo, beside a copy of the same files.
func BenchmarkTakingBack(b *testing.B) {
	for _, c := range []struct{ name, setUp, change string }{
		{"100 MB changed", "mkdir d; head -c 100000000 /dev/urandom > d/f", "date +%N >> d/f"},
		{"10000 files deleted", "mkdir d; cd d; seq 2000000 | split -a 3 -l 200", "rm -r d"},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := openFixture(b, b.TempDir(), Options{})
			f.sh(c.setUp)
			f.turn("true")
			spent := map[string]time.Duration{}
			timed := func(name string, act func()) {
				began := time.Now()
				act()
				spent[name] += time.Since(began)
			}
			for b.Loop() {
				timed("cp", func() { f.sh("cp -r d ../copy") })
				timed("turn", func() { f.turn(c.change) })
				timed("undo", func() { f.undo() })
				f.sh("rm -r ../copy")
			}
			for name, total := range spent {
				b.ReportMetric(total.Seconds()*1000/float64(b.N), name+"-ms/op")
			}
		})
	}
}
