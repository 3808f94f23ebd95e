package task

import (
	"fmt"
	"strings"

	"example.com/bulkhead/sdk"
)

const (
	maxIndent = 8
	maxFiles  = 6
)

// sound reports whether nothing has gone wrong with a worker so far.
func sound(w sdk.Worker) bool {
	return w.State == "running" || w.State == "done" || w.State == "merged" || w.State == "needs_trust"
}

// report gives every worker a line, and shares what room is left among the summaries.
func report(workers []sdk.Worker, budget sdk.Budget) string {
	heads, room := make([]string, len(workers)), budget.Bytes
	for i, w := range workers {
		heads[i] = head(w, len(workers) <= maxIndent)
		room -= len(heads[i])
	}
	const gap = " … (cut; name this worker to read more)"
	share, longest := room/len(workers)-len(gap), budget.Scale(50, 400, 4000)
	var lines []string
	for i, w := range workers {
		summary := fmt.Sprintf("%.*s", longest, w.Summary)
		switch {
		case len(summary) > share && len(workers) > 1:
			summary = strings.ToValidUTF8(summary[:max(share, 0)], "") + "…"
			if i == len(workers)-1 {
				summary += gap
			}
		case len(summary) < len(w.Summary):
			summary += fmt.Sprintf(" … (%d more bytes; send the worker a question for details)", len(w.Summary)-len(summary))
		}
		lines = append(lines, strings.TrimSuffix(heads[i]+": "+summary, ": "))
	}
	return strings.Join(lines, "\n")
}

func head(w sdk.Worker, withFiles bool) string {
	text := fmt.Sprintf("%s%s %s", strings.Repeat(" ", min(max(w.Depth-1, 0), maxIndent)), w.Name, w.State)
	if w.Branch != "" && w.State != "merged" {
		text += ", on " + w.Branch + ", not merged"
	}
	switch n := len(w.Files); {
	case n == 0:
	case n > maxFiles || !withFiles:
		text += fmt.Sprintf(" (changed %d files)", n)
	default:
		text += " (changed " + strings.Join(w.Files, ", ") + ")"
	}
	return text
}
