package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/doctor"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
)

func init() { register(doctorCommand) }

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try the plugins, the sandbox, the server and the model's tool calls",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) (err error) {
		doctor.Examine(cmd.Context(), project, func(f doctor.Finding) {
			err = cmp.Or(printFinding(cmd.OutOrStdout(), *asJSON, f), err)
			if f.Status == doctor.Failed && err == nil {
				err = status(exitError)
			}
		})
		return cmp.Or(cmd.Context().Err(), err)
	})
	return cmd
}

// printFinding does not use list, because a slow model makes the findings minutes apart.
func printFinding(out io.Writer, asJSON bool, f doctor.Finding) error {
	if asJSON {
		return terminal.WriteJSON(out, f)
	}
	_, err := fmt.Fprintf(out, "%-8s %-11s %s\n", f.Status, f.Check, terminal.Safe(f.Detail))
	return err
}
