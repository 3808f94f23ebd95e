//go:build dist

// Command manual writes the man pages and the shell completions into a folder. Its
// build tag keeps it from being installed.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"example.com/bulkhead/host/cli"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: manual FOLDER VERSION")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func write(dir, version string) error {
	man, completions := filepath.Join(dir, "man", "man1"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Root()
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	err := errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "bulkhead.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_bulkhead")),
		root.GenFishCompletionFile(filepath.Join(completions, "bulkhead.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "bulkhead.ps1")),
	)
	escape(root)
	return errors.Join(err, doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Bulkhead " + version, Manual: "Bulkhead"}, man))
}

// escape keeps help, which is plain text, from being read as Markdown's emphasis or markup.
func escape(cmd *cobra.Command) {
	cmd.Long = strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`).Replace(cmd.Long)
	for _, sub := range cmd.Commands() {
		// Cobra's own help is Markdown.
		if sub.Name() != "completion" {
			escape(sub)
		}
	}
}
