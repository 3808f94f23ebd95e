package wire

import (
	"encoding/json"
	"fmt"
	"strings"

	"example.com/bulkhead/host/model"
)

// Tools go through the prompt in the Hermes form, which more models have seen than any other.
const (
	toolsText = `You can call these tools:
<tools>
%s</tools>
To call one, write this and stop. Its result comes in the next message.
<tool_call>
{"name": "TOOL", "arguments": {"ARGUMENT": "VALUE"}}
</tool_call>`
	resultOpen = "<tool_response>"
)

func describeTools(system string, tools []model.Tool) string {
	if len(tools) == 0 {
		return system
	}
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	for _, tool := range tools {
		_ = encoder.Encode(tool) // plainTools has made every schema valid.
	}
	return paragraphs(system, fmt.Sprintf(toolsText, list.String()))
}

func writeCallsAsText(messages []model.Message) {
	for i, message := range messages {
		if message.Role == model.Result {
			messages[i] = model.Message{Role: model.User, Text: resultOpen + "\n" + message.Text + "\n</tool_response>"}
		}
		for _, call := range message.Calls {
			written := fmt.Sprintf("<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", call.Name, call.Arguments)
			messages[i].Text, messages[i].Calls = paragraphs(messages[i].Text, written), nil
		}
	}
}
