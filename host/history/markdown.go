package history

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/bulkhead/host/model"
)

// Markdown words a transcript for people. Calls and results are indented as code,
// which no content can break out of.
func Markdown(transcript []Record) string {
	var page strings.Builder
	code := func(text string) {
		fmt.Fprintf(&page, "    %s\n\n", strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    "))
	}
	for _, r := range transcript {
		switch e := r.Entry; e.Role {
		case model.Result:
			code(e.Text)
		case model.User:
			fmt.Fprintf(&page, "## %s\n\n%s\n\n", map[bool]string{true: "You", false: "Bulkhead"}[e.Said != ""], cmp.Or(e.Said, e.Text))
		default:
			if text := strings.TrimSpace(e.Text); text != "" {
				fmt.Fprintf(&page, "## Model\n\n%s\n\n", text)
			}
			for _, call := range e.Calls {
				code("→ " + call.Name + " " + call.Arguments)
			}
		}
	}
	return page.String()
}
