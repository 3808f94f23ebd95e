package toolbox

import (
	"encoding/json"

	"example.com/bulkhead/host/repair"
)

// Repairable is what repair needs to know of tools.
func Repairable(tools []Tool) []repair.Tool {
	var known []repair.Tool
	for _, t := range tools {
		known = append(known, repair.Tool{
			Name:            t.GetName(),
			ReadOnly:        t.GetReadOnly(),
			Aliases:         t.GetAliases(),
			ArgumentAliases: t.GetArgumentAliases(),
			Schema:          json.RawMessage(t.GetSchemaJson()),
		})
	}
	return known
}

// SubjectOf returns the argument that says what a call is about.
func (t Tool) SubjectOf(arguments string) string {
	var values map[string]json.RawMessage
	if t.GetSubject() == "" || json.Unmarshal([]byte(arguments), &values) != nil {
		return ""
	}
	var text string
	if json.Unmarshal(values[t.GetSubject()], &text) != nil {
		return string(values[t.GetSubject()])
	}
	return text
}
