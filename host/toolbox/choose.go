package toolbox

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/config"
	"example.com/bulkhead/sdk/protocol"
)

// Tool is a tool with the plugin that provides it.
type Tool struct {
	*protocol.Tool
	Plugin *Plugin
	// Discovered is set for a tool that came from the plugin's settings.
	Discovered bool
}

// Kit is what is on offer during a turn.
type Kit struct {
	Tools    []Tool
	watchers []*Plugin
}

// Facts are what the conditions on tools are checked against.
type Facts struct {
	Workspace string
	// Needs answers for person, network and skills.
	Needs func(string) bool
}

// Tools returns the tools that the plugins declare.
func Tools(plugins ...*Plugin) []Tool {
	var all []Tool
	for _, p := range plugins {
		for _, tool := range p.Declaration.GetTools() {
			all = append(all, Tool{Tool: tool, Plugin: p})
		}
	}
	return all
}

// Choose picks the tools that the settings allow and whose conditions hold. Two
// plugins with the same tool are an error, unless the settings name its provider.
func Choose(plugins []*Plugin, discovered []Tool, settings *config.Settings, facts Facts) (Kit, error) {
	var kit Kit
	holds := facts.checker()
	owners, inUse := map[string]*Plugin{}, map[*Plugin]bool{}
	for _, tool := range append(Tools(plugins...), discovered...) {
		if !tool.Wanted(settings) {
			continue
		}
		if inUse[tool.Plugin] = true; !holds(tool.GetOfferedWhen()) {
			continue
		}
		key := strings.ToLower(tool.GetName())
		if other := owners[key]; other != nil {
			return Kit{}, fmt.Errorf("plugins %s (%s) and %s (%s) both provide the tool %s; choose one in the settings, as in\n[providers]\n%[5]s = %[3]q",
				other.Name, other.Origin, tool.Plugin.Name, tool.Plugin.Origin, tool.GetName())
		}
		owners[key] = tool.Plugin
		kit.Tools = append(kit.Tools, tool)
	}
	for _, p := range plugins {
		// Where tools are listed, a plugin that only watches has to be named.
		_, named := settings.Plugins[p.Name]
		active := inUse[p] || len(p.Declaration.GetTools()) == 0 && (named || len(settings.Tools) == 0)
		if active && len(p.Declaration.GetWatches()) > 0 && p.May("read") && holds(p.Declaration.GetWatchesWhen()) {
			kit.watchers = append(kit.watchers, p)
		}
	}
	return kit, nil
}

// Complete reports whether the settings list tools by their whole names and the
// plugins declare every one, so that there is none left to discover.
func Complete(plugins []*Plugin, settings *config.Settings) bool {
	declared := Tools(plugins...)
	return len(settings.Tools) > 0 && !slices.ContainsFunc(settings.Tools, func(name string) bool {
		return !slices.ContainsFunc(declared, func(t Tool) bool { return strings.EqualFold(t.GetName(), name) && t.Wanted(settings) })
	})
}

// Unprovided explains each line of [providers] that no tool answers to. Such a
// tool is left out, not taken from the plugin that was passed over.
func Unprovided(tools []Tool, settings *config.Settings) []error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(settings.Providers)) {
		provider := settings.Providers[name]
		if !slices.ContainsFunc(tools, func(t Tool) bool { return strings.EqualFold(t.GetName(), name) && t.from(provider) }) {
			problems = append(problems, fmt.Errorf("the tool %s is not offered: the settings take it from plugin %s, which is not loaded or has no such tool; "+
				"install that with `bulkhead plugin install`, or remove the line from [providers]", name, provider))
		}
	}
	return problems
}

// Unmatched explains the entries of a list of tools that fit none of those given.
func Unmatched(tools []Tool, globs []string) error {
	idle := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		return slices.ContainsFunc(tools, func(t Tool) bool { return matches(glob, t.GetName()) })
	})
	if len(idle) == 0 {
		return nil
	}
	return fmt.Errorf("no loaded plugin has a tool that matches %q, from `tools` in the settings or the bundle; "+
		"correct the name (`bulkhead plugin list` shows them all), or install its plugin with `bulkhead plugin install`", idle)
}

func (t Tool) from(plugin string) bool { return strings.EqualFold(t.Plugin.Name, plugin) }

// Wanted reports whether the settings let the tool be offered.
func (t Tool) Wanted(settings *config.Settings) bool {
	for name, provider := range settings.Providers {
		if strings.EqualFold(name, t.GetName()) && !t.from(provider) {
			return false
		}
	}
	if settings.ReadOnlyTools && !t.GetReadOnly() {
		return false
	}
	return len(settings.Tools) == 0 || slices.ContainsFunc(settings.Tools, func(glob string) bool { return matches(glob, t.GetName()) })
}

func matches(glob, name string) bool {
	ok, _ := path.Match(strings.ToLower(glob), strings.ToLower(name))
	return ok
}

// checker returns a function that reports whether any of some conditions holds.
func (f Facts) checker() func([]*protocol.Condition) bool {
	entries := sync.OnceValue(func() []string {
		dir, err := os.Open(f.Workspace)
		if err != nil {
			return nil
		}
		defer dir.Close()
		names, _ := dir.Readdirnames(2000)
		return names
	})
	present := func(glob string) bool {
		return slices.ContainsFunc(entries(), func(name string) bool { return matches(glob, name) })
	}
	holds := func(c *protocol.Condition) bool {
		if slices.ContainsFunc(c.GetNeeds(), func(need string) bool { return !f.Needs(need) }) {
			return false
		}
		if len(c.GetFiles()) > 0 && !slices.ContainsFunc(c.GetFiles(), present) {
			return false
		}
		if c.GetProgram() == "" {
			return true
		}
		_, err := exec.LookPath(c.GetProgram())
		return err == nil
	}
	return func(conditions []*protocol.Condition) bool {
		return len(conditions) == 0 || slices.ContainsFunc(conditions, holds)
	}
}

// Watchers returns the plugins that asked to be told of writes to a path.
func (k Kit) Watchers(rel string) []*Plugin {
	return slices.DeleteFunc(slices.Clone(k.watchers), func(p *Plugin) bool {
		return !slices.ContainsFunc(p.Declaration.GetWatches(), func(glob string) bool {
			return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(rel))
		})
	})
}
