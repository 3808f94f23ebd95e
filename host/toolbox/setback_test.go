//go:build unix

package toolbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/protocol"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// script returns a plugin made of a shell line, and a launcher that counts its starts.
func script(t *testing.T, line string, patience time.Duration) (*Plugin, *Launcher, *int) {
	t.Helper()
	file, starts := filepath.Join(t.TempDir(), FilePrefix+"slow"), new(int)
	err := os.WriteFile(file, []byte("#!/bin/sh\n"+line+"\n"), 0o700)
	p, errAt := At(file, User)
	if err := errors.Join(err, errAt); err != nil {
		t.Fatal(err)
	}
	processes := process.NewTable(process.Options{Dirs: config.Dirs{State: t.TempDir()}})
	t.Cleanup(func() { processes.Close() })
	count := func(string) []string { *starts++; return nil }
	return p, &Launcher{Processes: processes, Logger: hclog.NewNullLogger(), Granted: count, StartTimeout: patience}, starts
}

const forever = "while :; do :; done"

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want %q", err, part)
	}
}

func wantCount(t *testing.T, got *int, want int) {
	t.Helper()
	if *got != want {
		t.Fatalf("it was tried %d times, want %d", *got, want)
	}
}

func TestAPluginThatNeverStartsIsWaitedForOnce(t *testing.T) {
	p, launcher, starts := script(t, forever, 50*time.Millisecond)
	dir := t.TempDir()
	first := OpenCatalog(dir, launcher)
	wantError(t, first.Describe(t.Context(), p)[0], "plugin slow did not start within 50ms")
	first.Save()

	later := OpenCatalog(dir, launcher)
	wantError(t, later.Describe(t.Context(), p)[0], "`bulkhead plugin test slow` tries it now")
	wantCount(t, starts, 1)
	later.entries[p.Path].Setback.Time = time.Now().Add(-respite)
	later.Describe(t.Context(), p)
	later.Forget(p)
	later.Describe(t.Context(), p)
	wantCount(t, starts, 3)
}

func TestCallsDoNotWaitAgainForAPluginThatNeverStarts(t *testing.T) {
	p, launcher, starts := script(t, forever, 50*time.Millisecond)
	pool := &Pool{Launcher: launcher}
	for range 2 {
		_, err := pool.Invoke(t.Context(), p, &protocol.Invocation{}, nil)
		wantError(t, err, "did not start within")
	}
	wantCount(t, starts, 1)
}

func TestAQuickFailureIsTriedAgain(t *testing.T) {
	p, launcher, starts := script(t, "exit 7", time.Hour)
	catalog := OpenCatalog(t.TempDir(), launcher)
	for range 2 {
		wantError(t, catalog.Describe(t.Context(), p)[0], "plugin slow failed to start")
	}
	wantCount(t, starts, 2)
}

func TestOnlyASlowDiscoveryIsRememberedToHaveFailed(t *testing.T) {
	for patience, want := range map[time.Duration]int{time.Nanosecond: 2, time.Hour: 3} {
		p, launcher, asked := script(t, "", patience)
		catalog := OpenCatalog(t.TempDir(), launcher)
		for _, settings := range []string{"old", "old", "new"} {
			tools, err := catalog.Discover(t.Context(), p, "work", settings, func([]string) (*protocol.Result, error) {
				*asked++
				return &protocol.Result{Failed: true, Text: "one server is down", Tools: []*protocol.Tool{{Name: "A", SchemaJson: `{"type":"object"}`}}}, nil
			})
			if wantError(t, err, "one server is down"); len(tools) != 1 {
				t.Errorf("got %v", tools)
			}
		}
		wantCount(t, asked, want)
	}
}
