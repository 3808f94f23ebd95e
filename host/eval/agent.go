package eval

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// Agent is who does the tasks: Bulkhead, unless Command is set.
type Agent struct {
	// Flags are passed to `bulkhead run`, and Watch sees its events.
	Flags []string
	Watch event.Sink

	// Command is a shell line, which gets the request as one more argument.
	Command string
	// Hosts are what Command may reach besides those in the settings.
	Hosts []string
	// Unconfined runs Command outside the sandbox, where it can read the graders.
	Unconfined bool
}

// attempt is what an agent did, before grading.
type attempt struct {
	exit
	// problem says why the agent stopped short.
	problem string
	work    *Work
	log     string
}

// Run has the agent attempt a task, and grades what it leaves, however it stopped.
// An error means that no further task can be expected to run.
func (l *Lab) Run(ctx context.Context, task *Task, agent Agent) (Result, error) {
	if missing := task.missing(); missing != "" {
		return Result{Task: task, Status: Skipped, Reason: missing}, nil
	}
	if err := l.begin(task, startDir); err != nil {
		return Result{}, err
	}
	if err := l.agent.warm(ctx, task, l.hidden()); err != nil {
		return Result{}, err
	}
	try := l.runBulkhead
	if agent.Command != "" {
		try = l.runOther
	}
	a, err := try(ctx, task, agent)
	if err != nil {
		return Result{}, err
	} else if a.late {
		a.problem = fmt.Sprintf("stopped at the time limit of %s", l.TimeLimit)
	}
	v, err := l.grade(ctx, task)
	if err != nil {
		return Result{}, err
	}
	result := Result{Task: task, Status: Passed, Reason: v.fault, Stopped: a.problem, Work: a.work, Seconds: seconds(a.elapsed)}
	if v.fault != "" {
		result.Status = Failed
	}
	return result, l.keep(task, map[string]string{"agent.log": a.log, "grader.log": v.output})
}

// hidden includes this program, which holds the built-in graders and solutions.
func (l *Lab) hidden() []string { return slices.Concat(l.Hide, []string{l.grader.dir, l.self}) }

func (l *Lab) runOther(ctx context.Context, task *Task, agent Agent) (attempt, error) {
	policy := sandbox.Policy{Read: l.Config.AllowRead, Write: l.Config.AllowWrite, Hide: l.hidden(), Hosts: agent.Hosts, Outside: agent.Unconfined}
	if !l.Config.Offline {
		policy.Network, policy.Hosts = l.Config.AllowNetwork, slices.Concat(agent.Hosts, l.Config.AllowHosts)
	}
	allowEnv := l.Config.AllowEnv
	if agent.Unconfined {
		allowEnv = []string{"*"}
	}
	output := &process.Output{}
	ended, err := l.agent.run(ctx, command{
		argv:     append(process.Shell(strings.TrimSpace(agent.Command)+` "$1"`), "agent", task.Request),
		allowEnv: allowEnv, policy: policy, limit: l.TimeLimit, stdout: output, stderr: output,
	})
	a := attempt{exit: ended, log: output.Text(maxLog)}
	if ended.code != 0 {
		a.problem = fmt.Sprintf("the agent exited with %d: %s", ended.code, lastLine(a.log))
	}
	// These are the shell's statuses for a program that it cannot run or find.
	if err == nil && (ended.code == 126 || ended.code == 127) {
		err = fmt.Errorf("%s; it runs in the task's folder, so give its full path", a.problem)
	}
	return a, err
}

// runBulkhead runs this program as a user would, with state of its own.
func (l *Lab) runBulkhead(ctx context.Context, task *Task, agent Agent) (attempt, error) {
	events, stdout := io.Pipe()
	log := &process.Output{}
	followed := make(chan event.Outcome)
	go func() { followed <- follow(events, log, agent.Watch) }()
	ended, err := l.agent.run(ctx, command{
		argv: slices.Concat([]string{l.self, "run", "--json"}, agent.Flags, []string{"--", task.Request}),
		env:  l.environment(), allowEnv: []string{"*"}, policy: sandbox.Policy{Outside: true}, limit: l.TimeLimit, stdout: stdout, stderr: log,
	})
	stdout.Close()
	outcome := <-followed
	a := attempt{exit: ended, problem: outcome.Problem, work: &Work{outcome.Steps, outcome.Usage}, log: log.Text(maxLog)}
	// A server that is down or refuses says nothing about the model.
	if err == nil && !ended.late && (outcome.Reason == "" || outcome.Reason == event.Failed && outcome.Usage.Input == 0) {
		err = errors.New(cmp.Or(outcome.Problem, "the agent broke off: "+lastLine(a.log)))
	}
	return a, err
}

// environment moves Bulkhead's state to the bench, and denies it what is hidden.
func (l *Lab) environment() []string {
	const deny = "BULKHEAD_DENY"
	rules := strings.FieldsFunc(os.Getenv(deny), func(r rune) bool { return r == ',' })
	for _, path := range l.hidden() {
		rules = append(rules, "Read(/"+strings.Map(wildcard, path)+")")
	}
	return []string{
		"XDG_STATE_HOME=" + filepath.Dir(l.agent.dirs.State), "XDG_CACHE_HOME=" + filepath.Dir(l.agent.dirs.Cache),
		deny + "=" + strings.Join(rules, ","),
	}
}

// wildcard stands in for the characters that mean something in a list of rules, which has no escapes.
func wildcard(r rune) rune {
	if strings.ContainsRune(`,()[]{}*\`, r) {
		return '?'
	}
	return r
}

// follow reads `run --json` to its end, and logs all but the pieces of replies.
func follow(events io.Reader, log io.Writer, watch event.Sink) (outcome event.Outcome) {
	lines := bufio.NewReader(events)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return outcome
		}
		var e event.Event
		switch event.Type(gjson.GetBytes(line, "type").Str) {
		case event.Text, event.Reasoning, event.Drafting:
			continue
		case event.Ended:
			_ = json.Unmarshal(line, &outcome) // Without a reason, the run counts as broken off.
		default:
			if json.Unmarshal(line, &e) == nil {
				watch(e)
			}
		}
		_, _ = log.Write(line) // An Output takes any write.
	}
}
