package bash_test

import (
	"errors"
	"testing"
	"time"

	"example.com/bulkhead/plugins/bash"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

type host struct {
	*sdktest.Host
	job sdk.Job
	err error
	ran sdk.Command
}

func (h *host) Run(c sdk.Command) (sdk.Job, error) {
	h.ran = c
	return h.job, h.err
}

func (h *host) call(t *testing.T, arguments string) sdk.Result {
	kit := sdktest.New(t, bash.Plugin(), nil)
	h.Host, kit.Call.Host = kit.Host, h
	return kit.Run("Bash", arguments)
}

func TestWording(t *testing.T) {
	const plain, background = `{"command":"x"}`, `{"command":"x","background":true}`
	for _, c := range []struct {
		arguments string
		host      host
		want      string
		failed    bool
	}{
		{plain, host{job: sdk.Job{State: sdk.Exited, Output: "  ok\n"}}, "  ok", false},
		{plain, host{job: sdk.Job{State: sdk.Exited}}, "[no output]", false},
		{plain, host{job: sdk.Job{State: sdk.Exited, ExitCode: 2, Output: "bad\n"}}, "bad\n[exit code 2]", true},
		{plain, host{job: sdk.Job{State: sdk.Stopped}}, "[stopped]", true},
		{
			plain, host{job: sdk.Job{State: sdk.TimedOut, Elapsed: 2 * time.Minute}},
			"[timed out after 2m0s; raise timeout (ms), or set background=true if it keeps running]", true,
		},
		{background, host{job: sdk.Job{Number: 1, State: sdk.Running}}, "[job 1 running; read or stop it with Jobs job=1]", false},
		{
			background, host{job: sdk.Job{Number: 2, State: sdk.Exited, ExitCode: 1, Output: "port in use\n"}},
			"port in use\n[job 2 exit code 1; it ended at once and is not running]", true,
		},
		{plain, host{err: errors.New("denied")}, "denied", true},
		{`{"command":" "}`, host{}, "command is empty; give the shell command to run", true},
	} {
		if got := c.host.call(t, c.arguments); got.Text != c.want || got.Failed != c.failed {
			t.Errorf("got %q, failed %t; want %q, failed %t", got.Text, got.Failed, c.want, c.failed)
		}
	}
}

func TestCommandSentToTheHost(t *testing.T) {
	for arguments, want := range map[string]sdk.Command{
		`{"command":"x","background":true}`:             {Line: "x", Background: true},
		`{"command":"x","timeout":30}`:                  {Line: "x", Timeout: 30 * time.Second},
		`{"command":"x","timeout":5000}`:                {Line: "x", Timeout: 5 * time.Second},
		`{"command":"x","timeout":-1}`:                  {Line: "x"},
		`{"command":"x","timeout":9000000000000000000}`: {Line: "x", Timeout: 24 * time.Hour},
	} {
		var h host
		h.call(t, arguments)
		if want.MaxBytes = 32 * 160; h.ran != want {
			t.Errorf("%s ran %+v, want %+v", arguments, h.ran, want)
		}
	}
}
