package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/undo"
)

func init() {
	register(undoCommand)
	register(redoCommand)
	register(diffCommand)
}

func undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [N]",
		Short: "Take back the last N turns in this folder",
		Long: "Undo restores the files that the last N turns changed, by edits or by commands, and rewinds their conversations. " +
			"Your own changes stay. The exit status is 1 if a file had to be left alone.",
		Args: cobra.MaximumNArgs(1),
	}
	files := cmd.Flags().Bool("files", false, "restore only the files")
	conversation := cmd.Flags().Bool("conversation", false, "rewind only the conversation")
	cmd.MarkFlagsMutuallyExclusive("files", "conversation")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
		scope, err := lastTurns(args)
		if err != nil {
			return err
		}
		if *files {
			scope.Parts = undo.Files
		} else if *conversation {
			scope.Parts = undo.Conversation
		}
		done, err := project.UndoTurns(cmd.Context(), scope)
		return printUndone(cmd.OutOrStdout(), *asJSON, done, err)
	})
	return cmd
}

func redoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "redo", Short: "Take back the last undo", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		done, err := project.RedoTurns(cmd.Context())
		return printUndone(cmd.OutOrStdout(), *asJSON, done, err)
	})
	return cmd
}

// printUndone prints what was done, even if failure then cut it short.
func printUndone(out io.Writer, asJSON bool, done session.Undone, failure error) (err error) {
	if asJSON && len(done.Turns) > 0 {
		err = terminal.WriteJSON(out, done)
	} else {
		_, err = io.WriteString(out, done.Text())
	}
	if err = errors.Join(failure, err); err == nil && len(done.LeftAlone) > 0 {
		return errors.New("not everything could be restored; the paths marked “left alone” need a look")
	}
	return err
}

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff [N]", Short: "Show what the last N turns in this folder changed", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, args []string, project *session.Project) error {
		scope, err := lastTurns(args)
		if err != nil {
			return err
		}
		diff, err := project.DiffTurns(cmd.Context(), scope)
		if errors.Is(err, undo.ErrNothingToUndo) || err == nil && len(diff.Files) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "No changes.")
			return nil
		} else if err != nil {
			return err
		}
		if *asJSON {
			return list(cmd.OutOrStdout(), true, diff.Files, nil, nil)
		}
		return printPatches(cmd.OutOrStdout(), diff.Files)
	})
	return cmd
}

func printPatches(to io.Writer, files []undo.FileDiff) error {
	out, shown := bufio.NewWriterSize(to, 64<<10), isTerminal(os.Stdout)
	for _, file := range files {
		if shown { // Anywhere else it must stay exact, to be applied.
			file.Patch = terminal.Safe(file.Patch)
		}
		_, _ = out.WriteString(file.Patch) // Flush reports a failure.
	}
	return out.Flush()
}

func lastTurns(args []string) (undo.Scope, error) {
	if len(args) == 0 {
		return undo.Scope{}, nil
	}
	n, err := strconv.Atoi(args[0])
	if err != nil || n < 1 {
		return undo.Scope{}, usageError{fmt.Errorf("%q is not a number of turns; give 1 or more", args[0])}
	}
	return undo.Scope{Turns: n}, nil
}
