package shape

import (
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// remark reports whether a key only ever comments on a call, so that dropping
// it cannot change what the model meant to happen.
func remark(key string) bool {
	switch syntax.Fold(key) {
	case "description", "explanation", "justification", "reason", "reasoning", "rationale", "thought", "thoughts", "activeform", "설명":
		return true
	}
	return false
}

// object fits the members of an object. Its path is empty or ends in a dot.
func (s *Schema) object(v syntax.Value, to *view, path string) (syntax.Value, error) {
	fitted, place := syntax.Value{Kind: syntax.Object}, map[string]int{}
	var dropped string
	for _, item := range v.Items {
		name, schemas := to.find(item.Key), to.extras
		switch {
		case name != "" && (name == item.Key || !to.open):
			schemas = to.properties[name]
		case !to.closed:
			name = item.Key
		case item.Kind == syntax.Null || item.Kind == syntax.Array && len(item.Items) == 0:
			continue
		case remark(item.Key):
			dropped = item.Key
			continue
		default:
			return v, unknown(path + item.Key)
		}
		property := s.view(schemas...)
		if to.properties[name] != nil && absent(item, property) {
			continue
		}
		value, err := s.value(item, property, path+name)
		if err != nil {
			return v, err
		}
		value.Key = name
		if i, twice := place[name]; !twice {
			place[name] = len(fitted.Items)
			fitted.Items = append(fitted.Items, value)
		} else if fitted.Items[i].JSON() != value.JSON() {
			return v, fmt.Errorf("%.80s is given twice, with different values", path+name)
		}
	}
	// A remark in place of every argument is where the model put its meaning.
	if dropped != "" && len(fitted.Items) == 0 && len(to.names) > 0 {
		return v, unknown(path + dropped)
	}
	for _, name := range to.required {
		if _, ok := place[name]; !ok {
			return v, fmt.Errorf("%s%s is missing", path, name)
		}
	}
	return fitted, nil
}

func unknown(path string) error { return fmt.Errorf("there is no argument %.80q", path) }

// absent reports whether a value is a way of leaving an argument out.
func absent(v syntax.Value, to *view) bool {
	if v.Kind == syntax.Null {
		return !to.allows(syntax.Null)
	}
	if v.Kind != syntax.String || len(to.kinds) == 0 {
		return false
	}
	if to.allows(syntax.String) {
		return v.Text == "" && len(to.choices) > 0 && !to.free && !slices.Contains(to.choices, "")
	}
	text := strings.TrimSpace(v.Text)
	return text == "" || (text == "null" || text == "None") && !to.allows(syntax.Null)
}
