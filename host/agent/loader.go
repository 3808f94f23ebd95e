package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/toolbox"
)

// load answers a call to the loader. It returns either the call to make in its
// place, or the definitions that were asked for.
func (t *turn) load(call model.Call) (target model.Call, definitions string, problem error) {
	var args struct {
		Name      string
		Arguments json.RawMessage
	}
	if err := json.Unmarshal([]byte(call.Arguments), &args); err != nil {
		return call, "", err
	}
	exact := slices.IndexFunc(t.Tools, func(tool toolbox.Tool) bool { return strings.EqualFold(tool.GetName(), args.Name) })
	if exact < 0 {
		return call, t.search(args.Name), nil
	}
	definition := PromptTool(t.Tools[exact]).Definition()
	if args.Arguments == nil {
		return call, definition, nil
	}
	inner := model.Call{ID: call.ID, Name: t.Tools[exact].GetName(), Arguments: string(args.Arguments)}
	repaired := t.repairer.Reply(model.Reply{Message: model.Message{Calls: []model.Call{inner}}})
	if err := repaired.Problems[0]; err != nil {
		return inner, "", fmt.Errorf("%w\n%s", err, definition)
	}
	return repaired.Message.Calls[0], "", nil
}

func (t *turn) search(word string) string {
	var matching, all []string
	for _, tool := range t.Tools {
		all = append(all, tool.GetName())
		if strings.Contains(strings.ToLower(tool.GetName()+" "+tool.GetDescription()), strings.ToLower(word)) {
			matching = append(matching, PromptTool(tool).Definition())
		}
	}
	if len(matching) == 0 {
		return "No tool matches. The tools are: " + strings.Join(all, ", ")
	}
	return strings.Join(matching, "\n\n")
}
