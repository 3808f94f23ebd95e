package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// normalise checks a layer against the settings' types and leaves each key and
// value in its one canonical form.
func (c *Config) normalise(l *layer) (err error) {
	l.values, err = checker{c, l}.table(nil, l.values, reflect.TypeFor[Settings]())
	return err
}

// A checker walks the values of one layer beside the Go type that they fill.
type checker struct {
	config *Config
	layer  *layer
}

// fields maps the keys of a struct to their types. Open reports whether the
// struct also takes keys of any other name.
func fields(t reflect.Type) (types map[string]reflect.Type, open bool) {
	types = map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("koanf"), ",")
		if name != "" && name != "-" {
			types[name] = field.Type
		}
		open = open || option == "remain"
	}
	return types, open
}

func (k checker) table(at []string, values table, t reflect.Type) (table, error) {
	types, open := fields(t)
	out := make(table, len(values))
	for _, written := range slices.Sorted(maps.Keys(values)) {
		name := foldKey(written)
		key := append(slices.Clip(at), name)
		var err error
		switch fieldType, known := types[name]; {
		case known && out[name] != nil:
			err = k.fail(key, errors.New("is set twice; remove one"))
		case known:
			out[name], err = k.value(key, values[written], fieldType)
		case open:
			out[written] = values[written]
		default:
			err = k.unknown(key, types)
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (k checker) unknown(key []string, types map[string]reflect.Type) error {
	name := key[len(key)-1]
	near, _ := nearest(name, slices.Collect(maps.Keys(types)))
	fix := "did you mean " + near + "?"
	if top, _ := fields(reflect.TypeFor[Settings]()); len(key) > 1 && top[name] != nil {
		fix = "move it above the first [table]"
	}
	text := fmt.Sprintf("%s: unknown key %q; %s", k.layer.where(key...), strings.Join(key, "."), fix)
	if k.layer.kind == LayerPolicy {
		return errors.New(text)
	}
	k.config.warn("%s", text)
	return nil
}

func nearest(name string, names []string) (best string, distance int) {
	slices.Sort(names)
	for _, candidate := range names {
		if d := levenshtein.ComputeDistance(name, candidate); best == "" || d < distance {
			best, distance = candidate, d
		}
	}
	return best, distance
}

func (k checker) fail(key []string, err error) error {
	return fmt.Errorf("%s: %s %w", k.layer.where(key...), strings.Join(key, "."), err)
}

func (k checker) value(key []string, v any, t reflect.Type) (any, error) {
	if t.Kind() == reflect.Struct || t.Kind() == reflect.Map {
		return k.nested(key, v, t)
	}
	var err error
	switch {
	case t == reflect.TypeFor[Tokens]():
		v, err = parseTokens(fmt.Sprint(v))
	case t.Kind() == reflect.Slice:
		v, err = k.list(key, v)
	case t.Kind() == reflect.String:
		v, err = k.text(key, v)
	case t.Kind() == reflect.Bool:
		v, err = parseBool(fmt.Sprint(v))
	case t.Kind() == reflect.Int:
		v, err = parseCount(fmt.Sprint(v))
	}
	if err != nil {
		return nil, k.fail(key, err)
	}
	return v, nil
}

func (k checker) nested(key []string, v any, t reflect.Type) (any, error) {
	values, ok := v.(table)
	if !ok {
		return nil, k.fail(key, fmt.Errorf("must be a table; write [%s] with its keys below", strings.Join(key, ".")))
	}
	if t.Kind() == reflect.Struct {
		return k.table(key, values, t)
	}
	out := make(table, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		var err error
		if t.Elem().Kind() == reflect.String {
			// The name is the user's own, so it says nothing about the value.
			if out[name], err = scalar(values[name]); err != nil {
				return nil, k.fail(append(key, name), err)
			}
		} else if out[name], err = k.value(append(slices.Clip(key), name), values[name], t.Elem()); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// list also takes a single value for a list of one.
func (k checker) list(key []string, v any) ([]any, error) {
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	out := make([]any, 0, len(items))
	for _, item := range items {
		text, err := k.text(key, item)
		if err != nil {
			return nil, err
		}
		if text != "" || key[len(key)-1] == "args" {
			out = append(out, text)
		}
	}
	return out, nil
}

func scalar(v any) (string, error) {
	switch v.(type) {
	case string, int64, bool, json.Number:
		return fmt.Sprint(v), nil
	}
	return "", errors.New(`must be text; put it in "quotes"`)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("cannot be %q; use true or false", text)
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("cannot be %q; use a whole number, 0 or more", text)
	}
	return int(n), nil
}

func parseTokens(text string) (int, error) {
	number, unit := strings.ToLower(strings.TrimSpace(text)), 1
	if rest, ok := strings.CutSuffix(number, "k"); ok {
		number, unit = rest, 1<<10
	} else if rest, ok := strings.CutSuffix(number, "m"); ok {
		number, unit = rest, 1<<20
	}
	n, err := parseCount(number)
	if err != nil || n > 1<<30/unit {
		return 0, fmt.Errorf(`cannot be %q; use a number of tokens such as 8192 or "32k"`, text)
	}
	return n * unit, nil
}
