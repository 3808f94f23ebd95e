// Package task hands pieces of a job to workers. The host runs them; this plugin
// words the requests and the reports.
package task

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"example.com/bulkhead/sdk"
)

// guidance reaches the model once, with the first result.
const guidance = `On workers: split a job, unasked, when it has independent parts or more files than you can hold. ` +
	`A worker sees only its brief: give the goal, the steps, what not to touch, and when it is done. ` +
	`Start independent pieces in one reply; give each its own files, or a worktree. ` +
	`Gather with Workers wait, merge worktrees with Workers merge, then check the whole yourself.`

// Plugin offers Task and Workers.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "task",
		Version:     "1.0.0",
		Description: "Hands pieces of a job to workers",
		Permissions: []sdk.Permission{sdk.Workers},
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.Spec{
				Name:        "Task",
				Description: "Give a piece of a big job to a worker with a fresh window; only its summary comes back. Several in one reply run side by side.",
				Short:       "Delegate part of a big job",
				Aliases:     []string{"agent", "subagent", "spawn_agent", "delegate", "new_task"},
				Subject:     "purpose",
				Concurrent:  true,
				Guidance:    guidance,
			}, start),
			sdk.NewTool(sdk.Spec{
				Name:        "Workers",
				Description: "List your workers, or wait for, message, merge or stop one (all, with no name).",
				Short:       "List or steer workers",
				Subject:     "name",
			}, steer),
		},
	}
}

type taskArgs struct {
	Purpose    string `json:"purpose,omitempty" jsonschema:"a few words" alias:"description,title,goal,목적"`
	Task       string `json:"task" jsonschema:"goal, steps, what not to touch, when it is done" alias:"prompt,instructions,message,brief,할일"`
	Name       string `json:"name,omitempty" alias:"이름"`
	Mode       string `json:"mode,omitempty" jsonschema:"a work mode; ask is read-only" alias:"모드"`
	Model      string `json:"model,omitempty" jsonschema:"a profile that the user set up" alias:"profile,모델"`
	Effort     string `json:"effort,omitempty"`
	Worktree   bool   `json:"worktree,omitempty" jsonschema:"on its own git branch, to merge later"`
	Background bool   `json:"background,omitempty" jsonschema:"return at once" alias:"run_in_background"`
}

func start(_ context.Context, call *sdk.Call, args taskArgs) (sdk.Result, error) {
	if strings.TrimSpace(args.Task) == "" {
		return sdk.Result{}, errors.New("task is empty; write the worker's brief there")
	}
	worker, err := call.StartWorker(sdk.Task{
		Name: args.Name, Purpose: args.Purpose, Brief: args.Task, Mode: args.Mode, Profile: args.Model, Effort: args.Effort,
		Worktree: args.Worktree, Background: args.Background,
	})
	if err != nil {
		return sdk.Result{}, err
	}
	return sdk.Result{Text: report([]sdk.Worker{worker}, call.Budget), Failed: !sound(worker)}, nil
}

type workersArgs struct {
	Name   string `json:"name,omitempty" alias:"worker,id,이름"`
	Action string `json:"action,omitempty" enum:"list,wait,send,merge,stop" alias:"동작"`
	Text   string `json:"text,omitempty" jsonschema:"for send" alias:"message,prompt,task,내용"`
}

func steer(_ context.Context, call *sdk.Call, args workersArgs) (sdk.Result, error) {
	if args.Text != "" && args.Action != "send" {
		return sdk.Result{}, errors.New(`text goes only with the action "send"`)
	}
	action := cmp.Or(args.Action, "list")
	workers, err := call.SteerWorkers(args.Name, action, args.Text)
	switch {
	case err != nil:
		return sdk.Result{}, err
	case len(workers) == 0:
		return sdk.Textf("You have no workers.\n%s", guidance), nil
	case action == "list" && args.Name == "":
		for i := range workers {
			workers[i].Summary, workers[i].Files = workers[i].Purpose, nil
		}
	}
	return sdk.Result{Text: report(workers, call.Budget)}, nil
}
