package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/tokens"
)

// Tool is a tool before trimming.
type Tool struct {
	Name, Description, Short string
	Schema                   json.RawMessage
	// Added marks a tool that did not come with Bulkhead.
	Added bool
	// Singly leaves out the tool's batch form. Small models fill in both forms, which
	// doubles what they write, and lose count of the brackets. It is not part of a
	// prefix's key, so that a change of grade builds none again.
	Singly bool `json:"-"`
}

// detail is how much the model is told of a tool. No level drops an argument.
type detail int

const (
	bare      detail = iota // names and types
	short                   // and a few words
	described               // and the description
	full                    // and those of the arguments
)

// shortLength bounds a short description made from a long one, in characters.
const shortLength = 60

func (t Tool) at(level detail) model.Tool {
	trimmed := model.Tool{Name: t.Name, Schema: trimSchema(t.Schema, level == full, !t.Singly)}
	switch {
	case level == short:
		sentence, _, _ := strings.Cut(strings.Join(strings.Fields(t.Description), " "), ". ")
		trimmed.Description = cmp.Or(t.Short, fmt.Sprintf("%.*s", shortLength, sentence))
	case level > short:
		trimmed.Description = cmp.Or(t.Description, t.Short)
	}
	return trimmed
}

// Definition is the whole of a tool, as text, for one that loads on demand.
func (t Tool) Definition() string {
	return fmt.Sprintf("%s: %s\nArguments: %s", t.Name, t.Description, t.at(full).Schema)
}

// Cost is what a tool adds to the prompt, in tokens, trimmed and in full.
func (t Tool) Cost() (least, most int) {
	return tokens.Tools(t.at(short)), tokens.Tools(t.at(full))
}

// fitTools trims the bundled tools to budget. Added tools get an eighth of the
// window, and what the bundled ones leave.
func fitTools(tools []Tool, budget, window int) []model.Tool {
	added := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return !t.Added })
	bundled := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return t.Added })
	fitted, left := enrich(bundled, bare, budget)
	if len(added) == 0 {
		return fitted
	}
	room := window/8 + max(left, 0)
	if more, left := enrich(added, short, room); left >= 0 {
		return append(fitted, more...)
	}
	// Small tools stay in view; the rest wait behind the loader.
	slices.SortStableFunc(added, func(a, b Tool) int { return len(a.Schema) - len(b.Schema) })
	shown := 0
	for left := room / 3; shown < len(added); shown++ {
		t := added[shown].at(short)
		if left -= tokens.Tools(t); left < 0 {
			break
		}
		fitted = append(fitted, t)
	}
	return append(fitted, loader(added[shown:], room/2).at(described))
}

// enrich starts every tool at the least detail, then raises them a level at a
// time while the budget lasts. It returns what is left of that.
func enrich(tools []Tool, least detail, budget int) ([]model.Tool, int) {
	fitted := make([]model.Tool, len(tools))
	// A description that repeats the tool's name is the one to do without.
	var obscure, plain []int
	for i, t := range tools {
		if fitted[i] = t.at(least); strings.Contains(strings.ToLower(t.Short), strings.ToLower(t.Name)) {
			plain = append(plain, i)
		} else {
			obscure = append(obscure, i)
		}
	}
	budget -= tokens.Tools(fitted...)
	for level, complete := least+1, true; level <= full && complete; level++ {
		for _, i := range slices.Concat(obscure, plain) {
			richer := tools[i].at(level)
			if extra := tokens.Tools(richer) - tokens.Tools(fitted[i]); extra <= budget {
				fitted[i], budget = richer, budget-extra
			} else {
				complete = false
			}
		}
	}
	return fitted, budget
}

// Loader stands in for added tools that do not fit. The prefix stays as it is:
// a definition arrives as a result, and the tool is called through the loader.
var Loader = Tool{
	Name: "UseTool",
	Description: "More tools. With only a name, or a word to search for, it shows their arguments; " +
		"with arguments it runs the tool.",
	Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}`),
}

func loader(waiting []Tool, room int) Tool {
	t := Loader
	for i, w := range waiting {
		if room -= tokens.Text(" " + w.Name); room < 0 {
			t.Description += fmt.Sprintf(" and %d more", len(waiting)-i)
			break
		}
		t.Description += " " + w.Name
	}
	return t
}
