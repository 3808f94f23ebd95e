package notes

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"example.com/bulkhead/sdk"
)

// The list outlives every compaction, so it must stay small.
const (
	maxTodos    = 50
	maxTodoText = 160
)

// marks shows each state, under its own name and those that other agents use.
var marks = map[string]string{
	"": "[ ]", "todo": "[ ]", "pending": "[ ]", "open": "[ ]", "notstarted": "[ ]", "할일": "[ ]", "대기": "[ ]",
	"doing": doing, "inprogress": doing, "active": doing, "진행": doing, "진행중": doing,
	"done": "[x]", "completed": "[x]", "complete": "[x]", "완료": "[x]",
}

const doing = "[>]"

type todoArgs struct {
	Todos []struct {
		Text string `json:"text" alias:"content,task,title,step,내용"`
		// State has no enum, since the host would then refuse the other names.
		State string `json:"state,omitempty" jsonschema:"todo, doing or done" alias:"status,상태"`
	} `json:"todos" alias:"items,tasks,plan,할일"`
}

func todoTool() sdk.Tool {
	tool := sdk.NewTool(sdk.Spec{
		Name:        "TodoWrite",
		Description: "Set the whole task list, for a job of several steps. Each state is todo, doing or done; one is doing.",
		Short:       "Task list; state todo, doing or done",
		Aliases:     []string{"todo", "todos", "update_plan", "write_todos", "update_todo_list"},
		ReadOnly:    true,
	}, writeTodos)
	// Models add ids and priorities to the items, which do no harm.
	tool.Schema = bytes.Replace(tool.Schema, []byte(`,"additionalProperties":false`), nil, 1)
	return tool
}

func writeTodos(_ context.Context, call *sdk.Call, args todoArgs) (sdk.Result, error) {
	if len(args.Todos) > maxTodos {
		return sdk.Result{}, fmt.Errorf("a list holds at most %d items; group them", maxTodos)
	}
	var lines []string
	begun, demoted := false, false
	for i, todo := range args.Todos {
		mark, known := marks[strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(todo.State))]
		if !known {
			return sdk.Result{}, fmt.Errorf("item %d has the state %q; use todo, doing or done", i+1, todo.State)
		}
		if mark == doing && begun {
			mark, demoted = marks["todo"], true
		}
		begun = begun || mark == doing
		lines = append(lines, fmt.Sprintf("%s %.*s", mark, maxTodoText, strings.Join(strings.Fields(todo.Text), " ")))
	}
	list, key := strings.Join(lines, "\n"), sdk.Key{Name: "todos"}
	old, err := call.Load(key)
	if err != nil || string(old) == list {
		return sdk.Result{Text: "The list is unchanged. Work on the item in progress."}, err
	}
	result := sdk.Result{Text: list, Pin: "Task list"}
	if list == "" {
		result.Text = "The list is empty."
	} else if demoted {
		result.Text += "\n(Only one item can be in progress.)"
	}
	return result, call.Save(key, []byte(list))
}
