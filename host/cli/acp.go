package cli

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/acp"
)

func init() {
	register(func() *cobra.Command {
		return &cobra.Command{
			Use:   "acp",
			Short: "Work inside an editor, over the Agent Client Protocol",
			Long: `Speak the Agent Client Protocol on standard input and output. An editor starts this
command, and names the folder of each session. Flags apply to every session.`,
			Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				ctx, stop := interruptible(cmd)
				defer stop()
				return acp.Serve(ctx, acp.Options{Flags: cmd.Flags(), Version: version()}, os.Stdin, os.Stdout)
			},
		}
	})
}
