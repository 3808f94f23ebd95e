package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
)

func init() { register(notesCommand) }

func notesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "notes", Short: "Show or edit what the model remembers about this project", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	edit := cmd.Flags().Bool("edit", false, "open the notes in $VISUAL or $EDITOR")
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		file := project.Notes()
		if *edit {
			if err := file.Create(); err != nil {
				return err
			}
			argv := append(strings.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")), string(file))
			editor := exec.Command(argv[0], argv[1:]...)
			editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
			return editor.Run()
		}
		notes, err := file.Read()
		if err != nil {
			return err
		}
		if *asJSON {
			type note struct {
				Text string `json:"text"`
			}
			var items []note
			for _, text := range notes {
				items = append(items, note{text})
			}
			return list(cmd.OutOrStdout(), true, items, nil, nil)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Safe(strings.Join(append([]string{string(file)}, notes...), "\n- ")))
		return err
	})
	return cmd
}
