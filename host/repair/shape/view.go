package shape

import (
	"slices"
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// integer is the one type of JSON Schema that is not a kind of value.
const integer syntax.Kind = "integer"

// view is all that a place in a schema allows, with references followed and
// alternatives merged. Fitting to it needs no backtracking.
type view struct {
	// kinds is empty where any will do.
	kinds []syntax.Kind
	// choices are the values of enums, and free is set if others are allowed too.
	choices []string
	free    bool
	items   []*syntax.Value

	names, required []string
	properties      map[string][]*syntax.Value
	spellings       syntax.Names
	aliases         syntax.Names
	// extras are the schemas of unlisted properties, which open allows and closed forbids.
	extras       []*syntax.Value
	open, closed bool

	seen map[*syntax.Value]bool
}

func (s *Schema) view(alternatives ...*syntax.Value) *view {
	v := &view{properties: map[string][]*syntax.Value{}, seen: map[*syntax.Value]bool{}}
	typed := true
	for _, node := range alternatives {
		typed = s.merge(v, node, len(alternatives) == 1) && typed
	}
	if !typed {
		v.kinds = nil
	}
	v.closed = v.closed && !v.open
	if len(v.names) > 0 {
		v.spellings, v.aliases = syntax.Names{}, syntax.Names{}
		for _, name := range v.names {
			v.spellings.Add(name, name)
		}
		for alias, name := range s.aliases {
			if v.properties[name] != nil {
				v.aliases.Add(alias, name)
			}
		}
	}
	return v
}

// merge adds a schema to a view, and reports whether the schema limits the type.
// Only a binding schema, which is not one of several, can require properties.
func (s *Schema) merge(v *view, node *syntax.Value, binding bool) (typed bool) {
	if node == nil || v.seen[node] {
		return node != nil
	}
	v.seen[node] = true
	v.free = v.free || node.Get("type").Text == "string" && node.Get("enum").Kind == ""
	for i := range node.Items {
		switch keyword := &node.Items[i]; keyword.Key {
		case "type":
			typed = v.addKinds(*keyword) || typed
		case "$ref":
			typed = s.merge(v, s.follow(keyword.Text), binding) || typed
		case "allOf":
			for j := range keyword.Items {
				typed = s.merge(v, &keyword.Items[j], binding) || typed
			}
		case "anyOf", "oneOf":
			all := true
			for j := range keyword.Items {
				all = s.merge(v, &keyword.Items[j], false) && all
			}
			typed = typed || all
		default:
			v.add(keyword, binding)
		}
	}
	return typed
}

func (v *view) addKinds(keyword syntax.Value) (found bool) {
	for _, name := range append([]syntax.Value{keyword}, keyword.Items...) {
		switch kind := syntax.Kind(name.Text); kind {
		case syntax.Null, syntax.Boolean, integer, syntax.Number, syntax.String, syntax.Array, syntax.Object:
			if found = true; !v.allows(kind) {
				v.kinds = append(v.kinds, kind)
			}
		}
	}
	return found
}

func (v *view) add(keyword *syntax.Value, binding bool) {
	switch keyword.Key {
	case "enum":
		for _, choice := range keyword.Items {
			v.choices = append(v.choices, choice.Text)
		}
	case "required":
		for _, name := range keyword.Items {
			if binding {
				v.required = append(v.required, name.Text)
			}
		}
	case "items":
		v.items = append(v.items, keyword)
	case "properties":
		for i, property := range keyword.Items {
			if v.properties[property.Key] == nil {
				v.names = append(v.names, property.Key)
			}
			v.properties[property.Key] = append(v.properties[property.Key], &keyword.Items[i])
		}
	case "additionalProperties", "unevaluatedProperties":
		if keyword.Text == "false" {
			v.closed = true
		} else {
			v.open, v.extras = true, append(v.extras, keyword)
		}
	case "patternProperties", "if", "dependentSchemas":
		v.open, v.extras = true, append(v.extras, nil)
	}
}

func (v *view) allows(kind syntax.Kind) bool { return slices.Contains(v.kinds, kind) }

// find returns the property that a key stands for, or "".
func (v *view) find(key string) string {
	if v.properties[key] != nil {
		return key
	}
	return syntax.Find(key, v.spellings, v.aliases)
}

// describe says what is allowed, as in "integer" or "todo|done".
func (v *view) describe() string {
	if len(v.choices) > 0 && len(v.choices) <= 12 && !v.free {
		return strings.Join(v.choices, "|")
	}
	if len(v.kinds) == 0 {
		return "any"
	}
	names := make([]string, len(v.kinds))
	for i, kind := range v.kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, " or ")
}
