package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/bulkhead/host/sandbox"
)

// Limits of the job table. The oldest finished job is forgotten first.
const (
	MaxRunningJobs  = 8
	MaxFinishedJobs = 8
)

// ErrTooManyJobs is returned by StartJob while the table is full.
var ErrTooManyJobs = errors.New("too many jobs")

// Job is a numbered background process. It runs until its whole tree is gone,
// so one that survives Stop stays listed as running.
type Job struct {
	*Process
	// Number counts from 1 and is never used again.
	Number int
	// Owner is the worker that started the job.
	Owner string
	// Label is how the job is shown, usually its command line.
	Label string

	mu     sync.Mutex
	cursor int64
	told   []sandbox.Denial
}

// Next returns up to limit bytes that no earlier call returned, or starts again
// from the oldest output that is kept.
func (j *Job) Next(limit int, fromStart bool) Piece {
	j.mu.Lock()
	defer j.mu.Unlock()
	if fromStart {
		j.cursor = 0
	}
	piece := j.Output().Read(j.cursor, limit)
	j.cursor = piece.Next
	return piece
}

// SkipToLast leaves at most size bytes unread, and counts those that it passes over.
func (j *Job) SkipToLast(size int) int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	skipped := max(0, j.Output().Len()-int64(size)-j.cursor)
	j.cursor += skipped
	return skipped
}

// NewDenials lists the denials that no earlier call returned.
func (j *Job) NewDenials() []sandbox.Denial {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh := slices.DeleteFunc(j.Denials(), func(d sandbox.Denial) bool { return slices.Contains(j.told, d) })
	j.told = append(j.told, fresh...)
	return fresh
}

type jobList struct {
	mu   sync.Mutex
	last int
	all  []*Job
	// finished is in order of ending.
	finished []*Job
}

// StartJob starts a background job.
func (t *Table) StartJob(owner, label string, spec Spec) (*Job, error) {
	l := &t.jobs
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.prune() >= MaxRunningJobs {
		return nil, fmt.Errorf("%w: %d are running already; stop one first", ErrTooManyJobs, MaxRunningJobs)
	}
	p, err := t.start(spec, true)
	if err != nil {
		return nil, err
	}
	l.last++
	job := &Job{Process: p, Number: l.last, Owner: owner, Label: label}
	l.all = append(l.all, job)
	return job, nil
}

// prune forgets the jobs that ended longest ago and counts the running ones.
func (l *jobList) prune() (running int) {
	for _, job := range l.all {
		if job.Running() {
			running++
		} else if !slices.Contains(l.finished, job) {
			l.finished = append(l.finished, job)
		}
	}
	extra := max(0, len(l.finished)-MaxFinishedJobs)
	l.all = slices.DeleteFunc(l.all, func(job *Job) bool { return slices.Contains(l.finished[:extra], job) })
	l.finished = slices.Delete(l.finished, 0, extra)
	return running
}

// Jobs lists the running and the recently finished jobs by number.
func (t *Table) Jobs() []*Job {
	t.jobs.mu.Lock()
	defer t.jobs.mu.Unlock()
	t.jobs.prune()
	return slices.Clone(t.jobs.all)
}

// Job finds a job by its number.
func (t *Table) Job(number int) (*Job, bool) {
	for _, job := range t.Jobs() {
		if job.Number == number {
			return job, true
		}
	}
	return nil, false
}

// StopJobs stops one owner's running jobs and counts those that are gone.
func (t *Table) StopJobs(ctx context.Context, owner string) (int, error) {
	return t.stopJobs(ctx, func(job *Job) bool { return job.Owner == owner })
}

// StopAllJobs stops every running job and counts those that are gone.
func (t *Table) StopAllJobs(ctx context.Context) (int, error) {
	return t.stopJobs(ctx, func(*Job) bool { return true })
}

func (t *Table) stopJobs(ctx context.Context, match func(*Job) bool) (int, error) {
	var running []*Process
	for _, job := range t.Jobs() {
		if job.Running() && match(job) {
			running = append(running, job.Process)
		}
	}
	return stopAll(ctx, running)
}
