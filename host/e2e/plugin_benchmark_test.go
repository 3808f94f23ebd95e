package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/bulkhead/host/model/modeltest"
)

// BenchmarkFiftyPlugins times `bulkhead run` up to its first request to the model,
// by turns with no added plugin and with 50 installed, and reports the medians.
func BenchmarkFiftyPlugins(b *testing.B) {
	worlds := [2]*world{anotherWorld(b, nil), anotherWorld(b, nil)}
	full := worlds[1]
	full.must(goInstall(full.outside, "./host/e2e/testdata/bulkhead-plugin-unruly"))
	for i := range 50 {
		link := fmt.Sprint(full.outside, "/bulkhead-plugin-extra", i)
		full.must(os.Symlink("bulkhead-plugin-unruly", link))
		full.bulkhead("plugin", "install", "--yes", link).ok()
	}
	asked := make(chan time.Time, 1)
	for _, w := range worlds {
		w.server.Handle(func(modeltest.Request) modeltest.Reply {
			asked <- time.Now()
			return say("Hello.")
		})
	}
	var waits, costs [2][]time.Duration
	for b.Loop() {
		for i, w := range worlds {
			began := time.Now()
			run := w.start("", "run", "hello")
			run.wait().ok()
			waits[i], costs[i] = append(waits[i], (<-asked).Sub(began)), append(costs[i], run.ProcessState.UserTime()+run.ProcessState.SystemTime())
		}
	}
	full.wantOffered("Extra49", true)
	median := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(waits[0]), "ms-without")
	b.ReportMetric(median(waits[1])-median(waits[0]), "ms-added")
	b.ReportMetric(median(costs[1])-median(costs[0]), "cpu-ms-added")
}
