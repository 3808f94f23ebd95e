package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/bulkhead/sdk/protocol"
)

// release is set by the linker in packaged builds.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func init() {
	register(func() *cobra.Command {
		return &cobra.Command{
			Use:   "version",
			Short: "Print the version",
			Args:  cobra.NoArgs,
			Run: func(cmd *cobra.Command, _ []string) {
				fmt.Fprintf(cmd.OutOrStdout(), "bulkhead %s, plugin protocol %d\n", version(), protocol.Version)
			},
		}
	})
}
