package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/model/server"
	"example.com/bulkhead/host/session"
)

func init() { register(scanCommand) }

const noServerFound = "no model server is running on the usual ports; start one (such as `ollama serve` or `llama-server -m FILE`), " +
	"or name one with `bulkhead setup --url ADDRESS`"

func scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Find the model servers on this machine",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		found := server.Scan(cmd.Context(), project.Config.Policy)
		if len(found) == 0 {
			cmd.PrintErrln(noServerFound)
			return cmd.Context().Err()
		}
		return list(cmd.OutOrStdout(), *asJSON, found, []string{"URL", "SERVER", "MODELS"}, describeServer)
	})
	return cmd
}

func describeServer(f server.Found) []string {
	models := cmp.Or(strings.Join(f.Models, ", "), "(no models)")
	if f.Loading {
		models = "(loading)"
	} else if f.NeedsKey {
		models = "(needs a key)"
	}
	return []string{f.URL, cmp.Or(f.Server, "unknown"), models}
}
