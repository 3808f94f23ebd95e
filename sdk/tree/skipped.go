package tree

import (
	"fmt"
	"strings"
)

// namesShown is how many paths of one kind a summary names.
const namesShown = 4

// Skipped is what a walk left out. Paths are sorted, and those of folders end
// in a slash.
type Skipped struct {
	// Ignored is what ignore files exclude, and other agents' state.
	Ignored []string
	// Unreadable is folders that could not be listed.
	Unreadable []string
	// Special is devices, pipes, sockets and links that lead to no readable file.
	Special []string
	// Hidden counts what the user's rules hide; even the names stay hidden.
	Hidden int
}

// String sums up for the model in one line, or is empty if nothing was skipped.
func (s Skipped) String() string {
	var parts []string
	add := func(paths []string, kind, advice string) {
		if len(paths) == 0 {
			return
		}
		names := strings.Join(paths[:min(len(paths), namesShown)], ", ")
		if len(paths) > namesShown {
			names += ", …"
		}
		parts = append(parts, fmt.Sprintf("%d %s (%s%s)", len(paths), kind, names, advice))
	}
	add(s.Ignored, "ignored", "; give one as the path to include it")
	add(s.Unreadable, "unreadable", "")
	add(s.Special, "linked or special", "")
	if s.Hidden > 0 {
		parts = append(parts, fmt.Sprintf("%d hidden by the user's rules", s.Hidden))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Skipped " + strings.Join(parts, ", ") + "."
}
