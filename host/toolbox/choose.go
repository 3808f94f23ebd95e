package toolbox

import (
	"fmt"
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

// Choose picks the tools that the settings allow and whose conditions hold. Two
// plugins with the same tool are an error, unless the settings name its provider.
func Choose(plugins []*Plugin, discovered []Tool, settings *config.Settings, facts Facts) (Kit, error) {
	var kit Kit
	var all []Tool
	holds := facts.checker()
	for _, p := range plugins {
		for _, tool := range p.Declaration.GetTools() {
			all = append(all, Tool{Tool: tool, Plugin: p})
		}
	}
	for name, provider := range settings.Providers {
		if !slices.ContainsFunc(all, func(t Tool) bool { return strings.EqualFold(t.GetName(), name) && t.Plugin.Name == provider }) {
			return Kit{}, fmt.Errorf("the settings say that plugin %s provides %s, but no such plugin with that tool is loaded; install it, or remove the line from [providers]", provider, name)
		}
	}
	owners := map[string]*Plugin{}
	for _, tool := range append(all, discovered...) {
		if !wanted(tool, settings) || !holds(tool.GetOfferedWhen()) {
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
		if len(p.Declaration.GetWatches()) > 0 && p.May("read") && holds(p.Declaration.GetWatchesWhen()) {
			kit.watchers = append(kit.watchers, p)
		}
	}
	return kit, nil
}

func wanted(tool Tool, settings *config.Settings) bool {
	for name, provider := range settings.Providers {
		if strings.EqualFold(name, tool.GetName()) && provider != tool.Plugin.Name {
			return false
		}
	}
	if settings.ReadOnlyTools && !tool.GetReadOnly() {
		return false
	}
	return len(settings.Tools) == 0 || slices.ContainsFunc(settings.Tools, func(glob string) bool { return matches(glob, tool.GetName()) })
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
