package prompt

import (
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/brief"
	"example.com/bulkhead/host/tokens"
)

// BriefTopic is the note that describes the project. It comes once, with the first
// request. In the system text it would stand before the tools, and a server would
// read them all again for each project, branch or new file.
const BriefTopic = "the project"

func briefRoom(budget int) int { return max(budget/20, 55) }

// BriefNote words a brief in its share of the fixed prompt.
func BriefNote(b brief.Brief, window, tools int) string {
	var text strings.Builder
	list := func(label string, items []string, limit int) {
		for i, item := range items {
			separator := ", "
			if i == 0 {
				separator = "\n" + label + ": "
			}
			if tokens.Text(text.String()+separator+item) > limit {
				if i > 0 {
					fmt.Fprintf(&text, " and %d more", len(items)-i)
				}
				return
			}
			text.WriteString(separator + item)
		}
	}
	facts := b.Kinds
	if b.Branch != "" {
		facts = append(slices.Clip(facts), "branch "+b.Branch)
	}
	room := briefRoom(FixedBudget(window, tools))
	list("Project", facts, room/3)
	list("Commands", b.Commands, room*3/5)
	list("Files", b.Entries, room)
	return strings.TrimSpace(text.String())
}
