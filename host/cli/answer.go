package cli

import (
	"bufio"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/terminal"
)

var errNoAnswer = errors.New("there was no answer")

// readAnswer waits for a line of input, or for the command to be interrupted.
func readAnswer(cmd *cobra.Command, input *bufio.Reader) (string, error) {
	lines := make(chan string, 1)
	go func() {
		line, _ := input.ReadString('\n')
		lines <- line
	}()
	select {
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	case line := <-lines:
		if line == "" {
			cmd.PrintErrln()
			return "", errNoAnswer
		}
		return strings.TrimSpace(line), nil
	}
}

// confirmer asks on standard error and reads standard input. Only the --yes flag
// answers for the user: yes in the settings or the environment is about commands.
func confirmer(cmd *cobra.Command) install.Confirm {
	input := bufio.NewReader(cmd.InOrStdin())
	return func(text, question string) error {
		cmd.PrintErr(terminal.Safe(text))
		if yes, _ := cmd.Flags().GetBool("yes"); yes {
			return nil
		}
		cmd.PrintErr(question, " [y/N] ")
		answer, err := readAnswer(cmd, input)
		if errors.Is(err, errNoAnswer) {
			return errors.New("there was no answer, so nothing was done; in a script, add --yes")
		} else if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
			return errors.New("nothing was done")
		}
		return err
	}
}
