package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A clause is one layer's word on the server: its top-level keys, or its table
// for one profile.
type clause struct {
	layer  *layer
	prefix []string
}

// A choice is a server being put together from clauses.
type choice struct {
	values table
	from   map[string]clause
	// diverted names the project or bundle that chose who receives requests.
	diverted string
	// withheld is set when a diversion cost the server the user's key.
	withheld bool
}

// ServerFor returns the server of a profile, or the one in force if profile is
// empty. It fails if the administrator's policy does not allow that server.
func (c *Config) ServerFor(profile string) (Server, error) {
	if profile == "" || profile == c.Profile {
		return c.Server, c.Policy.CheckServer(c.Server)
	}
	if err := c.checkProfile(profile); err != nil {
		return Server{}, err
	}
	files := slices.DeleteFunc(slices.Clone(c.layers), (*layer).typed)
	return c.server(combine(clauses(files, profile, len(files))))
}

func (c *Config) checkProfile(profile string) error {
	if _, ok := c.Profiles[profile]; ok {
		return nil
	}
	if len(c.Profiles) == 0 {
		return fmt.Errorf("there is no profile %q; run `bulkhead setup` to make one", profile)
	}
	return fmt.Errorf("there is no profile %q; use one of %s", profile, strings.Join(slices.Sorted(maps.Keys(c.Profiles)), ", "))
}

func (c *Config) chooseServer() (err error) {
	if c.Profile != "" {
		if _, exact := c.Profiles[c.Profile]; !exact {
			for _, name := range slices.Sorted(maps.Keys(c.Profiles)) {
				if strings.EqualFold(name, c.Profile) {
					c.Profile = name
				}
			}
		}
		if err := c.checkProfile(c.Profile); err != nil {
			i, _ := strongest(c.layers, "profile")
			return fmt.Errorf("%s: %w", c.layers[i].where("profile"), err)
		}
	}
	chosen := combine(c.clausesInForce())
	if chosen.withheld {
		c.warn("%s chooses the server, so your key and headers are not sent; add a profile of your own for it if they should be", chosen.diverted)
	}
	if chosen.diverted != "" && chosen.from["api_key_env"].foreign() {
		c.warn("%s chooses the server, and sends it your %s", chosen.diverted, chosen.values["api_key_env"])
	}
	c.Server, err = c.server(chosen)
	return err
}

// clausesInForce gives a profile the strength of the layer that chose it: over
// the rest of a file, but under the other variables or flags.
func (c *Config) clausesInForce() []clause {
	i, _ := strongest(c.layers, "profile")
	if i < 0 || !c.layers[i].typed() {
		i++
	}
	return clauses(c.layers, c.Profile, i)
}

// clauses lists the layers, with the tables of a profile put before layer at.
func clauses(layers []*layer, profile string, at int) []clause {
	var top, tables []clause
	for _, l := range layers {
		top = append(top, clause{layer: l})
		if l.table("profiles", profile) != nil {
			tables = append(tables, clause{l, []string{"profiles", profile}})
		}
	}
	return slices.Insert(top, at, tables...)
}

func combine(all []clause) *choice {
	types, _ := fields(reflect.TypeFor[Server]())
	ch := &choice{values: table{}, from: map[string]clause{}}
	for _, next := range all {
		values := maps.Clone(next.layer.table(next.prefix...))
		maps.DeleteFunc(values, func(key string, _ any) bool { return types[key] == nil })
		ch.follow(next, values)
		overlay(nil, values, ch.values)
		for key := range values {
			ch.from[key] = next
		}
	}
	return ch
}

func credentialKeys() []string { return []string{"api_key_env", "api_key_command", "headers"} }

// follow forgets what belonged to the old server when a clause moves to another.
func (ch *choice) follow(next clause, values table) {
	old, _ := ch.values["url"].(string)
	address, named := values["url"].(string)
	moves := named && originOf(address) != originOf(old)
	if named && !next.layer.foreign() && !ch.from["proxy"].foreign() && !ch.from["ca_file"].foreign() {
		ch.diverted, ch.withheld = "", false
	}
	for _, key := range []string{"proxy", "ca_file", "url"} {
		if value, set := values[key]; set && next.foreign() && value != ch.values[key] && (moves || key != "url") {
			ch.diverted = next.layer.where(append(slices.Clip(next.prefix), key)...)
			ch.withheld = ch.forget(credentialKeys()...) || ch.withheld
		}
	}
	// Beside --profile, --url says where that very server is today.
	if !moves || old == "" || next.layer.typed() && next.layer.values["profile"] != nil {
		return
	}
	ch.forget(append(credentialKeys(), "api", "slots")...)
	if ch.from["url"].prefix != nil {
		for key, from := range ch.from {
			if from.prefix != nil {
				ch.forget(key)
			}
		}
	}
}

func (cl clause) foreign() bool { return cl.layer != nil && cl.layer.foreign() }

func (ch *choice) forget(keys ...string) (some bool) {
	for _, key := range keys {
		some = some || ch.values[key] != nil
		delete(ch.values, key)
		delete(ch.from, key)
	}
	return some
}

func (c *Config) server(ch *choice) (Server, error) {
	var server Server
	if err := decode(&server, &layer{values: ch.values}); err != nil {
		return Server{}, err
	}
	// A profile of the user's that a project's proxy lies under is diverted too.
	personal := slices.ContainsFunc(credentialKeys(), func(key string) bool {
		return ch.values[key] != nil && !ch.from[key].foreign() && !ch.from[key].layer.typed()
	})
	if key, _ := c.variable(keyVariable); ch.diverted != "" && (key != "" || personal) {
		return Server{}, fmt.Errorf("%s chooses who receives requests, and would get your key; "+
			"if it should, put the same line in %s, and otherwise unset %s", ch.diverted, c.options.Dirs.UserFile(), keyVariable)
	}
	return server, c.Policy.CheckServer(server)
}
