package jobs_test

import (
	"errors"
	"testing"

	"example.com/bulkhead/plugins/jobs"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

type host struct {
	*sdktest.Host
	jobs []sdk.Job
}

func (h host) Jobs() ([]sdk.Job, error) { return h.jobs, nil }

func (h host) ReadJob(r sdk.JobRequest) (sdk.Job, error) {
	if r.Number > len(h.jobs) {
		return sdk.Job{}, errors.New("no such job")
	}
	job := h.jobs[r.Number-1]
	if r.FromStart {
		job.Output = "first\n" + job.Output
	}
	if r.Stop && job.Command != "stubborn" {
		job.State, job.Unread = sdk.Stopped, 0
	}
	return job, nil
}

func TestJobs(t *testing.T) {
	kit := sdktest.New(t, jobs.Plugin(), nil)
	kit.Call.Host = host{Host: kit.Host}
	if got := kit.Run("Jobs", `{}`).Text; got != "No jobs." {
		t.Errorf("empty list: %q", got)
	}
	kit.Call.Host = host{kit.Host, []sdk.Job{
		{Number: 1, Command: "npm\n start", State: sdk.Running, Output: "up\n", Unread: 40},
		{Number: 2, Command: "make", State: sdk.Exited, ExitCode: 2},
		{Number: 3, Command: "stubborn", State: sdk.Running},
	}}
	const list = "job 1 running, 40 bytes unread: npm start\njob 2 exit code 2: make\njob 3 running: stubborn"
	for arguments, want := range map[string]sdk.Result{
		`{}`:                          {Text: list},
		`{"stop":true}`:               {Text: "Give job, a number from 1.\n" + list, Failed: true},
		`{"job":1}`:                   {Text: "up\n[job 1 running, 40 bytes unread; call again for more]"},
		`{"job":1,"stop":true}`:       {Text: "up\n[job 1 stopped]"},
		`{"job":2}`:                   {Text: "[job 2 exit code 2; no new output]"},
		`{"job":2,"from_start":true}`: {Text: "first\n[job 2 exit code 2]"},
		`{"job":3,"stop":true}`:       {Text: "[job 3 running; it could not be stopped]", Failed: true},
		`{"job":9}`:                   {Text: "no such job", Failed: true},
	} {
		if got := kit.Run("Jobs", arguments); got.Text != want.Text || got.Failed != want.Failed {
			t.Errorf("%s: got %+v, want %+v", arguments, got, want)
		}
	}
}
