package sandbox_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// daemon leaves its session and its parent, ignores TERM and prints its id.
const daemon = `(setsid sh -c 'trap "" TERM; echo $$; exec sleep 300' &)`

func TestCommandEndsWithItsShell(t *testing.T) {
	w := newWorld(t, sandbox.Limits{})
	r := w.shell(w.policy(), "(while :; do echo t >&2; sleep .01; done) & read pid < <("+daemon+"); echo pid $pid; exit 3")
	_, pid, _ := strings.Cut(r.text, "pid ")
	pid, _, _ = strings.Cut(pid, "\n")
	if r.ExitCode() != 3 || r.Abandoned() < 2 || pid == "" || alive(pid) {
		t.Errorf("exit %d, abandoned %d, process %q", r.ExitCode(), r.Abandoned(), pid)
	}
}

func TestStopAsksFirstAndTakesTheWholeTree(t *testing.T) {
	w := newWorld(t, sandbox.Limits{ABI: 4, NoNamespaces: true})
	job, pid := w.job("trap 'echo last words; exit' TERM; " + daemon + "; while :; do sleep 1; done")
	check(t, job.Stop(t.Context()))
	if alive(pid) || !strings.Contains(job.Output().Text(1000), "last words") {
		t.Errorf("alive %v: %s", alive(pid), job.Output().Text(1000))
	}
}

func TestCommandCannotTouchItsKeeper(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world) {
		r := w.shell(w.policy(), "for id in $PPID $(ls /proc/$PPID/task); do kill -CONT $id && exit 1; (: < /proc/$id/mem) && exit 2; done; exit 0")
		if r.ExitCode() != 0 {
			t.Errorf("exit %d: %s", r.ExitCode(), r.text)
		}
	})
}

// actAsHost starts a plugin and two daemons, prints their ids and waits to be killed.
func actAsHost(root string) {
	table := process.NewTable(process.Options{Dirs: dirsIn(root)})
	plugin, err := table.Start(process.Spec{Argv: []string{misbehave, "idle", "300s"}, Jail: &sandbox.Jail{}})
	if err != nil {
		panic(err)
	}
	fmt.Println(plugin.PID())
	for _, outside := range []bool{false, true} {
		p, err := table.Start(process.Spec{Argv: process.Shell(daemon + "; sleep 300"), Policy: &sandbox.Policy{Workspace: root + "/work", Outside: outside}, Pipes: true})
		if err != nil {
			panic(err)
		}
		line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
		fmt.Print(line)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func TestNothingSurvivesTheHost(t *testing.T) {
	w := newWorld(t, sandbox.Limits{})
	host := exec.Command(os.Args[0])
	host.Env = append(os.Environ(), "SANDBOX_TEST_HOST="+w.root, "SANDBOX_TEST_PROGRAM="+misbehave, "TMPDIR="+w.root)
	host.Stderr = os.Stderr
	stdin, err := host.StdinPipe()
	check(t, err)
	defer stdin.Close()
	stdout, err := host.StdoutPipe()
	check(t, err)
	check(t, host.Start())
	pids := make([]string, 3)
	_, err = fmt.Fscan(stdout, &pids[0], &pids[1], &pids[2])
	check(t, err)
	if slices.ContainsFunc(pids, func(pid string) bool { return !alive(pid) }) {
		t.Errorf("not all of %v are running", pids)
	}
	check(t, host.Process.Kill())
	_ = host.Wait()
	eventually(t, func() bool { return !slices.ContainsFunc(pids, alive) })
}
