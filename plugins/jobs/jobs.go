// Package jobs offers the Jobs tool, which lists, reads and stops the commands
// that the host keeps running in the background.
package jobs

import (
	"context"
	"fmt"
	"strings"

	"example.com/bulkhead/plugins/internal/jobtext"
	"example.com/bulkhead/sdk"
)

// Plugin declares the Jobs tool.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "jobs",
		Version:     "0.1.0",
		Description: "Lists, reads and stops background commands.",
		Permissions: []sdk.Permission{sdk.Run},
		Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{
			Name:        "Jobs",
			Short:       "List, read, stop background jobs.",
			Description: "List background jobs, or read one's new output or stop it.",
			Subject:     "job",
			// Names such as kill_shell are left out: they would read a job that the model meant to stop.
			Aliases: []string{"job", "list_jobs", "read_job", "job_output", "job_status", "bash_output", "command_status"},
		}, run)},
	}
}

type arguments struct {
	Job       int  `json:"job,omitempty" jsonschema:"its number; omit to list" alias:"id,job_id,number,job_number,bash_id,shell_id,번호"`
	Stop      bool `json:"stop,omitempty" alias:"kill,terminate,cancel,끝내기"`
	FromStart bool `json:"from_start,omitempty" jsonschema:"all output, not only new" alias:"from_beginning,처음부터"`
}

func run(_ context.Context, call *sdk.Call, args arguments) (sdk.Result, error) {
	if args.Job > 0 {
		return read(call, args)
	}
	jobs, err := call.Jobs()
	if err != nil {
		return sdk.Result{}, err
	}
	if args != (arguments{}) {
		return sdk.Result{Text: "Give job, a number from 1.\n" + list(jobs), Failed: true}, nil
	}
	return sdk.Result{Text: list(jobs)}, nil
}

func read(call *sdk.Call, args arguments) (sdk.Result, error) {
	job, err := call.ReadJob(sdk.JobRequest{
		Number: args.Job, Stop: args.Stop, FromStart: args.FromStart, MaxBytes: jobtext.MaxBytes(call.Budget),
	})
	if err != nil {
		return sdk.Result{}, err
	}
	notes := []string{jobtext.Status(job)}
	survived := args.Stop && job.State == sdk.Running
	switch {
	case survived:
		notes = append(notes, "it could not be stopped")
	case job.Unread > 0:
		notes = append(notes, "call again for more")
	case jobtext.Silent(job) && !args.Stop:
		notes = append(notes, "no new output")
	}
	return sdk.Result{Text: jobtext.Report(job, notes...), Failed: survived}, nil
}

func list(jobs []sdk.Job) string {
	if len(jobs) == 0 {
		return "No jobs."
	}
	lines := make([]string, len(jobs))
	for i, job := range jobs {
		command := strings.Join(strings.Fields(job.Command), " ")
		brief := fmt.Sprintf("%.80s", command)
		if brief != command {
			brief += "…"
		}
		lines[i] = jobtext.Status(job) + ": " + brief
	}
	return strings.Join(lines, "\n")
}
