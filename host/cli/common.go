package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
)

// withProject is the RunE of a command that needs the workspace but no model.
func withProject(run func(cmd *cobra.Command, args []string, project *session.Project) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		project, err := session.OpenProject(".", cmd.Flags())
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		cmd.SetContext(ctx)
		return errors.Join(run(cmd, args, project), project.Close())
	}
}

// sessionFlags adds the flags that choose a conversation.
func sessionFlags(cmd *cobra.Command, options *session.Options) {
	cmd.Flags().BoolVarP(&options.Continue, "continue", "c", false, "go on with the latest conversation in this folder")
	cmd.Flags().Func("resume", "go on with the conversation that has this `ID`", func(id string) error {
		options.Resume = id
		return history.CheckID(id)
	})
	cmd.MarkFlagsMutuallyExclusive("continue", "resume")
}

// jsonFlag adds --json to a listing.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print one JSON object a line")
}

// list prints items as JSON lines, or as a table with a row from each.
func list[T any](out io.Writer, asJSON bool, items []T, heading []string, row func(T) []string) error {
	if asJSON {
		for _, item := range items {
			if err := terminal.WriteJSON(out, item); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(heading, "\t"))
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = terminal.Line(cell, 100)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// family is a command that only holds others. Unless it can run, cobra answers a
// misspelt member with help and success.
func family(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(members...)
	return cmd
}

// conclude prints text unless there is an error, which it returns.
func conclude(cmd *cobra.Command, err error, text string) error {
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	}
	return err
}
