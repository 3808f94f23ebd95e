// Package notes is what the model keeps or asks for beyond its window: the task
// list, notes, past conversations, skills and the person.
package notes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/bulkhead/plugins/internal/paging"
	"example.com/bulkhead/sdk"
)

// passageSize is about the most that the host returns for one match.
const passageSize = 700

// Plugin offers TodoWrite, Remember, Recall, Skill and Ask.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "notes",
		Version:     "1.0.0",
		Description: "Keeps the task list and notes, searches past conversations, loads skills and asks the user",
		Permissions: []sdk.Permission{sdk.Store, sdk.Memory, sdk.Ask},
		Tools: []sdk.Tool{
			todoTool(),
			sdk.NewTool(sdk.Spec{
				Name:        "Remember",
				Description: "Save one short fact about this project for future conversations.",
				Short:       "Save a fact for later",
				Aliases:     []string{"save_memory", "memorize", "add_note"},
				Subject:     "text",
			}, remember),
			sdk.NewTool(sdk.Spec{
				Name:        "Recall",
				Description: "Search past conversations, and compacted parts of this one, by keywords.",
				Short:       "Search past conversations",
				Aliases:     []string{"search_memory", "search_history"},
				Subject:     "query",
				ReadOnly:    true,
			}, recall),
			sdk.NewTool(sdk.Spec{
				Name:        "Skill",
				Description: "Load a skill's instructions by name. Any other word searches the skills.",
				Short:       "Load a skill",
				Aliases:     []string{"use_skill", "load_skill", "activate_skill"},
				Subject:     "name",
				ReadOnly:    true,
				When:        []sdk.Condition{{Needs: []sdk.Need{sdk.NeedSkills}}},
			}, skill),
			sdk.NewTool(sdk.Spec{
				Name:        "Ask",
				Description: "Ask the user, when the answer changes what you do and the project does not tell.",
				Short:       "Ask the user",
				Aliases:     []string{"ask_user", "AskUserQuestion", "ask_followup_question"},
				Subject:     "question",
				ReadOnly:    true,
				When:        []sdk.Condition{{Needs: []sdk.Need{sdk.NeedPerson}}},
			}, ask),
		},
	}
}

type rememberArgs struct {
	Text string `json:"text" alias:"fact,note,content,memory,내용"`
}

func remember(_ context.Context, call *sdk.Call, args rememberArgs) (sdk.Result, error) {
	return sdk.Result{Text: "Remembered."}, call.Remember(args.Text)
}

type recallArgs struct {
	Query string `json:"query" alias:"q,search,keywords,text,검색어"`
}

func recall(_ context.Context, call *sdk.Call, args recallArgs) (sdk.Result, error) {
	found, total, err := call.Recall(args.Query, min(max(call.Budget.Bytes/passageSize, 1), 8))
	if err != nil || len(found) == 0 {
		return sdk.Result{Text: "Nothing outside your window matches; try other words."}, err
	}
	var passages []string
	for _, r := range found {
		passages = append(passages, fmt.Sprintf("[%s]\n%s", r.Source, r.Text))
	}
	if total > len(found) {
		passages = append(passages, fmt.Sprintf("[%d weaker or older matches; add words to narrow them.]", total-len(found)))
	}
	return sdk.Result{Text: strings.Join(passages, "\n")}, nil
}

type skillArgs struct {
	Name string `json:"name" alias:"skill,skill_name,command,이름"`
}

func skill(_ context.Context, call *sdk.Call, args skillArgs) (sdk.Result, error) {
	name, fragment, _ := strings.Cut(args.Name, "#")
	instructions, err := call.Skill(name)
	if err != nil {
		return sdk.Result{}, err
	}
	piece, err := paging.Piece(instructions, name, fragment, 0, call.Budget.Bytes)
	return sdk.Result{Text: piece}, err
}

type askArgs struct {
	Question string   `json:"question" alias:"text,prompt,message,질문"`
	Options  []string `json:"options,omitempty" alias:"choices,suggestions,선택지"`
}

func ask(_ context.Context, call *sdk.Call, args askArgs) (sdk.Result, error) {
	if strings.TrimSpace(args.Question) == "" {
		return sdk.Result{}, errors.New("question is empty")
	}
	answer, err := call.Ask(args.Question, args.Options)
	if strings.TrimSpace(answer) == "" {
		return sdk.Result{Text: "The user gave no answer. Decide yourself, and say what you assumed."}, err
	}
	return sdk.Textf("The user answered: %s", answer), err
}
