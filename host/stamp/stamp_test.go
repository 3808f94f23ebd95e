package stamp

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAFileIsReadAgainOnlyIfItMayHaveChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	now, reads := time.Now(), 0
	cache := Cache[int]{now: func() time.Time { return now }}
	want := func(n int, why string) {
		t.Helper()
		if got := cache.Get(path, func() int { reads++; return reads }); got != n {
			t.Errorf("%s: got %d, want %d", why, got, n)
		}
	}
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want(0, "missing")
	write("a")
	first, _ := of(path)
	now = time.Unix(0, first.changed)
	want(1, "new")
	want(2, "too new to trust")
	now = now.Add(time.Hour)
	want(3, "settled")
	want(3, "unchanged")
	write("longer")
	want(4, "changed")
}
