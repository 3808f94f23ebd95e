package shape

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// follow returns what a reference within the schema points to, or nil.
func (s *Schema) follow(ref string) *syntax.Value {
	ref, _ = url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	node := &s.root
	for _, step := range steps[1:] {
		key := strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		i, err := strconv.Atoi(key)
		if node.Kind != syntax.Array || err != nil {
			i = slices.IndexFunc(node.Items, func(v syntax.Value) bool { return v.Key == key })
		}
		if i < 0 || i >= len(node.Items) {
			return nil
		}
		node = &node.Items[i]
	}
	return node
}

// finite reports whether validation is sure to end. References that go round
// without entering the value would overflow the validator's stack, which is fatal.
func (s *Schema) finite(node syntax.Value) bool {
	steps := 1000
	if node.Get("$dynamicRef").Kind == syntax.String || !s.ends(node, &steps) {
		return false
	}
	return !slices.ContainsFunc(node.Items, func(item syntax.Value) bool {
		// A nested $id changes what the references below it mean.
		return item.Get("$id").Kind == syntax.String || !s.finite(item)
	})
}

// ends follows the keywords that apply to the same value, for so many steps.
func (s *Schema) ends(node syntax.Value, steps *int) bool {
	if *steps--; *steps < 0 {
		return false
	}
	for _, keyword := range node.Items {
		var next []syntax.Value
		switch keyword.Key {
		case "$ref":
			target := s.follow(keyword.Text)
			if target == nil {
				return false
			}
			next = append(next, *target)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			next = keyword.Items
		case "not", "if", "then", "else":
			next = append(next, keyword)
		}
		if slices.ContainsFunc(next, func(v syntax.Value) bool { return !s.ends(v, steps) }) {
			return false
		}
	}
	return true
}
