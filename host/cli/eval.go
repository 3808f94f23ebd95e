package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/eval"
	"example.com/bulkhead/host/rule"
)

func init() { register(evalCommand) }

// evaluation is one call of `bulkhead eval`.
type evaluation struct {
	options        eval.Options
	choice         eval.Choice
	agent          eval.Agent
	tasks          string
	list, validate bool
	asJSON         *bool
}

func evalCommand() *cobra.Command {
	var e evaluation
	cmd := &cobra.Command{
		Use:   "eval [TASK...]",
		Short: "See how well a model does on small coding tasks",
		Long: `Work on each task in a temporary folder, then run a grader that the model has not seen.
Tasks run from the easiest up, and Ctrl+C reports those that are done.`,
		Example: `  bulkhead eval --level easy
  bulkhead eval 'py-*' --model other --keep results
  bulkhead eval --tasks ./tasks --validate`,
		RunE: e.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&e.tasks, "tasks", "", "use the task or tasks in this `folder` instead of the built-in ones")
	flags.StringSliceVar(&e.choice.Languages, "lang", nil, "only tasks in this `language`, such as go, python or javascript")
	flags.StringSliceVar(&e.choice.Levels, "level", nil, "only tasks of this `level`: easy, medium, hard")
	flags.StringSliceVar(&e.choice.Sets, "set", nil, "only tasks of this `set`: tuning, held-out")
	flags.DurationVar(&e.options.TimeLimit, "time-limit", 10*time.Minute, "the agent's `time` for each task")
	flags.DurationVar(&e.options.GradeLimit, "grade-limit", 2*time.Minute, "the grader's `time` for each task")
	flags.StringVar(&e.options.Keep, "keep", "", "save each task's files and logs in this new `folder`")
	flags.StringVar(&e.agent.Command, "agent", "", "grade another agent: a `command` that takes the request as its last argument")
	flags.BoolVar(&e.agent.Unconfined, "unconfined", false, "run that command outside the sandbox, with all of your rights")
	flags.BoolVar(&e.list, "list", false, "list the tasks")
	flags.BoolVar(&e.validate, "validate", false, "check that each grader fails at the start and passes on the solution")
	e.asJSON = jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("list", "validate", "agent")
	return cmd
}

func (e *evaluation) run(cmd *cobra.Command, names []string) error {
	if e.options.TimeLimit <= 0 || e.options.GradeLimit <= 0 {
		return usageError{errors.New("a time limit must be more than zero, such as 90s or 5m")}
	} else if e.agent.Command == "" && (e.agent.Unconfined || cmd.Flags().Changed("agent")) {
		return usageError{errors.New("there is no other agent to run; give its command with --agent")}
	}
	suite, err := eval.BuiltIn()
	if cmd.Flags().Changed("tasks") {
		suite, err = eval.Load(e.tasks)
	}
	if err != nil {
		return err
	}
	e.choice.Names, e.options.Hide = names, suite.Places()
	if suite, err = suite.Pick(e.choice); err != nil {
		return usageError{err}
	}
	if e.list {
		return list(cmd.OutOrStdout(), *e.asJSON, suite, []string{"TASK", "LANGUAGE", "LEVEL", "SET", "REQUEST"}, func(t *eval.Task) []string {
			return []string{t.Name, t.Language, t.Level, t.Set(), t.Request}
		})
	}
	if err := e.configure(cmd.InheritedFlags()); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	lab, err := eval.Open(e.options)
	if err != nil {
		return err
	}
	report := &eval.Report{Out: os.Stdout, Progress: os.Stderr, JSON: *e.asJSON, Live: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", Tasks: suite}
	err = e.runTasks(ctx, lab, report)
	total, endErr := report.End()
	if err = errors.Join(err, endErr, lab.Close()); err == nil && e.validate && total.Failed > 0 {
		return status(exitError)
	}
	return err
}

func (e *evaluation) runTasks(ctx context.Context, lab *eval.Lab, report *eval.Report) error {
	e.agent.Watch = report.Watch
	try := func(ctx context.Context, task *eval.Task) (eval.Result, error) { return lab.Run(ctx, task, e.agent) }
	if e.validate {
		try = lab.Validate
	}
	for _, task := range report.Tasks {
		report.Begin()
		result, err := try(ctx, task)
		if err == nil {
			err = report.Add(result)
		}
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return nil
}

// configure reads the user's settings, but not those of the current folder.
func (e *evaluation) configure(flags *pflag.FlagSet) (err error) {
	o := &e.options
	if o.Dirs, err = config.FindDirs(); err != nil {
		return err
	}
	if o.Config, err = config.Load(config.Options{Dirs: o.Dirs, Flags: flags, CheckRule: rule.Check}); err != nil {
		return err
	}
	if policy := o.Config.Policy; e.agent.Unconfined && policy.NoOutside {
		return fmt.Errorf("%s allows no command outside the sandbox; leave out --unconfined", policy.File)
	} else if err := policy.CheckServer(o.Config.Server); err != nil {
		return err
	}
	if server, err := url.Parse(o.Config.URL); err == nil && server.Host != "" {
		e.agent.Hosts = []string{net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), map[string]string{"http": "80", "https": "443"}[server.Scheme]))}
	}
	e.agent.Flags = passOn(flags, o.Config)
	if o.Keep != "" {
		o.Keep, err = eval.MakeKeep(o.Keep)
		o.Hide = append(o.Hide, o.Keep)
	}
	return err
}

// passOn repeats the flags that were given, for a run in another folder.
func passOn(flags *pflag.FlagSet, settings *config.Config) (arguments []string) {
	resolved := map[string][]string{"allow-read": settings.AllowRead, "allow-write": settings.AllowWrite}
	if len(settings.Bundles) > 0 && settings.Bundles[0].Origin == config.BundlePath {
		if file, err := filepath.Abs(settings.Bundles[0].File); err == nil {
			resolved["bundle"] = []string{file}
		}
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values, isPath := resolved[flag.Name]
		if !isPath {
			values = []string{flag.Value.String()}
		}
		for _, value := range values {
			arguments = append(arguments, "--"+flag.Name+"="+value)
		}
	})
	return arguments
}
