package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/model"
)

// plainTools returns the tools with schemas that every server takes. Servers
// compile schemas to a grammar, and one pattern or large bound that will not
// compile fails every request.
func plainTools(tools []model.Tool) []model.Tool {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		var schema gjson.Result
		if json.Valid(tool.Schema) {
			schema = gjson.ParseBytes(tool.Schema)
		}
		var fields []string
		if !schema.Get("type").Exists() {
			fields = append(fields, `"type":"object"`)
		}
		if schema.IsObject() {
			fields = append(fields, plainFields(schema)...)
		}
		if !schema.Get("properties").Exists() {
			fields = append(fields, `"properties":{}`)
		}
		tools[i].Schema = json.RawMessage(braces(fields))
	}
	return tools
}

// plainFields keeps the order of keys, because models write arguments in that order.
func plainFields(schema gjson.Result) (fields []string) {
	for key, value := range schema.ForEach {
		text := value.Raw
		switch key.Str {
		case "pattern", "format", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
			"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "patternProperties", "propertyNames", "$schema":
			continue
		case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not":
			text = plainSchema(value)
		case "properties", "$defs", "definitions":
			var named []string
			if value.IsObject() {
				for name, inner := range value.ForEach {
					named = append(named, name.Raw+":"+plainSchema(inner))
				}
			}
			text = braces(named)
		}
		fields = append(fields, key.Raw+":"+text)
	}
	return fields
}

// plainSchema takes a schema or a list of them.
func plainSchema(schema gjson.Result) string {
	switch {
	case schema.IsObject():
		return braces(plainFields(schema))
	case schema.IsArray():
		var items []string
		for _, item := range schema.Array() {
			items = append(items, plainSchema(item))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return schema.Raw
}

func braces(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }
