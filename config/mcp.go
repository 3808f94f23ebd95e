package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// MCPFile is the file in a workspace where other agents also look for MCP servers.
const MCPFile = ".mcp.json"

// readMCPFile takes how to start each server and no more: grants stand in the settings.
func (c *Config) readMCPFile() error {
	file := filepath.Join(c.options.Workspace, MCPFile)
	text, err := ReadText(file)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return unlessMissing(err)
	}
	var content struct{ MCPServers map[string]table }
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&content); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			file = fmt.Sprintf("%s:%d", file, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
		}
		return fmt.Errorf(`%s: %w; write {"mcpServers": {"NAME": {"command": "...", "args": []}}}`, file, err)
	}
	services := table{}
	for name, service := range content.MCPServers {
		if service["disabled"] == true {
			continue
		}
		maps.DeleteFunc(service, func(key string, value any) bool {
			return value == nil || !slices.Contains([]string{"command", "args", "env", "url", "headers"}, key)
		})
		services[name] = service
	}
	return c.add(&layer{kind: LayerProject, file: file, values: table{"mcp": services}})
}

func definesService(values table) bool {
	return values["command"] != nil || values["url"] != nil
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+(:-[^}]*)?\}`) })

// expandServices fills in ${NAME} and ${NAME:-fallback}, and drops the servers
// that cannot start.
func (c *Config) expandServices() {
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		service, missing := c.expand(c.MCP[name])
		c.MCP[name] = service
		if missing != "" {
			c.warn("the MCP server %q is left out until you set %s", name, missing)
		}
		// A table of grants alone waits for a project that defines the server.
		if missing != "" || service.Command == "" && service.URL == "" {
			delete(c.MCP, name)
		}
	}
}

func (c *Config) expand(s Service) (_ Service, missing string) {
	fill := func(text string) string {
		return reference().ReplaceAllStringFunc(text, func(match string) string {
			name, fallback, optional := strings.Cut(match[2:len(match)-1], ":-")
			value, set := c.variable(name)
			if !set && !optional {
				missing = name
			}
			if value == "" {
				return fallback
			}
			return value
		})
	}
	s.Command, s.URL = fill(s.Command), fill(s.URL)
	for i, arg := range s.Args {
		s.Args[i] = fill(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for key, value := range values {
			values[key] = fill(value)
		}
	}
	return s, missing
}
