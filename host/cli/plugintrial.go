package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/conformance"
	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/plain"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/toolbox"
)

// trialSilence is ample for a tool in a workspace of one file.
const trialSilence = 20 * time.Second

func pluginTrialCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test PLUGIN [TOOL [JSON]]",
		Short: "Check a plugin against the protocol, or call one of its tools",
		Long: `PLUGIN is a name or a path. Alone, it is checked against the protocol in a temporary
workspace, with every effect refused. With TOOL and its arguments, the tool is called in this
workspace as a model would call it in ` + "`bulkhead run`, and `bulkhead undo` takes its changes back.",
		Args: cobra.RangeArgs(1, 3),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return callTool(cmd, append(args, "{}"), *asJSON)
		}
		return withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
			return checkPlugin(cmd, project, args[0], *asJSON)
		})(cmd, args)
	}
	return cmd
}

// examine finds a plugin and has it describe itself afresh.
func examine(cmd *cobra.Command, project *session.Project, nameOrPath string, confirm install.Confirm) (*toolbox.Plugin, error) {
	plugin, err := project.Shelf().Lookup(nameOrPath, project.Sources())
	if err != nil {
		return nil, err
	}
	project.Catalog.Forget(plugin)
	return plugin, project.Shelf().Examine(cmd.Context(), []*toolbox.Plugin{plugin}, nil, confirm)
}

func checkPlugin(cmd *cobra.Command, project *session.Project, nameOrPath string, asJSON bool) (failed error) {
	plugin, err := examine(cmd, project, nameOrPath, confirmer(cmd))
	if err != nil {
		return err
	}
	report := func(o conformance.Outcome) {
		line := "ok    " + o.Check
		if !o.Passed {
			line, failed = "FAIL  "+o.Check+": "+o.Problem, fmt.Errorf("plugin %s does not keep to the protocol", plugin.Name)
		}
		err = errors.Join(err, printEither(cmd, asJSON, o, line))
	}
	silence := cmp.Or(time.Duration(project.Config.ToolTimeout)*time.Second, trialSilence)
	stopped := conformance.Run(cmd.Context(), project.Launcher, plugin, silence, report)
	return cmp.Or(stopped, err, failed)
}

func callTool(cmd *cobra.Command, args []string, asJSON bool) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	cmd.SetContext(ctx)
	printer := &plain.Printer{Progress: cmd.ErrOrStderr()}
	s, err := session.Open(session.Options{Workspace: ".", Flags: cmd.Flags(), Emit: printer.Print})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	confirm := confirmer(cmd)
	plugin, err := examine(cmd, s.Project, args[0], confirm)
	if err == nil && !s.Shelf().Accepted(plugin) {
		err = confirm(s.Shelf().Summary(plugin), "Let it make this call?")
	}
	if err != nil {
		return err
	}
	result, err := s.Try(ctx, plugin, args[1], args[2])
	if err != nil {
		return err
	}
	shown := map[string]any{"text": result.Text, "failed": result.Failed, "files": append([]string{}, result.Files...)}
	if err := printEither(cmd, asJSON, shown, result.Text); err != nil || !result.Failed {
		return err
	}
	return status(exitError)
}

func printEither(cmd *cobra.Command, asJSON bool, value any, text string) error {
	if asJSON {
		return terminal.WriteJSON(cmd.OutOrStdout(), value)
	}
	return conclude(cmd, nil, terminal.Safe(text))
}
