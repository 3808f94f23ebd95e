package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// value fits a value, and all within it.
func (s *Schema) value(v syntax.Value, to *view, path string) (syntax.Value, error) {
	converted, ok := s.convert(v, to)
	if !ok {
		return v, fmt.Errorf("%.80s must be %s, not %.60s", path, to.describe(), v.JSON())
	}
	switch v = converted; v.Kind {
	case syntax.String:
		v.Text = choose(v.Text, to)
	case syntax.Object:
		return s.object(v, to, path+".")
	case syntax.Array:
		each, items := s.view(to.items...), make([]syntax.Value, len(v.Items))
		for i, item := range v.Items {
			var err error
			if items[i], err = s.value(item, each, path+"["+strconv.Itoa(i)+"]"); err != nil {
				return v, err
			}
		}
		v.Items = items
	default:
	}
	return v, nil
}

// convert gives a value one of the kinds that are allowed. Text is never decoded
// where text is allowed.
func (s *Schema) convert(v syntax.Value, to *view) (syntax.Value, bool) {
	if len(to.kinds) == 0 {
		if v.Untyped && json.Valid([]byte(v.Text)) {
			if decoded, err := syntax.Parse(v.Text); err == nil {
				return decoded, true
			}
		}
		return v, true
	}
	if exact, ok := accept(v, to); ok {
		return exact, true
	}
	if v.Kind == syntax.String {
		decoded, err := syntax.Parse(v.Text)
		if exact, ok := accept(decoded, to); ok && err == nil {
			return exact, true
		}
		if len(decoded.Items) > 0 && decoded.Items[0].Kind != "" && (err != nil || decoded.Kind == syntax.Array) {
			return v, false // a broken list is not the only item of a list
		}
	}
	if to.allows(syntax.String) {
		return asText(v)
	}
	// The test of the items ends the recursion in a schema of lists of itself.
	wrap := to.allows(syntax.Array) && v.Kind != syntax.Null && !s.view(to.items...).allows(syntax.Array)
	return syntax.Value{Kind: syntax.Array, Items: []syntax.Value{v}}, wrap
}

// accept takes a value of an allowed kind, and other spellings of numbers and booleans.
func accept(v syntax.Value, to *view) (syntax.Value, bool) {
	if to.allows(v.Kind) {
		return v, true
	}
	if v.Kind == syntax.Number && to.allows(integer) {
		if !strings.ContainsAny(v.Text, ".eE") {
			return v, true
		}
		n, err := strconv.ParseFloat(v.Text, 64)
		v.Text = strconv.FormatFloat(n, 'f', 0, 64)
		return v, err == nil && n == math.Trunc(n)
	}
	if to.allows(syntax.Boolean) {
		switch strings.ToLower(strings.TrimSpace(v.Text)) {
		case "true", "yes", "1":
			return syntax.Value{Kind: syntax.Boolean, Text: "true"}, true
		case "false", "no", "0":
			return syntax.Value{Kind: syntax.Boolean, Text: "false"}, true
		}
	}
	return v, false
}

// asText turns a value into the text that the model wrote for it. A list of
// strings could as well be lines or paths, so it is refused, except for the
// ["bash", "-lc", SCRIPT] that some models were trained to send.
func asText(v syntax.Value) (syntax.Value, bool) {
	text := v.Text
	switch other := func(item syntax.Value) bool { return item.Kind != syntax.String }; {
	case v.Kind == syntax.Array && len(v.Items) > 0 && !slices.ContainsFunc(v.Items, other):
		shell := len(v.Items) == 3 && slices.Contains([]string{"bash -lc", "bash -c", "sh -c"}, v.Items[0].Text+" "+v.Items[1].Text)
		return v.Items[len(v.Items)-1], shell
	case v.Kind != syntax.Boolean && !json.Valid([]byte(text)):
		text = v.JSON()
	}
	return syntax.Value{Kind: syntax.String, Text: text}, v.Kind != syntax.Null
}

// choose returns the choice that text is a spelling of, or else text.
func choose(text string, to *view) string {
	if to.free || len(to.choices) == 0 || slices.Contains(to.choices, text) {
		return text
	}
	spellings := syntax.Names{}
	for _, choice := range to.choices {
		spellings.Add(choice, choice)
	}
	// Separators matter in numbers: 1.0 is not 10.
	if choice := syntax.Find(text, spellings); choice != "" && (strings.EqualFold(choice, text) || !strings.ContainsAny(text, "0123456789")) {
		return choice
	}
	return text
}
