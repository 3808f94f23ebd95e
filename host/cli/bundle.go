package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/bundle"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
)

func init() {
	register(func() *cobra.Command {
		return family("bundle", "List, pack and install a team's tool sets",
			bundleListCommand(), bundlePackCommand(), bundleInstallCommand(), bundleRemoveCommand())
	})
}

// withoutBundle is withProject for the commands that must work while the chosen
// bundle is missing or broken.
func withoutBundle(run func(*cobra.Command, []string, *session.Project) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := cmd.Flags().Set("bundle", "default"); err != nil {
			return err
		}
		return withProject(run)(cmd, args)
	}
}

func installer(project *session.Project) bundle.Installer {
	return bundle.Installer{Shelf: project.Shelf(), Sources: project.Sources()}
}

func bundleListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the bundles that can be chosen", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withoutBundle(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		return list(cmd.OutOrStdout(), *asJSON, project.Bundles(), []string{"NAME", "VERSION", "ORIGIN", "EXTENDS", "DESCRIPTION"}, func(b config.Bundle) []string {
			if b.Problem != "" {
				cmd.PrintErrln(terminal.Safe(b.Problem))
				b.Description = "cannot be read"
			}
			return []string{b.Name, b.Version, b.Origin, b.Extends, b.Description}
		})
	})
	return cmd
}

func bundlePackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack BUNDLE",
		Short: "Put a bundle and its plugins into one archive",
		Long:  "BUNDLE is a name or a .toml file. The plugins that it names must be installed here.",
		Args:  cobra.ExactArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "", "write to this `FILE` instead of NAME.zip")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { return cmd.Flags().Set("bundle", args[0]) }
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		printWarnings(cmd, project.Config)
		packed, err := bundle.Pack(project.Config, project.Survey(cmd.Context()), *output)
		plugins := cmp.Or(strings.Join(packed.Plugins, ", "), "none")
		return conclude(cmd, err, terminal.Safe(fmt.Sprintf("Packed %s\n  plugins  %s\n  sha256   %s", packed.File, plugins, packed.SHA256)))
	})
	return cmd
}

func bundleInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install ARCHIVE",
		Short: "Verify and install a packed bundle",
		Long:  "Verify an archive, show its settings and its plugins' permissions, and install it once you\naccept them. It needs no network. In a script, accept with --yes.",
		Args:  cobra.ExactArgs(1),
	}
	sum := cmd.Flags().String("sha256", "", "refuse the archive unless it has this `CHECKSUM`")
	cmd.RunE = withoutBundle(func(cmd *cobra.Command, args []string, project *session.Project) error {
		name, err := installer(project).Install(cmd.Context(), args[0], *sum, confirmer(cmd))
		return conclude(cmd, err, fmt.Sprintf("Installed bundle %s. Choose it with --bundle %[1]s, or bundle = %[1]q in the settings.", name))
	})
	return cmd
}

func bundleRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove an installed bundle with its plugins",
		Args:  cobra.ExactArgs(1),
		RunE: withoutBundle(func(cmd *cobra.Command, args []string, project *session.Project) error {
			return conclude(cmd, installer(project).Remove(cmd.Context(), args[0]), "Removed bundle "+args[0]+".")
		}),
	}
}
