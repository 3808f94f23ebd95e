package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knadh/koanf/v2"
)

// Read and ReadBytes make a layer a koanf provider.
func (l *layer) Read() (map[string]any, error) { return l.values, nil }
func (l *layer) ReadBytes() ([]byte, error)    { return nil, errors.ErrUnsupported }

func (c *Config) merge() error {
	for i, l := range c.layers {
		if l.foreign() {
			c.dropLoosening(l, c.layers[:i])
		}
	}
	return decode(&c.Settings, c.layers...)
}

// decode merges layers, weakest first, into a struct.
func decode(into any, layers ...*layer) error {
	merged := koanf.New(".")
	for _, l := range layers {
		if len(l.values) == 0 {
			continue
		}
		err := merged.Load(l, nil, koanf.WithMergeFunc(func(from, to table) error {
			overlay(nil, from, to)
			return nil
		}))
		if err != nil {
			return fmt.Errorf("cannot merge the %s settings: %w", l.kind, err)
		}
	}
	return merged.Unmarshal("", into)
}

// adds reports whether layers add to a key instead of replacing it.
func adds(key []string) bool {
	name := key[0]
	return len(key) == 1 && (name == "deny" || name == "guidance" || strings.HasPrefix(name, "allow") && name != "allow_network")
}

func overlay(at []string, from, to table) {
	for name, value := range from {
		key := append(slices.Clip(at), name)
		switch value := value.(type) {
		case table:
			below, ok := to[name].(table)
			// What was granted to one MCP server must not pass to another of its name.
			if !ok || len(key) == 2 && key[0] == "mcp" && definesService(below) && definesService(value) {
				below = table{}
			}
			overlay(key, value, below)
			to[name] = below
			continue
		case []any:
			if below, ok := to[name].([]any); ok && adds(key) {
				to[name] = slices.Concat(below, value)
				continue
			}
		case string:
			if below, _ := to[name].(string); below != "" && adds(key) {
				to[name] = strings.TrimSpace(strings.TrimSpace(below) + "\n\n" + value)
				continue
			}
		}
		to[name] = value
	}
}

// strongest finds the layer that decides a top-level key, by its index.
func strongest(layers []*layer, key string) (int, any) {
	for i, l := range slices.Backward(layers) {
		if value, ok := l.values[key]; ok {
			return i, value
		}
	}
	return -1, nil
}

// keepTightening leaves an untrusted project only the keys that can take
// rights away; dropLoosening then sees that they do.
func (c *Config) keepTightening(l *layer) {
	var ignored []string
	for _, key := range slices.Sorted(maps.Keys(l.values)) {
		if !tightens(foldKey(key)) {
			ignored = append(ignored, key)
			delete(l.values, key)
		}
	}
	if len(ignored) > 0 {
		c.warn("%s: ignoring %.20q until you run `bulkhead trust`", l.file, ignored)
	}
}

func tightens(key string) bool {
	return key == "deny" || key == "approval" || key == "offline"
}

// dropLoosening keeps a project or a bundle from undoing a limit in the layers
// below it, and from setting what only the user may.
func (c *Config) dropLoosening(l *layer, below []*layer) {
	for _, key := range slices.Sorted(maps.Keys(l.values)) {
		if i, old := strongest(below, key); i >= 0 && loosens(key, old, l.values[key]) {
			c.warn("%s: %s is ignored, as it would loosen %s", l.where(key), key, below[i].where(key))
			delete(l.values, key)
		}
	}
	// A key command runs outside the sandbox, and may name a script that trust does not cover.
	userOnly := [][]string{{"yes"}, {"api_key_command"}}
	for _, name := range slices.Sorted(maps.Keys(l.table("profiles"))) {
		userOnly = append(userOnly, []string{"profiles", name, "api_key_command"})
	}
	for _, key := range userOnly {
		if values, name := l.table(key[:len(key)-1]...), key[len(key)-1]; values[name] != nil {
			c.warn("%s: %s is ignored; only your own settings may set it", l.where(key...), name)
			delete(values, name)
		}
	}
}

func loosens(key string, old, value any) bool {
	switch key {
	case "approval":
		return !Approval(fmt.Sprint(value)).AtLeast(Approval(fmt.Sprint(old)))
	case "mode":
		return Mode(fmt.Sprint(old)).ReadOnly() && !Mode(fmt.Sprint(value)).ReadOnly()
	case "offline", "read_only_tools":
		return old == true && value == false
	case "allow_network":
		return old == false && value == true
	}
	return false
}

// table is the layer's table at a key, or nil.
func (l *layer) table(key ...string) table {
	values := l.values
	for _, name := range key {
		values, _ = values[name].(table)
	}
	return values
}
