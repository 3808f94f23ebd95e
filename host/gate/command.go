package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/guard"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
	"example.com/bulkhead/sdk/text"
)

const (
	defaultTimeout = 2 * time.Minute
	checkTimeout   = 30 * time.Minute
	defaultOutput  = 30_000
	// maxReruns bounds the grants that one command is offered, one after another.
	maxReruns = 4
)

func (c *call) run(ctx context.Context, a *action, request *protocol.Run) (*protocol.Reply, error) {
	job, err := c.command(ctx, a, request)
	return &protocol.Reply{Kind: &protocol.Reply_Job{Job: job}}, err
}

// Check runs the user's check command. It returns its output if it failed.
func (t *Turn) Check(ctx context.Context, command string, maxBytes int) (failure string, err error) {
	job, notes, err := t.Own(ctx, "check", command, maxBytes)
	if err != nil || job.GetExitCode() == 0 && job.GetState() == "exited" {
		return "", err
	}
	return fmt.Sprintf("%s\n[%s, status %d]\n%s", job.GetOutput(), job.GetState(), job.GetExitCode(), notes), nil
}

// Own runs a command that the person gave. It needs no approval of itself, but is
// guarded, sandboxed, snapshotted and audited like any other. Its output is masked.
func (t *Turn) Own(ctx context.Context, purpose, command string, maxBytes int) (job *protocol.Job, notes string, err error) {
	c := &call{Turn: t, plugin: &toolbox.Plugin{}, shown: event.Call{Tool: purpose, Subject: command}}
	err = c.audited(action{effect: "run", target: command}, func(a *action) error {
		job, err = c.command(ctx, a, &protocol.Run{Command: command, TimeoutMs: uint64(checkTimeout.Milliseconds()), MaxBytes: uint32(maxBytes)})
		return err
	})
	notes = c.finish("")
	if job != nil {
		job.Output = t.Secrets.Mask(job.GetOutput())
	}
	return job, notes, err
}

func (c *call) command(ctx context.Context, a *action, request *protocol.Run) (*protocol.Job, error) {
	line := request.GetCommand()
	policy := c.policy()
	defer c.mentionTmp(line)
	verdict, err := c.clear(ctx, a, line, &policy)
	if err != nil {
		return nil, err
	}
	for reruns := 0; ; reruns++ {
		job, denials, err := c.execute(ctx, a, request, verdict, policy)
		if err != nil {
			c.nameDenials(denials)
			// The keeper's errors arrive as text.
			if strings.HasSuffix(err.Error(), syscall.E2BIG.Error()) {
				err = fmt.Errorf("a command of %d KB is too long for the system; put the text in a file with a tool, and use that", len(line)>>10)
			}
			return nil, err
		}
		a.outcome = fmt.Sprintf("%s, status %d", job.GetState(), job.GetExitCode())
		if policy.Outside {
			a.outcome += ", outside the sandbox"
		}
		switch {
		case job.GetState() == "running":
			c.offerToJob(ctx, line, denials, true)
		case !mayHaveFailed(job, denials):
			// A test that passes may well print the errors that it expects.
			c.nameDenials(slices.DeleteFunc(denials, func(d sandbox.Denial) bool { return d.Inferred }))
		case reruns == maxReruns:
			c.nameDenials(denials)
		case c.offerRerun(ctx, line, denials, &policy):
			continue
		}
		return job, nil
	}
}

// mentionTmp says, once, where the files are that commands have put in /tmp.
func (c *call) mentionTmp(line string) {
	if !strings.Contains(line, plan.Tmp) || c.toldOfTmp.Load() {
		return
	}
	if dir, used := c.Processes.OwnTmp(); used && !c.toldOfTmp.Swap(true) {
		c.tell("[Only commands see their new files in /tmp; the user and later sessions find them in %s.]", dir)
	}
}

// mayHaveFailed is false where a command plainly did without what was blocked, as
// one does that only tried to report its use. After a pipe or in a list, the status
// is another command's.
func mayHaveFailed(job *protocol.Job, denials []sandbox.Denial) bool {
	return job.GetExitCode() != 0 || strings.ContainsAny(strings.TrimSpace(job.GetCommand()), "|;\n") ||
		slices.ContainsFunc(denials, func(d sandbox.Denial) bool { return d.Kind == sandbox.DeniedProtected })
}

// await returns the state in which a process ended. If ctx ends first, so does it.
func await(ctx context.Context, running *process.Process, timeout time.Duration) (state string, err error) {
	select {
	case <-running.Done():
		return "exited", nil
	case <-time.After(timeout):
		return "timed out", running.Stop(ctx)
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), process.InterruptGrace)
		defer cancel()
		return "", cmp.Or(running.Stop(grace), context.Cause(ctx))
	}
}

// execute runs a cleared command once, between two snapshots.
func (c *call) execute(ctx context.Context, a *action, request *protocol.Run, verdict guard.Verdict, policy sandbox.Policy) (*protocol.Job, []sandbox.Denial, error) {
	line := request.GetCommand()
	if !policy.ReadOnly {
		done, err := c.watch(ctx, verdict.Names)
		if err != nil {
			return nil, nil, err
		}
		defer done()
	}
	// A command can outlive the host's chance to record it afterwards.
	a.outcome = "started"
	if err := c.record(a); err != nil {
		return nil, nil, fmt.Errorf("not run, because the audit log cannot be written: %w", err)
	}
	spec := process.Spec{Argv: process.Shell(line), Dir: c.Root.Dir(), Policy: &policy}
	limit := int(cmp.Or(request.GetMaxBytes(), defaultOutput))
	if request.GetBackground() {
		return c.startJob(ctx, line, spec, limit)
	}
	running, err := c.Processes.Start(spec)
	if err != nil {
		return nil, nil, err
	}
	state, err := await(ctx, running, cmp.Or(time.Duration(request.GetTimeoutMs())*time.Millisecond, defaultTimeout))
	if err != nil {
		return nil, running.Denials(), err
	}
	if running.Abandoned() > 0 && state == "exited" {
		c.note("[What it left running was stopped; start a server as a background job instead.]")
	}
	return &protocol.Job{
		Command:   line,
		State:     state,
		ExitCode:  int32(running.ExitCode()),
		Output:    running.Output().Render(limit, c.Legible),
		ElapsedMs: uint64(running.Elapsed().Milliseconds()),
	}, running.Denials(), nil
}

// Legible is a piece of a program's output as text. One that was cut is masked here,
// while what lay around it is at hand. A whole one is left for whoever passes it on.
func (a *Authority) Legible(p process.Piece) string {
	data := readable(string(p.Data))
	if len(p.Before)+len(p.After) == 0 && !p.Growing {
		return data
	}
	return a.Secrets.MaskPart(readable(string(p.Before)), data, readable(string(p.After)), p.Growing)
}

// readable is a program's output as text, without the colours that cost tokens.
func readable(output string) string {
	if decoded, _, err := text.Decode([]byte(output)); err == nil {
		output = decoded
	}
	return ansi.Strip(strings.ToValidUTF8(strings.ReplaceAll(output, "\r\n", "\n"), "\uFFFD"))
}
