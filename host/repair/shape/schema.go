// Package shape fits a model's arguments to a tool's JSON Schema: it corrects
// names and types where the meaning is plain, and then validates.
package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/bulkhead/host/repair/syntax"
)

// Schema is the arguments of one tool. It is safe for concurrent use.
type Schema struct {
	root    syntax.Value
	aliases map[string]string
	// validator is nil for a faulty schema, whose tool then has the last word.
	validator *jsonschema.Resolved
}

// New makes what use it can of a schema, however faulty.
func New(schema json.RawMessage, aliases map[string]string) *Schema {
	s := &Schema{aliases: aliases}
	root, err := syntax.Parse(string(schema))
	if err != nil {
		return s
	}
	s.root = root
	var full jsonschema.Schema
	if json.Unmarshal(schema, &full) != nil || !s.finite(root) {
		return s
	}
	if !strings.Contains(full.Schema, "draft-07/schema#") {
		full.Schema = "" // the validator refuses drafts other than this one and its default
	}
	s.validator, _ = full.Resolve(nil)
	return s
}

// Takes reports whether key names an argument.
func (s *Schema) Takes(key string) bool {
	return s.view(&s.root).find(key) != ""
}

// Fit returns the arguments as the tool wants them, or an error for the model.
func (s *Schema) Fit(arguments syntax.Value) (syntax.Value, error) {
	if arguments.Kind != syntax.Object {
		return arguments, errors.New("the arguments must be a JSON object")
	}
	top := s.view(&s.root)
	// Tools ignore arguments that they do not list, and then do something else than was meant.
	top.closed = top.closed || len(top.names) > 0 && !top.open
	fitted, err := s.object(arguments, top, "")
	if err != nil || s.validator == nil {
		return fitted, err
	}
	var instance any
	if err := json.Unmarshal([]byte(fitted.JSON()), &instance); err != nil {
		return fitted, brief(err)
	}
	return fitted, brief(s.validator.Validate(instance))
}

// brief keeps the place and the rule from an error that may quote a whole file.
func brief(err error) error {
	if err == nil {
		return nil
	}
	text, place := err.Error(), ""
	for strings.HasPrefix(text, "validating ") {
		place, text, _ = strings.Cut(strings.TrimPrefix(text, "validating "), ": ")
	}
	if len(text) > 240 {
		text = strings.ToValidUTF8(text[:80]+"…"+text[len(text)-160:], "")
	}
	if _, name, ok := strings.Cut(place, "/properties/"); ok {
		text = strings.ReplaceAll(name, "/properties/", ".") + ": " + text
	}
	return errors.New(text)
}

// Usage lists the arguments, as in "path (string, required), limit (integer)".
func (s *Schema) Usage() string {
	if usage := s.usage(s.view(&s.root), true); usage != "" {
		return usage
	}
	return "no arguments"
}

func (s *Schema) usage(of *view, nested bool) string {
	parts := make([]string, len(of.names))
	for i, name := range of.names {
		property := s.view(of.properties[name]...)
		facts := []string{property.describe()}
		if item := s.view(property.items...); nested && len(item.names) > 0 {
			facts[0] += " of {" + s.usage(item, false) + "}"
		}
		if slices.Contains(of.required, name) {
			facts = append(facts, "required")
		}
		parts[i] = fmt.Sprintf("%s (%s)", name, strings.Join(facts, ", "))
	}
	return strings.Join(parts, ", ")
}
