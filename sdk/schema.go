package sdk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// describe derives the schema and the argument aliases of a struct.
func describe(t reflect.Type) (json.RawMessage, map[string]string, error) {
	if t.Kind() != reflect.Struct {
		return nil, nil, fmt.Errorf("%s is not a struct", t)
	}
	schema, err := jsonschema.ForType(t, nil)
	if err != nil {
		return nil, nil, err
	}
	aliases := map[string]string{}
	annotate(schema, t, aliases)
	raw, err := json.Marshal(schema)
	return raw, aliases, err
}

// annotate adds what the enum and alias tags say, and drops the null that Go's
// pointers and slices allow: several servers accept only one type.
func annotate(s *jsonschema.Schema, t reflect.Type, aliases map[string]string) {
	if types := slices.DeleteFunc(slices.Clone(s.Types), func(n string) bool { return n == "null" }); len(types) == 1 {
		s.Type, s.Types = types[0], nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		annotate(s, t.Elem(), aliases)
	case reflect.Slice, reflect.Array:
		if s.Items != nil {
			annotate(s.Items, t.Elem(), aliases)
		}
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			name := cmp.Or(tagged, field.Name)
			property := s.Properties[name]
			if property == nil {
				continue
			}
			for _, value := range tagList(field, "enum") {
				property.Enum = append(property.Enum, value)
			}
			for _, alias := range tagList(field, "alias") {
				aliases[alias] = name
			}
			annotate(property, field.Type, aliases)
		}
	default:
	}
}

func tagList(field reflect.StructField, key string) []string {
	return strings.FieldsFunc(field.Tag.Get(key), func(r rune) bool { return r == ',' })
}
