package toolbox

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"example.com/bulkhead/sdk/protocol"
)

// Permissions lists what a plugin can declare.
var Permissions = []string{"read", "write", "run", "spawn", "fetch", "ask", "workers", "store", "memory"}

// maxDeclaration is far above the largest MCP servers, and is read at every start.
const maxDeclaration = 2 << 20

func madeOf(name, alphabet string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, alphabet) == ""
}

func validName(name string) bool {
	return madeOf(name, "abcdefghijklmnopqrstuvwxyz0123456789-")
}

// validate checks a declaration. The name must be the file's, since settings and
// secrets are granted by name.
func validate(name string, d *protocol.Declaration) error {
	if d.GetName() != name {
		return fmt.Errorf("it calls itself %q, so its file must be named %s%s", d.GetName(), FilePrefix, d.GetName())
	}
	if !validName(name) {
		return fmt.Errorf("the name %q must be lower-case letters, digits and hyphens", name)
	}
	if proto.Size(d) > maxDeclaration {
		return fmt.Errorf("its declaration is larger than %d MiB", maxDeclaration>>20)
	}
	for _, permission := range d.GetPermissions() {
		if !slices.Contains(Permissions, permission) {
			return fmt.Errorf("it wants the unknown permission %q; upgrade Bulkhead, or use one of %s", permission, strings.Join(Permissions, ", "))
		}
	}
	names := map[string]bool{}
	for _, tool := range d.GetTools() {
		if err := validateTool(tool); err != nil {
			return err
		}
		if names[tool.GetName()] {
			return fmt.Errorf("it declares the tool %s twice", tool.GetName())
		}
		names[tool.GetName()] = true
	}
	return nil
}

func validateTool(tool *protocol.Tool) error {
	if !madeOf(strings.ToLower(tool.GetName()), "abcdefghijklmnopqrstuvwxyz0123456789-_") {
		return fmt.Errorf("the tool name %q must be 1 to 64 letters, digits, '_' and '-'", tool.GetName())
	}
	var schema struct {
		Type       string
		Properties map[string]json.RawMessage
		Required   []string
	}
	if err := json.Unmarshal([]byte(tool.GetSchemaJson()), &schema); err != nil {
		return fmt.Errorf("the schema of %s is invalid: %w", tool.GetName(), err)
	}
	if schema.Type != "object" {
		return fmt.Errorf(`the schema of %s must have "type": "object"`, tool.GetName())
	}
	return nil
}
