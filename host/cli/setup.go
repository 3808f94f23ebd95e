package cli

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model/profile"
	"example.com/bulkhead/host/model/server"
	"example.com/bulkhead/host/session"
	"example.com/bulkhead/host/terminal"
)

func init() { register(setupCommand) }

func setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup [NAME]",
		Short: "Choose a server and a model, and save them as the default profile",
		Long:  "Connect to the server at --url, or to one found on this machine, and save it as a profile. Keys are never saved.",
		Args:  cobra.MaximumNArgs(1),
		RunE:  withProject(setUp),
	}
	flags := cmd.Flags()
	flags.String("api", "", "the server's `API`: "+strings.Join(config.Choices("api"), ", "))
	flags.String("api-key-env", "", "the `name` of the variable that holds the key")
	flags.String("api-key-command", "", "a `command` that prints the key")
	flags.String("proxy", "", "the proxy's `address`, or none")
	flags.String("ca-file", "", "a PEM `file` with the certificate of a private CA")
	return cmd
}

func setUp(cmd *cobra.Command, args []string, project *session.Project) (err error) {
	chosen, menu := profile.Typed(project.Config), menu{cmd, bufio.NewReader(cmd.InOrStdin())}
	if chosen.URL == "" {
		if chosen.URL, err = menu.pickServer(server.Scan(cmd.Context(), project.Config.Policy)); err != nil {
			return err
		}
	}
	options := server.Options{Logger: project.Logger, OnSecret: project.Secrets.Learn, OnWait: func(why string) { cmd.PrintErrln(why) }}
	name := strings.Join(args, "")
	saved, err := profile.Save(cmd.Context(), project.Dirs, name, chosen, options)
	if choice, ok := errors.AsType[*server.ModelError](err); ok && choice.Model == "" && len(choice.Available) > 0 {
		i, picked := menu.pick("model", choice.Available)
		if picked != nil {
			return picked
		}
		chosen.Model = choice.Available[i]
		saved, err = profile.Save(cmd.Context(), project.Dirs, name, chosen, options)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), terminal.Safe(fmt.Sprintf(
		"Saved the default profile %s in %s: %s at %s.\nRun `bulkhead` to start, or `bulkhead doctor` to try its tool calls.\n",
		saved.Name, project.Dirs.UserFile(), saved.Info.Model, saved.Info.URL)))
	return err
}

// menu asks numbered questions on the command's streams.
type menu struct {
	cmd   *cobra.Command
	input *bufio.Reader
}

func (m menu) pickServer(found []server.Found) (string, error) {
	if len(found) == 0 {
		return "", errors.New(noServerFound)
	}
	var labels []string
	for _, f := range found {
		labels = append(labels, strings.Join(describeServer(f), "  "))
	}
	i, err := m.pick("url", labels)
	return found[i].URL, err
}

// pick takes a number or a label as the answer. flag is the way to give it without being asked.
func (m menu) pick(flag string, labels []string) (int, error) {
	if len(labels) == 1 {
		return 0, nil
	}
	for i, label := range labels {
		m.cmd.PrintErrf("%3d  %s\n", i+1, terminal.Line(label, 120))
	}
	for {
		m.cmd.PrintErrf("Which %s (1 to %d)? ", flag, len(labels))
		answer, err := readAnswer(m.cmd, m.input)
		if errors.Is(err, errNoAnswer) {
			return 0, fmt.Errorf("nothing was chosen; pass --%s", flag)
		} else if err != nil {
			return 0, err
		}
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(labels) {
			return n - 1, nil
		}
		if i := slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, answer) }); i >= 0 {
			return i, nil
		}
	}
}
