package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

const (
	// maxTools also ends a list whose pages go round in a circle.
	maxTools       = 2000
	maxDescription = 2000
	maxShort       = 60
)

// listTools returns a server's tools in the order of their names, each name once.
func (c *connection) listTools(ctx context.Context) ([]*mcp.Tool, error) {
	if offers := c.session.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	var tools []*mcp.Tool
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if tools = append(tools, tool); len(tools) > maxTools {
			return nil, fmt.Errorf("it lists more than %d tools", maxTools)
		}
	}
	slices.SortStableFunc(tools, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b *mcp.Tool) bool { return a.Name == b.Name })
	c.tools.Store(&tools)
	return tools, nil
}

// realName returns what the server calls a tool.
func (c *connection) realName(ctx context.Context, prefix, offered string) (name string, err error) {
	var tools []*mcp.Tool
	if known := c.tools.Load(); known != nil {
		tools = *known
	} else if tools, err = c.listTools(ctx); err != nil {
		return "", err
	}
	if i := slices.Index(offeredNames(prefix, tools), offered); i >= 0 {
		return tools[i].Name, nil
	}
	return "", fmt.Errorf("it no longer has the tool %s", offered)
}

func offeredNames(prefix string, tools []*mcp.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return toolNames(prefix, names)
}

func describe(prefix string, tools []*mcp.Tool) (specs []sdk.Spec) {
	for i, name := range offeredNames(prefix, tools) {
		tool := tools[i]
		description := strings.TrimSpace(cmp.Or(tool.Description, tool.Title))
		short, _, _ := strings.Cut(description, "\n")
		short, _, _ = strings.Cut(short, ". ")
		// Servers leave out the type, or the whole schema, of a tool that takes nothing.
		schema := map[string]any{"properties": map[string]any{}}
		given, _ := tool.InputSchema.(map[string]any)
		maps.Copy(schema, given)
		schema["type"] = "object"
		delete(schema, "$schema")
		encoded, _ := json.Marshal(schema) // It came from JSON.
		specs = append(specs, sdk.Spec{
			Name:        name,
			Description: text.Clip(description, maxDescription),
			Short:       text.Clip(short, maxShort),
			ReadOnly:    tool.Annotations != nil && tool.Annotations.ReadOnlyHint,
			Subject:     subject(schema),
			Schema:      encoded,
		})
	}
	return specs
}

// subject is the first required argument that is text.
func subject(schema map[string]any) string {
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	for _, entry := range required {
		name, _ := entry.(string)
		if property, _ := properties[name].(map[string]any); property["type"] == "string" {
			return name
		}
	}
	return ""
}
