package config

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Origin is one layer's value for a key.
type Origin struct {
	// Key is dotted, as in profiles.local.url.
	Key string `json:"key"`
	// Value is in TOML. Headers, variables and credentials in addresses are left out.
	Value string `json:"value"`
	// Layer is one of the Layer constants.
	Layer string `json:"layer"`
	// Source is the file and line, the variable or the flag.
	Source string `json:"source"`
	// InForce is false when a stronger layer overrides the value.
	InForce bool `json:"in_force"`
}

const concealed = "(hidden)"

// Explain says which layers set a key, or the keys of a table, or every key if
// key is empty. The result is sorted by key, and then weakest first.
func (c *Config) Explain(key string) []Origin {
	serverKeys, _ := fields(reflect.TypeFor[Server]())
	sources := c.clausesInForce()
	chosen := combine(sources)
	if c.policy != nil {
		sources = append(sources, clause{layer: c.policy})
	}
	var all []Origin
	for _, source := range sources {
		walk(nil, source.layer.table(source.prefix...), func(at []string, value any) {
			o := Origin{Key: strings.Join(at, "."), Value: show(at, value), Layer: source.layer.kind}
			if key != "" && !strings.HasPrefix(foldKey(o.Key)+".", foldKey(key)+".") {
				return
			}
			o.Source = source.layer.where(slices.Concat(source.prefix, at)...)
			o.InForce = c.survives(at, value) && (serverKeys[at[0]] == nil || chosen.values[at[0]] != nil)
			for i := range all {
				if all[i].Key == o.Key && o.InForce && !adds(at) {
					all[i].InForce = false
				}
			}
			all = append(all, o)
		})
	}
	slices.SortStableFunc(all, func(a, b Origin) int { return strings.Compare(a.Key, b.Key) })
	return all
}

// CheckKey fails, with the nearest name, if no layer could set a dotted key.
func CheckKey(key string) error {
	types, _ := fields(reflect.TypeFor[Settings]())
	ofPolicy, _ := fields(reflect.TypeFor[Policy]())
	maps.Copy(types, ofPolicy)
	first, _, _ := strings.Cut(foldKey(key), ".")
	if near, distance := nearest(first, slices.Collect(maps.Keys(types))); distance > 0 {
		return fmt.Errorf("unknown key %q; did you mean %s?", key, near)
	}
	return nil
}

// survives reports whether a value can stand beside the policy.
func (c *Config) survives(key []string, value any) bool {
	switch key[0] {
	case "approval":
		return value == string(c.Approval)
	case "offline":
		return value == c.Offline
	case "allow_network":
		return value == c.AllowNetwork
	case "yes":
		return value == c.Yes
	case "allow":
		return len(c.Allow) > 0
	case "allow_hosts":
		return len(c.AllowHosts) > 0
	}
	return true
}

func walk(at []string, values table, visit func(key []string, value any)) {
	for name, value := range values {
		key := append(slices.Clip(at), name)
		if inner, ok := value.(table); ok {
			walk(key, inner, visit)
		} else {
			visit(key, value)
		}
	}
}

func show(key []string, value any) string {
	switch value := value.(type) {
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = show(key, item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case string:
		last := len(key) - 1
		// A key command may be as plain as echo and the key.
		if key[last] == "api_key_command" || last > 0 && (key[last-1] == "headers" || key[last-1] == "env") {
			return concealed
		}
		if key[last] == "url" || key[last] == "proxy" {
			value = withoutSecrets(value)
		}
		return strconv.Quote(value)
	}
	return fmt.Sprint(value)
}

// withoutSecrets drops the parts of an address that can carry a key.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return concealed
	}
	if u.RawQuery != "" {
		u.RawQuery = concealed
	}
	if u.User != nil {
		u.User = url.User("hidden")
	}
	return u.String()
}
