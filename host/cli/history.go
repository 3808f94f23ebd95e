package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
)

func init() { register(historyCommand) }

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [ID]",
		Short: "List this folder's conversations, or print one",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
		if len(args) == 1 {
			return printConversation(cmd.OutOrStdout(), *asJSON, project.History, args[0])
		}
		all, err := project.History.WithPerson()
		if err != nil {
			return err
		}
		return list(cmd.OutOrStdout(), *asJSON, all, []string{"ID", "UPDATED", "REQUEST"}, func(s history.Summary) []string {
			return []string{s.ID, s.Updated.Format("2006-01-02 15:04"), s.Title}
		})
	})
	return cmd
}

func printConversation(out io.Writer, asJSON bool, store history.Store, id string) error {
	log, err := store.Open(id)
	if err != nil {
		return err
	}
	records, err := log.Transcript()
	if err != nil {
		return err
	}
	if asJSON {
		return list(out, true, records, nil, nil)
	}
	_, err = fmt.Fprint(out, terminal.Safe(history.Markdown(records)))
	return err
}
