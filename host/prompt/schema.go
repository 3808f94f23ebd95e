package prompt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// maxReferences bounds the inlining of $ref, which may be circular.
const maxReferences = 64

// schema is the part of JSON Schema that every server accepts. Patterns and bounds
// are left out, since some servers fail to compile them; repair checks them.
type schema struct {
	Type        any               `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  *properties       `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	AnyOf       []*schema         `json:"anyOf,omitempty"`

	// These are read, and folded into the fields above.
	Const       json.RawMessage    `json:"const,omitempty"`
	OneOf       []*schema          `json:"oneOf,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Defs        map[string]*schema `json:"$defs,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// properties keeps its order, which is the order that a model writes arguments in.
type properties []property

type property struct {
	name   string
	schema *schema
}

func (p *properties) UnmarshalJSON(raw []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); open != json.Delim('{') {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		value := new(schema)
		// What does not fit, such as the schema true, just accepts anything.
		_ = decoder.Decode(value)
		*p = append(*p, property{name, value})
	}
	return nil
}

func (p properties) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, member := range p {
		object, err := json.Marshal(map[string]*schema{member.name: member.schema})
		if err != nil {
			return nil, err
		}
		members = append(members, object[1:len(object)-1])
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// trimSchema rewrites a tool's schema for the prompt. It keeps every argument, but for
// the batch forms if they are not wanted.
func trimSchema(raw json.RawMessage, descriptions, batches bool) json.RawMessage {
	root := new(schema)
	// Decoding goes on past a keyword of the wrong type, and keeps the rest.
	_ = json.Unmarshal(raw, root)
	t := trimmer{root: root, descriptions: descriptions}
	top := t.trim(root)
	// No server takes alternatives at the top, so their arguments become optional.
	for _, alternative := range top.AnyOf {
		top.merge(&schema{Properties: alternative.Properties})
	}
	kept := slices.DeleteFunc(slices.Clone(*cmp.Or(top.Properties, &properties{})), func(p property) bool { return !batches && top.isBatch(p) })
	trimmed, _ := json.Marshal(schema{Type: "object", Properties: &kept, Required: top.Required})
	return trimmed
}

// isBatch reports whether an argument is an optional list of the other arguments, and
// so does what several calls would.
func (s *schema) isBatch(p property) bool {
	item := p.schema.Items
	if item == nil || item.Properties == nil || len(*item.Properties) < 2 || slices.Contains(s.Required, p.name) {
		return false
	}
	return !slices.ContainsFunc(*item.Properties, func(inner property) bool { return !s.has(inner.name) })
}

func (s *schema) has(name string) bool {
	return slices.ContainsFunc(*s.Properties, func(own property) bool { return own.name == name })
}

type trimmer struct {
	root         *schema
	descriptions bool
	references   int
	inlining     []string
}

func (t *trimmer) trim(s *schema) *schema {
	if s == nil {
		return &schema{}
	}
	out := &schema{Type: oneType(s.Type), Enum: s.Enum, Required: s.Required}
	if t.descriptions {
		out.Description = s.Description
	}
	if s.Const != nil {
		out.Enum = []json.RawMessage{s.Const}
	}
	if s.Items != nil || out.Type == "array" {
		out.Items = t.trim(s.Items)
	}
	if s.Properties != nil {
		out.Properties = &properties{}
		for _, p := range *s.Properties {
			*out.Properties = append(*out.Properties, property{p.name, t.trim(p.schema)})
		}
	}
	for _, alternative := range slices.Concat(s.AnyOf, s.OneOf) {
		if trimmed := t.trim(alternative); trimmed.Type != "null" {
			out.AnyOf = append(out.AnyOf, trimmed)
		}
	}
	if len(out.AnyOf) == 1 {
		only := out.AnyOf[0]
		out.AnyOf = nil
		out.merge(only)
	}
	for _, part := range s.AllOf {
		out.merge(t.trim(part))
	}
	if s.Ref != "" {
		out.merge(t.inline(s.Ref))
	}
	return out
}

func (t *trimmer) inline(ref string) *schema {
	if t.references++; t.references > maxReferences || slices.Contains(t.inlining, ref) {
		return &schema{Type: "object"}
	}
	t.inlining = append(t.inlining, ref)
	defer func() { t.inlining = t.inlining[:len(t.inlining)-1] }()
	name := ref[strings.LastIndexByte(ref, '/')+1:]
	return t.trim(cmp.Or(t.root.Defs[name], t.root.Definitions[name]))
}

// merge fills in from other what s lacks.
func (s *schema) merge(other *schema) {
	if s.Type == nil {
		s.Type = other.Type
	}
	s.Description, s.Items = cmp.Or(s.Description, other.Description), cmp.Or(s.Items, other.Items)
	if s.Enum == nil {
		s.Enum = other.Enum
	}
	s.Required, s.AnyOf = slices.Concat(s.Required, other.Required), append(s.AnyOf, other.AnyOf...)
	if other.Properties == nil {
		return
	}
	s.Properties = cmp.Or(s.Properties, &properties{})
	for _, p := range *other.Properties {
		if !s.has(p.name) {
			*s.Properties = append(*s.Properties, p)
		}
	}
}

// oneType picks from a list of types the first that is not null.
func oneType(declared any) any {
	list, ok := declared.([]any)
	if !ok {
		list = []any{declared}
	}
	for i, item := range list {
		if name, ok := item.(string); ok && (name != "null" || i == len(list)-1) {
			return name
		}
	}
	return nil
}
