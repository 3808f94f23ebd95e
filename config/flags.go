package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const (
	variablePrefix = "BULKHEAD_"
	keyVariable    = "BULKHEAD_API_KEY"
)

// AddFlags defines the flags that stand for settings.
func AddFlags(flags *pflag.FlagSet) {
	oneOf := func(key string) string { return strings.Join(Choices(key), ", ") }
	flags.String("url", "", "the model server's `address`, with or without /v1")
	flags.String("model", "", "the model's `name` on that server")
	flags.String("profile", "", "use the server and model of this `name` in the settings")
	flags.String("ctx", "", "the context window in `tokens`, such as 8192 or 32k (default: ask the server)")
	flags.String("max-output", "", "the most `tokens` in one reply")
	flags.String("effort", "", "the `level` of reasoning: "+oneOf("effort"))
	flags.String("mode", "", "the `kind` of work: "+oneOf("mode")+"; the last three are read-only")
	flags.String("approval", "", "the `level` of asking: "+oneOf("approval"))
	flags.String("bundle", "", "the set of tools, by `name` or path")
	flags.Int("max-steps", 0, "the most steps in a turn (default: from the window)")
	flags.Bool("offline", false, "let no tool use the network")
	flags.Bool("allow-network", false, "let commands use the network")
	flags.StringArray("allow-read", nil, "also let tools read this `folder`")
	flags.StringArray("allow-write", nil, "also let tools write to this `folder`")
	flags.String("check", "", "a `command` that must pass before a turn ends")
	flags.Bool("yes", false, "approve what would be asked; never widens the sandbox, overrides the guard or grants trust")
}

// CheckFlags reports a flag whose value Load would refuse, whatever the settings say.
func CheckFlags(flags *pflag.FlagSet, dirs Dirs) error {
	return (&Config{options: Options{Flags: flags, Dirs: dirs}}).readFlags()
}

func (c *Config) readFlags() error {
	if c.options.Flags == nil {
		return nil
	}
	types, _ := fields(reflect.TypeFor[Settings]())
	values := table{}
	// Visit would miss a flag that was parsed through another set.
	c.options.Flags.VisitAll(func(flag *pflag.Flag) {
		key := foldKey(flag.Name)
		if !flag.Changed || types[key] == nil {
			return
		}
		values[key] = flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values[key] = anyList(list.GetSlice())
		}
	})
	return c.add(&layer{kind: LayerFlag, values: values})
}

func (c *Config) readEnviron() error {
	types, _ := fields(reflect.TypeFor[Settings]())
	values := table{}
	for _, entry := range c.options.Environ {
		name, value, _ := strings.Cut(entry, "=")
		key, ours := strings.CutPrefix(name, variablePrefix)
		if !ours || value == "" || name == keyVariable {
			continue
		}
		switch key = foldKey(key); {
		case types[key] == nil:
			// Scripts have variables of their own, so only a near miss is a slip.
			if near, distance := nearest(key, slices.Collect(maps.Keys(types))); distance <= min(2, len(key)/3) {
				c.warn("unknown variable %s; did you mean %s?", name, variablePrefix+strings.ToUpper(near))
			}
		case types[key].Kind() == reflect.Slice:
			values[key] = anyList(splitList(value))
		default:
			values[key] = value
		}
	}
	return c.add(&layer{kind: LayerVariable, values: values})
}

// splitList splits at the commas that are not inside a rule's parentheses.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth <= 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

func anyList(items []string) []any {
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = item
	}
	return out
}

func (c *Config) variable(name string) (string, bool) {
	for _, entry := range slices.Backward(c.options.Environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}
