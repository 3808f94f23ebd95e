package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/trust"
)

func init() { register(trustCommand) }

func trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project's settings, plugins and skills load",
		Long: `Show what this project would load, and ask whether to trust it. Trust lasts until
any of those files changes. In a script, answer with --yes.`,
		Args: cobra.NoArgs,
	}
	show := cmd.Flags().Bool("show", false, "only show what would load")
	revoke := cmd.Flags().Bool("revoke", false, "take trust back")
	asJSON := cmd.Flags().Bool("json", false, "only print where the project stands, as JSON")
	cmd.MarkFlagsMutuallyExclusive("show", "revoke", "json")
	// It opens no project, as trust must be revocable when the settings are broken.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dirs, err := config.FindDirs()
		if err != nil {
			return err
		}
		dir, err := os.Getwd()
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return err
		}
		if *revoke {
			return conclude(cmd, trust.Revoke(dirs, dir), "This project is not trusted now.")
		}
		status, err := trust.Check(dirs, dir)
		switch err = errors.Join(trust.CheckFolder(dir, dirs.Home), err); {
		case err == nil && *asJSON:
			return terminal.WriteJSON(cmd.OutOrStdout(), status)
		case err != nil || !status.HasProject:
			return conclude(cmd, err, "This project has no settings, plugins, skills or commands, so there is nothing to trust.")
		}
		return offerTrust(cmd, config.Options{Dirs: dirs, Workspace: dir, Trusted: true, CheckRule: rule.Check}, status, !*show)
	}
	return cmd
}

func offerTrust(cmd *cobra.Command, options config.Options, status trust.Status, ask bool) error {
	grant, err := trust.Offer(options.Dirs, options.Workspace)
	if err != nil {
		return err
	}
	showProject(cmd.OutOrStdout(), options.Workspace, status)
	if settings, err := config.Load(options); err != nil {
		cmd.PrintErrln("warning:", terminal.Safe(err.Error()))
	} else {
		printWarnings(cmd, settings)
	}
	switch {
	case status.Trusted:
		return conclude(cmd, nil, "This project is trusted.")
	case !ask:
		return conclude(cmd, nil, "This project is not trusted.")
	}
	if err := confirmer(cmd)("", "Trust this project?"); err != nil {
		return fmt.Errorf("the project is not trusted: %w", err)
	}
	return conclude(cmd, grant(), "This project is trusted until one of these files changes.")
}

// showProject prints the settings in full, since they can start programs and
// grant rights, and names every other file.
func showProject(out io.Writer, dir string, status trust.Status) {
	line := func(text string) { fmt.Fprintln(out, strings.ReplaceAll(terminal.Safe(text), "\n", "␊")) }
	line("Trust lets " + dir + " load:")
	for _, name := range status.Files {
		line("  " + name)
		if name != config.MCPFile && (!strings.HasPrefix(name, config.ProjectDir+"/") || !strings.EqualFold(path.Ext(name), ".toml")) {
			continue
		}
		text, err := config.ReadText(filepath.Join(dir, name))
		if err != nil {
			line("    " + err.Error())
		}
		for content := range strings.Lines(string(text)) {
			if content = strings.TrimSpace(content); content != "" {
				line("    | " + content)
			}
		}
	}
	if len(status.Changes) > 0 {
		line("Added, changed or removed since you trusted it: " + strings.Join(status.Changes, ", "))
	}
}
