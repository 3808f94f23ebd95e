package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/plain"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/trust"
	"example.com/bulkhead/host/tui"
)

func interactiveCommand() *cobra.Command {
	options := chat.Options{Session: session.Options{Workspace: "."}}
	cmd := &cobra.Command{
		Use:   "bulkhead [PROMPT]",
		Short: "A coding agent for the models that you run yourself",
		Long:  "Bulkhead works on the code in the current folder. With no command, it starts a conversation.",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := session.OpenProject(".", cmd.Flags())
			if err != nil {
				return err
			}
			if err := errors.Join(offerTrustFirst(&options, project), project.Close()); err != nil {
				return err
			}
			options.Session.Flags, options.Language, options.Version = cmd.Flags(), phrase.Choose(project.Config.Language), version()
			options.Watched = isTerminal(os.Stdin) && isTerminal(os.Stdout)
			if options.Watched && !project.Config.NoTUI && os.Getenv("TERM") != "dumb" {
				return tui.Run(cmd.Context(), options, strings.Join(args, " "))
			}
			return plain.NewConsole(os.Stdin, os.Stdout, os.Stderr).Run(cmd.Context(), options, strings.Join(args, " "))
		},
	}
	sessionFlags(cmd, &options.Session)
	cmd.Flags().Bool("no-tui", false, "read and print plain lines, as in a pipe")
	return cmd
}

// offerTrustFirst has the conversation begin with the question, if there is anything to trust.
func offerTrustFirst(options *chat.Options, project *session.Project) error {
	dir, status := project.Root.Dir(), project.Trust()
	if err := trust.CheckFolder(dir, project.Dirs.Home); err != nil || !status.HasProject || status.Trusted || status.Problem != "" {
		return err
	}
	grant, err := trust.Offer(project.Dirs, dir)
	if err != nil {
		return err
	}
	// Read again, so that what is shown is no older than what would be trusted.
	if status, err = trust.Check(project.Dirs, dir); err != nil {
		return err
	}
	var shown strings.Builder
	showProject(&shown, dir, status)
	options.Untrusted, options.Grant = shown.String(), grant
	return nil
}
