package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/plain"
	"example.com/bulkhead/host/session"
)

func interactiveCommand() *cobra.Command {
	options := session.Options{Workspace: "."}
	cmd := &cobra.Command{
		Use:   "bulkhead [PROMPT]",
		Short: "A coding agent for the models that you run yourself",
		Long:  "Bulkhead works on the code in the current folder. With no command, it starts a conversation.",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			console := plain.NewConsole(os.Stdin, os.Stdout, os.Stderr)
			options.Flags, options.Emit, options.Ask = cmd.Flags(), console.Print, console.Ask
			s, err := session.Open(options)
			if err != nil {
				return err
			}
			return errors.Join(console.Run(cmd.Context(), s, strings.Join(args, " ")), s.Close())
		},
	}
	sessionFlags(cmd, &options)
	return cmd
}
