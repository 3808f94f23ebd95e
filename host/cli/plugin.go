package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/scaffold"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/toolbox"
)

func init() {
	register(func() *cobra.Command {
		return family("plugin", "Write, test, install and list plugins",
			pluginNewCommand(), pluginInstallCommand(), pluginListCommand(), pluginRemoveCommand(), pluginTrialCommand())
	})
}

const offlineBuild = "The first build downloads gRPC and other libraries. For a machine with no network, run\n" +
	"`go mod vendor` in the folder on one that has it, and copy the folder."

func pluginNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME",
		Short: "Write a working Go plugin into ./NAME",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, tool, err := scaffold.Write(args[0])
			return conclude(cmd, err, terminal.Safe(fmt.Sprintf("Wrote %s, with the tool %s in main.go. Next:\n  cd %[1]s\n  go build\n  bulkhead plugin install %[3]s\n"+offlineBuild,
				args[0], tool, toolbox.FileName(name))))
		},
	}
}

func pluginInstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install PATH",
		Short: "Install a built plugin, after showing what it may do",
		Long: `Show a plugin's permissions and, once you accept them, copy it into your plugin folder
and pin its checksum. In a script, accept with --yes. A running Bulkhead has it at its next turn.`,
		Args: cobra.ExactArgs(1),
		RunE: withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
			target, err := project.Shelf().Install(cmd.Context(), args[0], confirmer(cmd))
			if err != nil {
				return err
			}
			// A clash or a pin is better met now than at the next turn.
			listings, amiss := project.ListPlugins(cmd.Context())
			printProblems(cmd, slices.DeleteFunc(listings, func(l install.Listing) bool { return l.Path != target }), amiss)
			return conclude(cmd, nil, terminal.Safe("Installed "+target+"."))
		}),
	}
}

func pluginListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the plugins, their tools and what they cost",
		Long: `List every plugin that is found. TOKENS is what its tools add to the prompt, with short
and with full descriptions. A tool in brackets is left out by the settings or the bundle.`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		listings, amiss := project.ListPlugins(cmd.Context())
		err := list(cmd.OutOrStdout(), *asJSON, listings, []string{"NAME", "VERSION", "ORIGIN", "PERMISSIONS", "TOKENS", "TOOLS"}, pluginRow)
		if *asJSON {
			listings = nil
		}
		printProblems(cmd, listings, amiss)
		return cmp.Or(err, cmd.Context().Err())
	})
	return cmd
}

func pluginRow(l install.Listing) []string {
	var tools []string
	for _, tool := range l.Tools {
		if !tool.Chosen {
			tool.Name = "(" + tool.Name + ")"
		}
		tools = append(tools, tool.Name)
	}
	row := []string{l.Name, l.Version, string(l.Origin), strings.Join(l.Permissions, ","), fmt.Sprintf("%d-%d", l.LeastTokens, l.Tokens), strings.Join(tools, " ")}
	if !l.Loaded {
		row[4], row[5] = "", "not loaded"
	} else if l.Discovers && len(tools) == 0 {
		row[4], row[5] = "", "from its settings; not listed yet"
	}
	return row
}

func printProblems(cmd *cobra.Command, listings []install.Listing, more error) {
	for _, l := range listings {
		if l.Problem != "" {
			cmd.PrintErrln(terminal.Safe(l.Problem))
		}
	}
	if more != nil {
		cmd.PrintErrln(terminal.Safe(more.Error()))
	}
}

func pluginRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a plugin that you installed",
		Args:  cobra.ExactArgs(1),
		RunE: withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
			return conclude(cmd, project.Shelf().Remove(cmd.Context(), args[0], project.Sources()), "Removed plugin "+args[0]+".")
		}),
	}
}
