package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/bulkhead/host/audit"
	"example.com/bulkhead/host/session"
)

const (
	// auditRows is how many entries the table shows unless told otherwise.
	auditRows = 50
	// auditPage is how many are held at once. A longer table starts again with its heading.
	auditPage = 10_000
)

func init() { register(auditCommand) }

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List what tools did in this folder, and what was refused",
		Args:  cobra.NoArgs,
	}
	var filter audit.Filter
	flags := cmd.Flags()
	flags.StringVar(&filter.Conversation, "conversation", "", "only the conversation that has this `ID`")
	flags.StringVar(&filter.Tool, "tool", "", "only the tool of this `name`")
	flags.StringVar(&filter.Effect, "effect", "", "only this `kind` of effect, such as write or run")
	flags.StringVar(&filter.Decision, "decision", "", "only this `decision`: allowed, approved or denied")
	flags.Func("since", "only from this `time` on, such as 2h, 7d or 2026-03-01", func(text string) (err error) {
		filter.Since, err = parseSince(text, time.Now())
		return err
	})
	last := flags.UintP("last", "n", 0, fmt.Sprintf("only the newest `N`; 0 is all (default: %d, or all with --json)", auditRows))
	asJSON := jsonFlag(cmd)
	cmd.RunE = withProject(func(cmd *cobra.Command, _ []string, project *session.Project) error {
		if filter.Limit = int(*last); !flags.Changed("last") && !*asJSON {
			filter.Limit = auditRows
		}
		var entries []audit.Entry
		show := func() error {
			return list(cmd.OutOrStdout(), *asJSON, entries, []string{"TIME", "TOOL", "EFFECT", "DECISION", "TARGET", "DETAIL"}, auditRow)
		}
		for entry, err := range audit.Read(project.StateDir, filter) {
			if err == nil && len(entries) == auditPage {
				err = show()
				entries = entries[:0]
			}
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		if !flags.Changed("last") && !*asJSON && len(entries) == auditRows {
			defer cmd.PrintErrf("These are the newest %d; add --last 0 for all.\n", auditRows)
		}
		return show()
	})
	return cmd
}

func auditRow(e audit.Entry) []string {
	tool := e.Tool
	if e.Worker != "" {
		tool = e.Worker + ": " + tool
	}
	return []string{e.Time.Local().Format(time.DateTime), tool, e.Effect, e.Decision, e.Target, cmp.Or(e.Outcome, e.Reason)}
}

func parseSince(text string, now time.Time) (time.Time, error) {
	text = strings.ToLower(text)
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if age, err := time.ParseDuration(text); err == nil {
		return now.Add(-age.Abs()), nil
	}
	day, err := time.ParseInLocation(time.DateOnly, text, time.Local)
	if err != nil {
		return day, fmt.Errorf("use an age such as 2h or 7d, or a date such as %s", now.Format(time.DateOnly))
	}
	return day, nil
}
