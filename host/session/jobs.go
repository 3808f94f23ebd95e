package session

import (
	"context"
	"fmt"
	"time"

	"example.com/bulkhead/host/process"
)

// Job is a background job as a person sees it.
type Job struct {
	Number int
	// Owner is the worker that started it, if one did.
	Owner, Command string
	Started        time.Time
	Running        bool
	ExitCode       int
}

// Jobs lists the running and the lately finished jobs. Like the other methods for
// jobs, it is safe to call at any time.
func (s *Session) Jobs() []Job {
	var jobs []Job
	for _, j := range s.Processes.Jobs() {
		jobs = append(jobs, Job{j.Number, j.Owner, s.Secrets.Mask(j.Label), j.Started, j.Running(), j.ExitCode()})
	}
	return jobs
}

func (s *Session) job(number int) (*process.Job, error) {
	job, ok := s.Processes.Job(number)
	if !ok {
		return nil, fmt.Errorf("there is no job %d; /jobs lists them", number)
	}
	return job, nil
}

// JobOutput returns the start and end of a job's output, masked. The model's place in it does not move.
func (s *Session) JobOutput(number int) (string, error) {
	job, err := s.job(number)
	if err != nil {
		return "", err
	}
	return s.Secrets.Mask(job.Output().Render(maxShellOutput/10, s.gate.Legible)), nil
}

// StopJob ends a job and all that it started.
func (s *Session) StopJob(ctx context.Context, number int) error {
	job, err := s.job(number)
	if err != nil {
		return err
	}
	return job.Stop(ctx)
}
