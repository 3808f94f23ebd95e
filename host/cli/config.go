package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/sdk/paths"
)

func init() { register(configCommand) }

func configCommand() *cobra.Command {
	return family("config", "Look at the settings", explainCommand())
}

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [KEY]",
		Short: "Show each setting and where it came from",
		Long:  "Show every layer's value for one key, or for all, weakest first. Keys and passwords are left out.",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
		key := strings.Join(args, "")
		if err := config.CheckKey(key); key != "" && err != nil {
			return usageError{err}
		}
		printWarnings(cmd, project.Config)
		origins := project.Config.Explain(key)
		if len(origins) == 0 {
			cmd.PrintErrln(terminal.Safe(key), "is not set; you can set it in", terminal.Safe(project.Dirs.UserFile()))
			return nil
		}
		for i, o := range origins {
			origins[i].Value = project.Secrets.MaskValue(o.Key, o.Value)
		}
		return list(cmd.OutOrStdout(), *asJSON, origins, []string{"KEY", "VALUE", "FROM"}, func(o config.Origin) []string {
			from := shortSource(o, project)
			if !o.InForce {
				from += " (overridden)"
			}
			return []string{o.Key, o.Value, from}
		})
	})
	return cmd
}

func shortSource(o config.Origin, project *session.Project) string {
	if rel, ok := paths.Within(project.Root.Dir(), o.Source); ok {
		return filepath.FromSlash(rel)
	}
	if rel, ok := paths.Within(project.Dirs.Home, o.Source); ok {
		return filepath.Join("~", rel)
	}
	return o.Source
}

func printWarnings(cmd *cobra.Command, settings *config.Config) {
	for _, warning := range settings.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", terminal.Safe(warning))
	}
}
