package audit

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func record(t *testing.T, l *Log, e Entry) {
	if err := l.Record(e); err != nil {
		t.Error(err)
	}
}

func targets(t *testing.T, dir string, filter Filter) string {
	t.Helper()
	var all strings.Builder
	for e, err := range Read(dir, filter) {
		if err != nil {
			t.Fatal(err)
		}
		all.WriteString(e.Target)
	}
	return all.String()
}

func month(n time.Month) time.Time { return time.Date(2026, n, 5, 0, 0, 0, 0, time.UTC) }

func TestFilters(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	l := Open(dir)
	if got := targets(t, dir, Filter{}); got != "" {
		t.Errorf("an unused log holds %q", got)
	}
	record(t, l, Entry{Time: month(1), Target: "a", Workspace: "/x", Conversation: "12"})
	record(t, l, Entry{Time: month(1), Target: "b", Tool: "Bash", Decision: "denied"})
	record(t, l, Entry{Time: month(2), Target: "c\n", Workspace: "/x"})
	for filter, want := range map[Filter]string{
		{}: "abc\n", {Limit: 2}: "bc\n", {Limit: 9}: "abc\n", {Limit: 1, Conversation: "12"}: "a", {Conversation: "1"}: "a",
		{Tool: "bash", Decision: "denied"}: "b", {Since: month(2)}: "c\n",
	} {
		if got := targets(t, dir, filter); got != want {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}
}

func TestWritersShareATornLog(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "audit-2026-01.jsonl"), []byte(`{"format":1,"tar`), 0o600); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			l := Open(dir)
			for range 50 {
				record(t, l, Entry{Time: month(1), Target: "x", Reason: strings.Repeat("r", 6000)})
			}
		})
	}
	writers.Wait()
	if got := len(targets(t, dir, Filter{})); got != 200 {
		t.Errorf("got %d entries of 200", got)
	}
}

func TestLongTextIsCut(t *testing.T) {
	l := Open(t.TempDir())
	record(t, l, Entry{Target: "start" + strings.Repeat("b", 1<<20) + "end"})
	if got := targets(t, l.dir, Filter{}); len(got) > maxText+40 || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") {
		t.Errorf("got %d bytes: %q", len(got), strings.ReplaceAll(got, "b", ""))
	}
}

func TestTheNewestAreTheEndOfTheWholeLog(t *testing.T) {
	l, random := Open(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		e := Entry{Time: month(time.Month(1 + i/200)), Target: string(rune('가' + i)), Reason: strings.Repeat("r", random.IntN(maxText))}
		if i%100 == 50 {
			e.Worker = strings.Repeat("w", 2*block)
		}
		record(t, l, e)
	}
	all := []rune(targets(t, l.dir, Filter{}))
	for _, limit := range []int{1, 100, 101, 300} {
		if got := targets(t, l.dir, Filter{Limit: limit}); len(all) != 300 || got != string(all[300-limit:]) {
			t.Errorf("the last %d of %d are %s", limit, len(all), got)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "audit-2026-01.jsonl"), []byte(`{"format":2,"turn":"x"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, limit := range []int{0, 1} {
		var last error
		for _, err := range Read(dir, Filter{Limit: limit}) {
			last = err
		}
		if last == nil || !strings.Contains(last.Error(), "newer") {
			t.Errorf("got %v", last)
		}
	}
}

func BenchmarkReading100000Entries(b *testing.B) {
	dir := b.TempDir()
	text, _ := json.Marshal(line{format, Entry{Time: month(1), Conversation: "c1", Tool: "Bash", Effect: "run", Target: "go test ./...", Decision: "allowed"}})
	if err := os.WriteFile(filepath.Join(dir, fileName(month(1))), bytes.Repeat(append(text, '\n'), 100_000), 0o600); err != nil {
		b.Fatal(err)
	}
	for name, filter := range map[string]Filter{"newest": {Limit: 50}, "denied": {Limit: 50, Decision: "denied"}, "all": {}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, err := range Read(dir, filter) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
