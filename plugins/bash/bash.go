// Package bash offers the Bash tool. The host runs, confines and bounds the
// command; this package words the result.
package bash

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/bulkhead/plugins/internal/jobtext"
	"example.com/bulkhead/sdk"
)

// Plugin declares the Bash tool.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "bash",
		Version:     "0.1.0",
		Description: "Runs shell commands in the sandbox.",
		Permissions: []sdk.Permission{sdk.Run},
		Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{
			Name:        "Bash",
			Short:       "Run a shell command.",
			Description: "Run a shell command. Each starts in the workspace root, with no input.",
			Subject:     "command",
			Aliases: []string{
				"shell", "sh", "run", "exec", "execute", "cmd", "terminal", "run_command", "exec_command",
				"execute_command", "shell_command", "run_shell", "run_shell_command", "run_bash", "execute_bash",
				"run_terminal_cmd", "run_terminal_command", "run_in_terminal", "local_shell", "명령", "실행",
			},
		}, run)},
	}
}

type arguments struct {
	Command    string `json:"command" alias:"cmd,script,command_line,shell_command,commands,명령,명령어"`
	Timeout    int    `json:"timeout,omitempty" jsonschema:"ms" alias:"timeout_ms,timeout_millis,timeout_seconds,timeout_sec,제한시간"`
	Background bool   `json:"background,omitempty" jsonschema:"keep running as a job, for servers" alias:"run_in_background,is_background,bg,detach,백그라운드"`
}

func run(_ context.Context, call *sdk.Call, args arguments) (sdk.Result, error) {
	if strings.TrimSpace(args.Command) == "" {
		return sdk.Result{}, errors.New("command is empty; give the shell command to run")
	}
	job, err := call.Run(sdk.Command{
		Line:       args.Command,
		Timeout:    timeout(args.Timeout),
		Background: args.Background,
		MaxBytes:   jobtext.MaxBytes(call.Budget),
	})
	if err != nil {
		return sdk.Result{}, err
	}
	failed := jobtext.Failed(job) || job.State == sdk.Stopped
	return sdk.Result{Text: jobtext.Report(job, notes(job, args.Background)...), Failed: failed}, nil
}

func notes(job sdk.Job, background bool) []string {
	status := jobtext.Status(job)
	switch {
	case job.State == sdk.Running:
		return []string{status, fmt.Sprintf("read or stop it with Jobs job=%d", job.Number)}
	case job.State == sdk.TimedOut:
		return []string{status, "raise timeout (ms), or set background=true if it keeps running"}
	case background:
		return []string{status, "it ended at once and is not running"}
	case job.State != sdk.Exited || job.ExitCode != 0:
		return []string{status}
	case jobtext.Silent(job):
		return []string{"no output"}
	}
	return nil
}

// timeout reads a number too small to be milliseconds as seconds: nobody gives
// a command less than a second. Zero leaves the choice to the host.
func timeout(n int) time.Duration {
	const most = int(24 * time.Hour / time.Millisecond)
	if n < 1000 {
		return time.Duration(max(n, 0)) * time.Second
	}
	return time.Duration(min(n, most)) * time.Millisecond
}
