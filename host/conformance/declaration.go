package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/jsonschema-go/jsonschema"

	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/protocol"
)

// faults collects what the host would put up with in silence.
type faults []error

func (f *faults) unless(fine bool, format string, args ...any) {
	if !fine {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

func (s *suite) consistent(context.Context) error {
	var f faults
	d := s.plugin.Declaration
	f.unless(len(d.GetTools())+len(d.GetWatches()) > 0 || d.GetDiscovers(), "it has no tool and watches nothing")
	f.unless(len(d.GetWatches()) == 0 || s.plugin.May("read"), "it is told of no write without the read permission")
	for _, glob := range d.GetWatches() {
		f.unless(doublestar.ValidatePattern(glob), "it watches %q, which is no glob", glob)
	}
	f.conditions(d.GetWatchesWhen())
	for _, tool := range d.GetTools() {
		f.tool(tool)
	}
	return errors.Join(f...)
}

func (f *faults) conditions(conditions []*protocol.Condition) {
	known := []sdk.Need{sdk.NeedPerson, sdk.NeedNetwork, sdk.NeedSkills}
	for _, condition := range conditions {
		for _, need := range condition.GetNeeds() {
			f.unless(slices.Contains(known, sdk.Need(need)), "the need %q never holds; use one of %v", need, known)
		}
	}
}

func (f *faults) tool(tool *protocol.Tool) {
	name := tool.GetName()
	f.unless(tool.GetDescription() != "", "%s has no description, so a model cannot tell what it is for", name)
	f.conditions(tool.GetOfferedWhen())
	schema, err := toolbox.Schema(tool)
	if err == nil {
		_, err = schema.Resolve(nil)
	}
	if f.unless(err == nil, "the host cannot check arguments against the schema of %s: %v", name, err); err != nil {
		return
	}
	for _, required := range schema.Required {
		f.unless(schema.Properties[required] != nil, "%s requires %q, which is not among its properties", name, required)
	}
	f.unless(tool.GetSubject() == "" || schema.Properties[tool.GetSubject()] != nil, "the subject of %s, %q, is not one of its arguments", name, tool.GetSubject())
}

// example makes up a value of the shape that a schema asks for.
func example(s *jsonschema.Schema) any {
	switch {
	case s == nil:
		return nil
	case len(s.Examples) > 0:
		return s.Examples[0]
	case len(s.Enum) > 0:
		return s.Enum[0]
	case len(s.AnyOf)+len(s.OneOf) > 0 && s.Type == "":
		return example(slices.Concat(s.AnyOf, s.OneOf)[0])
	}
	switch is := func(kind string) bool { return s.Type == kind || slices.Contains(s.Types, kind) }; {
	case is("object"):
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = example(s.Properties[name])
		}
		return object
	case is("array"):
		return []any{example(s.Items)}
	case is("integer"), is("number"):
		return 1
	case is("boolean"):
		return false
	}
	return exampleFile
}
