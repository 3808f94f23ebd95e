package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// settingsUsed names the flags for settings that mean something to a command. Every
// command accepts them all, so that one alias or script can pass the same to each.
func settingsUsed(command string) (names []string, all bool) {
	switch command {
	case "", "run", "acp", "eval", "config explain":
		return nil, true
	case "setup":
		return strings.Fields("url model ctx max-output effort"), false
	case "doctor":
		return strings.Fields("url model profile ctx max-output effort bundle"), false
	case "plugin test":
		return strings.Fields("mode approval bundle offline allow-network allow-read allow-write yes"), false
	case "plugin list":
		return []string{"bundle"}, false
	case "plugin install", "bundle install", "trust":
		return []string{"yes"}, false
	}
	return nil, false
}

// trimHelp keeps the other flags for settings out of each command's help.
func trimHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		names, all := settingsUsed(strings.Join(strings.Fields(cmd.CommandPath())[1:], " "))
		root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
			flag.Hidden = !all && !slices.Contains(names, flag.Name)
			if flag.Name == "yes" && len(names) == 1 {
				flag.Usage = "accept what is shown without being asked"
			}
		})
		help(cmd, args)
	})
}
