package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/plain"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/sdk/text"
)

var statuses = map[event.Reason]status{
	event.Failed:      exitError,
	event.Limit:       exitLimit,
	event.Stuck:       exitStuck,
	event.CheckFailed: exitCheckFailed,
	event.Interrupted: exitInterrupted,
}

func init() { register(runCommand) }

func runCommand() *cobra.Command {
	options := session.Options{Workspace: "."}
	cmd := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Work on one request, with no questions",
		Long: `Work on one request and exit. Piped input joins the prompt. The answer goes to
standard output and progress to standard error. Whatever would need your approval is denied.

Exit status: 0 done, 1 error, 2 usage, 3 a limit was reached, 4 stuck, 5 the check failed, 130 interrupted.`,
	}
	sessionFlags(cmd, &options)
	asJSON := cmd.Flags().Bool("json", false, "print one event a line; the last is the result")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		printer := &plain.Printer{Out: os.Stdout, Progress: os.Stderr, Live: isTerminal(os.Stdout) && isTerminal(os.Stderr)}
		emit := printer.Print
		if *asJSON {
			emit = plain.JSON(os.Stdout)
		}
		// The result comes last, after whatever closing has to say.
		options.Flags, options.Emit = cmd.Flags(), func(e event.Event) {
			if e.Type != event.Ended || e.Worker != "" {
				emit(e)
			}
		}
		outcome, err := runTurn(ctx, options, strings.Join(args, " "))
		if errors.As(err, new(usageError)) {
			return err
		} else if err != nil && outcome.Problem == "" {
			if outcome.Reason, outcome.Problem = event.Failed, err.Error(); ctx.Err() != nil {
				outcome.Reason = event.Interrupted
			}
		}
		if emit(event.Event{Type: event.Ended, Outcome: &outcome}); outcome.Reason != event.Done {
			return statuses[outcome.Reason]
		}
		return nil
	}
	return cmd
}

func runTurn(ctx context.Context, options session.Options, prompt string) (event.Outcome, error) {
	piped, err := readPiped(ctx)
	if err != nil {
		return event.Outcome{}, err
	}
	input := agent.Input{Text: strings.TrimSpace(prompt), Attached: piped}
	if input.Text == "" {
		input = agent.Input{Text: piped}
	}
	if input.Text == "" && (options.Continue || options.Resume != "") {
		input.Text = "Go on."
	}
	if input.Text == "" {
		return event.Outcome{}, usageError{errors.New(`there is no request; give one, as in: bulkhead run "fix the failing test"`)}
	}
	s, err := session.Open(options)
	if err != nil {
		return event.Outcome{}, err
	}
	outcome := s.Turn(ctx, input)
	return outcome, s.Close()
}

func readPiped(ctx context.Context) (string, error) {
	if isTerminal(os.Stdin) {
		return "", nil
	}
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = io.ReadAll(io.LimitReader(os.Stdin, session.MaxInput+1))
		done <- err
	}()
	reminder := time.AfterFunc(3*time.Second, func() {
		fmt.Fprintln(os.Stderr, "Waiting for piped input to end. If there is none, add </dev/null.")
	})
	defer reminder.Stop()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("cannot read the piped input: %w", err)
		}
	}
	if len(content) > session.MaxInput {
		return "", fmt.Errorf("the piped input is larger than %d MiB; save it in the project and name the file", session.MaxInput>>20)
	}
	decoded, _, err := text.Decode(content)
	if err != nil {
		return "", errors.New("the piped input is not text; save it in the project and name the file")
	}
	return strings.TrimSpace(strings.ReplaceAll(decoded, "\r\n", "\n")), nil
}
