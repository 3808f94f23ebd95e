package toolbox

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"google.golang.org/protobuf/proto"

	"example.com/bulkhead/sdk/protocol"
)

// Permissions says what each permission that a plugin can declare lets it do.
func Permissions() map[string]string {
	return map[string]string{
		"read":    "read the workspace",
		"write":   "change files in the workspace",
		"run":     "run commands in the sandbox",
		"spawn":   "keep programs running in the sandbox",
		"fetch":   "make web requests to the hosts that you allow",
		"ask":     "put questions to you",
		"workers": "start and steer other agents",
		"store":   "keep private data",
		"memory":  "use your notes, skills and past conversations",
	}
}

// maxDeclaration is far above the largest MCP servers, and is read at every start.
const maxDeclaration = 2 << 20

func madeOf(name, alphabet string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, alphabet) == ""
}

// ValidName reports whether a plugin may be called name.
func ValidName(name string) bool {
	return madeOf(name, "abcdefghijklmnopqrstuvwxyz0123456789-")
}

// validate checks a declaration. The name must be the file's, since settings and
// secrets are granted by name.
func validate(name string, d *protocol.Declaration) error {
	if d.GetName() != name {
		return fmt.Errorf("it calls itself %q, so its file must be named %s%s", d.GetName(), FilePrefix, d.GetName())
	}
	if !ValidName(name) {
		return fmt.Errorf("the name %q must be lower-case letters, digits and hyphens", name)
	}
	if proto.Size(d) > maxDeclaration {
		return fmt.Errorf("its declaration is larger than %d MiB", maxDeclaration>>20)
	}
	for _, permission := range d.GetPermissions() {
		if known := Permissions(); known[permission] == "" {
			return fmt.Errorf("it wants the unknown permission %q; upgrade Bulkhead, or use one of %s", permission, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	names := map[string]bool{}
	for _, tool := range d.GetTools() {
		if err := validateTool(tool); err != nil {
			return err
		}
		if _, err := Schema(tool); err != nil {
			return err
		}
		if names[strings.ToLower(tool.GetName())] {
			return fmt.Errorf("it declares the tool %s twice", tool.GetName())
		}
		names[strings.ToLower(tool.GetName())] = true
	}
	return nil
}

// Schema parses the schema of a tool. Discovered tools are spared this, since
// their schemas are not the plugin author's to mend.
func Schema(tool *protocol.Tool) (*jsonschema.Schema, error) {
	schema := new(jsonschema.Schema)
	err := json.Unmarshal([]byte(tool.GetSchemaJson()), schema)
	if err == nil {
		err = checkTypes(schema)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema of %s is invalid: %w", tool.GetName(), err)
	}
	return schema, nil
}

// checkTypes finds a misspelt type, for which a server would refuse every request.
func checkTypes(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	known := []string{"array", "boolean", "integer", "null", "number", "object", "string"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(known, name) {
			return fmt.Errorf("the type %q is none of %s", name, strings.Join(known, ", "))
		}
	}
	parts := slices.Concat(s.AnyOf, s.OneOf, s.AllOf, s.PrefixItems, []*jsonschema.Schema{s.Items, s.AdditionalProperties})
	for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		parts = slices.AppendSeq(parts, maps.Values(named))
	}
	for _, part := range parts {
		if err := checkTypes(part); err != nil {
			return err
		}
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
