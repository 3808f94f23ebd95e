//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func awaitFile(name string) modeltest.Reply {
	return bash("until test -e " + name + "; do sleep .01; done")
}

func TestACommandEndsWithItsShell(t *testing.T) {
	w := newWorld(t, nil, bash("(while :; do echo t; sleep .1; done) & "+detached+"; echo ok"))
	w.run("x").ok().confined()
	w.wantResults("background job")
	if contains(t, w.results()[0], "ok\n"); processRuns(w.read("pid")) {
		t.Error("a child is still running")
	}
}

func TestAJobIsReadAndStopped(t *testing.T) {
	w := newWorld(t, nil,
		background("trap 'echo last words; exit' TERM; "+detached+"; until test -e go; do sleep .01; done; seq 1 100000; touch done; while :; do sleep 1; done"),
		bash("touch go; until test -e done; do sleep .01; done"),
		call("Jobs", args{"job": 1}),
		call("Jobs", args{"job": 1, "stop": true}),
		call("Jobs", args{}),
		bash("test -e /proc/$(cat pid) || echo gone"),
	)
	ended := w.run("x").ok().confined()
	w.wantResults("job 1 running", "", "earlier bytes were dropped", "last words", "job 1 stopped", "gone")
	contains(t, w.results()[2], "bytes unread")
	lacks(t, ended.stderr, "Stopped ")
}

func TestAJobThatDiesIsAFailure(t *testing.T) {
	w := newWorld(t, nil, background("echo no such port; exit 3"))
	// On a busy machine it may outlast the first look.
	w.server.Handle(func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Last().Text, "job 1 running") {
			return call("Jobs", args{"job": 1, "from_start": true})
		}
		return say("Done.")
	})
	w.run("x").ok().confined()
	contains(t, w.lastRequest().Last().Text, "no such port", "exit code 3")
}

func TestJobsAreLimitedAndCountedOnExit(t *testing.T) {
	var starts []modeltest.Reply
	for i := range 9 {
		starts = append(starts, background(fmt.Sprint("sleep 30", i)))
	}
	w := newWorld(t, nil, calls(starts...))
	w.run("x").confined().exits(0, "Stopped 8 background jobs.")
	w.wantResults(append(slices.Repeat([]string{"running"}, 8), "stop one first")...)
}

func TestABlockedJobIsOfferedAGrantForItsNextStart(t *testing.T) {
	w := newWorld(t, nil)
	fetch, host := w.localService()
	line := "until test -e go; do sleep .01; done; (" + fetch + "); touch tried; sleep 300"
	w.server.Add(background(line), bash("touch go"), awaitFile("tried"), call("Jobs", args{"job": 1}), call("Jobs", args{"job": 1, "stop": true}), bash(fetch))
	w.converse([]string{"x", "p"}).ok().confined()
	w.wantResults("running", "", "", "allowed connecting to "+host, "stopped", "served")
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	w := newWorld(t, nil, background(detached+"; sleep 300"), bash("echo $$ > shell.new; mv shell.new shell; sleep 300"))
	host := w.start("", "run", "--yes", "x")
	w.until("both commands run", func() bool { return w.exists("pid") && w.exists("shell") })
	// The host's children are its plugins and its keepers.
	children := strings.Fields(w.sh(fmt.Sprintf(`grep -ls '^PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3`, host.Process.Pid)))
	if len(children) < 3 {
		t.Errorf("children: %v", children)
	}
	w.must(host.Process.Kill())
	host.wait()
	w.until("all are gone", func() bool {
		return !slices.ContainsFunc(append(children, w.read("pid"), w.read("shell")), processRuns)
	})
}
