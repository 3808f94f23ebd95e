// Package cli is the command line. Each command has a file, which registers it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/terminal"
)

// Exit statuses. Scripts rely on them.
const (
	exitError       = 1
	exitUsage       = 2
	exitLimit       = 3
	exitStuck       = 4
	exitCheckFailed = 5
	exitInterrupted = 130
)

// status ends the program with a code, when all that needs saying has been said.
type status int

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake in how a command was called.
type usageError struct{ error }

var commands []func() *cobra.Command

func register(command func() *cobra.Command) { commands = append(commands, command) }

// Root builds the whole tree of commands.
func Root() *cobra.Command {
	root := interactiveCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version()
	config.AddFlags(root.PersistentFlags())
	for _, command := range commands {
		root.AddCommand(command())
	}
	trimHelp(root)
	return root
}

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Without a listener, a closed pipe would kill the host in the middle of a write.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root, started := Root(), false
	// Whatever fails before a command starts is a mistake in the flags or arguments.
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		dirs, _ := config.FindDirs() // A command that needs them reports their absence.
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), config.CheckFlags(cmd.Flags(), dirs))
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)

	var code status
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "bulkhead:", terminal.Safe(err.Error()))
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitError
}

// interruptible returns the command's context, which Ctrl+C ends. A second Ctrl+C
// ends the program at once.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
