package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/workers"
)

// maxIndent keeps a long chain on the screen; deeper levels show their number.
const maxIndent = 10

func init() { register(workersCommand) }

func workersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers [ID]",
		Short: "Show the tree of workers in a conversation, by default the latest that has any",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
		records, err := project.SavedWorkers(strings.Join(args, ""))
		if err != nil {
			return err
		}
		if len(records) == 0 && !*asJSON {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "No workers.")
			return err
		}
		heading := []string{"WORKER", "STATE", "MODEL", "STEPS", "TOKENS", "BRANCH"}
		return list(cmd.OutOrStdout(), *asJSON, records, heading, func(r workers.Record) []string {
			indent := strings.Repeat("│", min(max(r.Depth-1, 0), maxIndent))
			if r.Depth-1 > maxIndent {
				indent += strconv.Itoa(r.Depth)
			}
			return []string{indent + " " + r.Name, string(r.State), r.Model, strconv.Itoa(r.Steps), strconv.Itoa(r.Tokens), r.Branch}
		})
	})
	return cmd
}
