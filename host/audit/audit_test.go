package audit

import (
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
	entries, err := Read(dir, filter)
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, e := range entries {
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
		{}: "abc\n", {Limit: 2}: "bc\n", {Workspace: "/x"}: "ac\n", {Conversation: "1"}: "a",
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

func TestLongTextIsMaskedAndThenCut(t *testing.T) {
	l := Open(t.TempDir())
	l.Mask = strings.NewReplacer("hunter2", "*").Replace
	record(t, l, Entry{Target: strings.Repeat("a", maxText/2-4) + "hunter2" + strings.Repeat("b", 1<<20) + "end"})
	if got := targets(t, l.dir, Filter{}); strings.Contains(got, "hunt") || len(got) > maxText+40 || !strings.HasSuffix(got, "end") {
		t.Errorf("got %d bytes: %q", len(got), strings.Trim(got, "a"))
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "audit-2026-01.jsonl"), []byte(`{"format":2,"turn":"x"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(dir, Filter{}); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}
