package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/protocol"
)

// settleTime is how long a new job is watched, in case it dies at once.
const settleTime = 300 * time.Millisecond

func (c *call) startJob(ctx context.Context, line string, spec process.Spec, limit int) (*protocol.Job, []sandbox.Denial, error) {
	job, err := c.Processes.StartJob(c.Worker, line, spec)
	if err != nil {
		return nil, nil, err
	}
	c.Undo.JobsRunning(true)
	select {
	case <-job.Done():
	case <-time.After(settleTime):
	case <-ctx.Done():
	}
	return c.withOutput(job, limit, false), job.NewDenials(), nil
}

func (a *Authority) jobsRunning() bool {
	return slices.ContainsFunc(a.Processes.Jobs(), func(job *process.Job) bool { return job.Running() })
}

func (c *call) listJobs() *protocol.Reply {
	jobs := &protocol.Jobs{}
	for _, job := range c.Processes.Jobs() {
		jobs.Jobs = append(jobs.Jobs, describeJob(job))
	}
	return &protocol.Reply{Kind: &protocol.Reply_Jobs{Jobs: jobs}}
}

func (c *call) readJob(ctx context.Context, a *action, request *protocol.ReadJob) (*protocol.Reply, error) {
	job, ok := c.Processes.Job(int(request.GetNumber()))
	if !ok {
		return nil, fmt.Errorf("there is no job %d; list the jobs to see their numbers", request.GetNumber())
	}
	limit, skipped := int(cmp.Or(request.GetMaxBytes(), defaultOutput)), int64(0)
	if request.GetStop() && job.Running() {
		if a.effect = "stop job"; c.Worker != "" && job.Owner != c.Worker {
			return nil, a.deny("job %d is not yours to stop", job.Number)
		}
		if err := job.Stop(ctx); err != nil {
			return nil, fmt.Errorf("job %d is still running: %w", job.Number, err)
		}
		// How it ended matters more than a backlog that would take many calls to read.
		skipped = job.SkipToLast(limit)
	}
	c.offerToJob(ctx, job.Label, job.NewDenials(), !request.GetStop())
	described := c.withOutput(job, limit, request.GetFromStart())
	if skipped > 0 && !request.GetFromStart() {
		described.Output = fmt.Sprintf("[%d earlier bytes were skipped; read from the start to see them]\n%s", skipped, described.GetOutput())
	}
	return &protocol.Reply{Kind: &protocol.Reply_Job{Job: described}}, nil
}

func describeJob(job *process.Job) *protocol.Job {
	described := &protocol.Job{Number: uint32(job.Number), Command: job.Label, State: "running", ElapsedMs: uint64(job.Elapsed().Milliseconds())}
	if !job.Running() {
		described.State, described.ExitCode = "exited", int32(job.ExitCode())
	}
	if job.Stopped() {
		described.State = "stopped"
	}
	return described
}

func (c *call) withOutput(job *process.Job, limit int, fromStart bool) *protocol.Job {
	described := describeJob(job)
	piece := job.Next(limit, fromStart)
	described.Output, described.Unread = c.Legible(piece), uint64(piece.Left)
	if piece.Dropped > 0 {
		described.Output = fmt.Sprintf("[%d earlier bytes were dropped]\n%s", piece.Dropped, described.GetOutput())
	}
	return described
}
