package process

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func newTable(t *testing.T) (*Table, func(line string) Spec) {
	home, workspace := t.TempDir(), t.TempDir()
	table := NewTable(Options{Dirs: config.Dirs{Home: home, State: home + "/state", Cache: home + "/cache"}})
	t.Cleanup(func() { check(t, table.Close()) })
	return table, func(line string) Spec { return Spec{Argv: Shell(line), Policy: &sandbox.Policy{Workspace: workspace}} }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPipesAndExitCodes(t *testing.T) {
	table, shell := newTable(t)
	spec := shell("cat; echo apart >&2; kill -KILL $$")
	spec.Pipes = true
	p, err := table.Start(spec)
	check(t, err)
	_, err = io.WriteString(p.Stdin, "echoed")
	check(t, errors.Join(err, p.Stdin.Close()))
	stdout, _ := io.ReadAll(p.Stdout)
	stderr, _ := io.ReadAll(p.Stderr)
	if <-p.Done(); string(stdout) != "echoed" || string(stderr) != "apart\n" || p.ExitCode() != 137 {
		t.Errorf("%q, %q, exit %d", stdout, stderr, p.ExitCode())
	}
}

func TestBadStartsNameTheCause(t *testing.T) {
	table, shell := newTable(t)
	policy := shell("").Policy
	notAProgram := policy.Workspace + "/data"
	check(t, os.WriteFile(notAProgram, []byte{0}, 0o700))
	for want, spec := range map[string]Spec{
		"no program":         {Policy: policy},
		"a policy or a jail": {Argv: []string{"true"}},
		"not found":          {Argv: []string{"no-such-program"}, Policy: policy},
		"no such folder":     {Argv: []string{"true"}, Dir: policy.Workspace + "/gone", Policy: policy},
		"exec format error":  {Argv: []string{notAProgram}, Policy: policy},
		"cannot run":         {Argv: []string{notAProgram}, Jail: &sandbox.Jail{}},
	} {
		if _, err := table.Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestJobsAreBoundedAndOwned(t *testing.T) {
	table, shell := newTable(t)
	for i := range MaxRunningJobs {
		// The job goes on although its shell has exited.
		_, err := table.StartJob([]string{"a", "b"}[i%2], "", shell("sleep 300 &"))
		check(t, err)
	}
	if _, err := table.StartJob("a", "", shell("true")); !errors.Is(err, ErrTooManyJobs) {
		t.Errorf("one too many: %v", err)
	}
	if n, err := table.StopJobs(t.Context(), "a"); n != MaxRunningJobs/2 || err != nil {
		t.Errorf("stopped %d: %v", n, err)
	}
	for range MaxFinishedJobs {
		job, err := table.StartJob("a", "", shell("true"))
		check(t, err)
		<-job.Done()
	}
	if _, kept := table.Job(1); kept || len(table.Jobs()) != MaxRunningJobs/2+MaxFinishedJobs {
		t.Errorf("%d jobs are listed", len(table.Jobs()))
	}
	survivor, _ := table.Job(2)
	temp, err := table.TempDir()
	check(t, errors.Join(err, table.Close()))
	_, missing := os.Stat(temp)
	if _, err := table.Start(shell("true")); !survivor.Stopped() || missing == nil || !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: stopped %v, temporary folder %v, start %v", survivor.Stopped(), missing, err)
	}
}
