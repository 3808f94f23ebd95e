package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// sources lists the folders of plugins, from the weakest to the strongest.
func (p *Project) sources() []toolbox.Source {
	var sources []toolbox.Source
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			sources = append(sources, toolbox.Source{Dir: filepath.Dir(self), Origin: toolbox.Bundled})
		}
	}
	sources = append(sources, toolbox.Source{Dir: filepath.Join(p.Dirs.Data, "plugins"), Origin: toolbox.User})
	for _, dir := range slices.Backward(p.Latest().PluginDirs()) {
		sources = append(sources, toolbox.Source{Dir: dir, Origin: toolbox.FromBundle})
	}
	if p.Trust().Trusted {
		sources = append(sources, toolbox.Source{Dir: filepath.Join(p.Root.Dir(), ".bulkhead", "plugins"), Origin: toolbox.Project})
	}
	return sources
}

// Plugins returns the plugins that may run, and why each of the others may not.
func (p *Project) Plugins(ctx context.Context) (plugins []*toolbox.Plugin, problems []error) {
	defer p.Catalog.Save()
	for _, plugin := range toolbox.Find(p.sources()) {
		if err := p.admit(plugin); err != nil {
			problems = append(problems, err)
		} else {
			plugins = append(plugins, plugin)
		}
	}
	plugins, broken := p.Catalog.Describe(ctx, plugins)
	return plugins, append(problems, broken...)
}

// admit decides whether a plugin may be run at all, even to describe itself.
func (p *Project) admit(plugin *toolbox.Plugin) error {
	if plugin.Origin != toolbox.Bundled && !sandbox.Probe().Confines {
		return fmt.Errorf("plugin %s is not loaded, because this system cannot confine it", plugin.Name)
	}
	pinned, policy := p.Latest().Plugins[plugin.Name].SHA256, p.Config.Policy
	if pinned == "" && policy.Plugins == nil {
		return nil
	}
	sum, err := p.Catalog.SHA256(plugin)
	switch {
	case err != nil:
		return err
	case !policy.AllowsPlugin(sum):
		return fmt.Errorf("plugin %s is not loaded: %s does not list its checksum, %s; ask your administrator", plugin.Name, policy.File, sum)
	case pinned != "" && !strings.EqualFold(pinned, sum):
		return fmt.Errorf("plugin %s is not loaded: the settings pin the checksum %s, but %s has %s; install the pinned version", plugin.Name, pinned, plugin.Path, sum)
	}
	return nil
}

// kit finds the tools on offer now. Without a turn, plugins are not asked for tools
// that they have not listed before.
func (s *Session) kit(ctx context.Context, turn *gate.Turn) (toolbox.Kit, error) {
	plugins, problems := s.Plugins(ctx)
	if err := context.Cause(ctx); err != nil {
		return toolbox.Kit{}, err
	}
	s.gate.Pool.Keep(plugins)
	var discovered []toolbox.Tool
	for _, plugin := range plugins {
		settings := s.gate.PluginSettings(plugin.Name)
		if !plugin.Declaration.GetDiscovers() || len(settings) == 0 {
			continue
		}
		var ask func() (*protocol.Result, error)
		if turn != nil {
			ask = func() (*protocol.Result, error) { return turn.Discover(ctx, plugin) }
		}
		tools, err := s.Catalog.Discover(plugin, s.Root.Dir(), []any{settings, s.gate.Services(plugin.Name), s.Config.Offline}, ask)
		if err != nil {
			problems = append(problems, err)
		}
		for _, tool := range tools {
			discovered = append(discovered, toolbox.Tool{Tool: tool, Plugin: plugin, Discovered: true})
		}
	}
	for _, problem := range problems {
		s.noticeOnce(problem.Error())
	}
	if len(plugins) == 0 {
		s.noticeOnce("No plugins were found, so the model has no tools. Install the bulkhead-plugin-* programs beside bulkhead.")
	}
	s.warnOfIdleRules(plugins, discovered)
	return toolbox.Choose(plugins, discovered, &s.Latest().Settings, toolbox.Facts{Workspace: s.Root.Dir(), Needs: s.has})
}

// warnOfIdleRules catches a deny rule such as "rm", which looks like protection and is none.
func (s *Session) warnOfIdleRules(plugins []*toolbox.Plugin, discovered []toolbox.Tool) {
	var names []string
	for _, plugin := range plugins {
		for _, tool := range plugin.Declaration.GetTools() {
			names = append(names, tool.GetName())
		}
	}
	for _, tool := range discovered {
		names = append(names, tool.GetName())
	}
	for _, idle := range s.gate.Rules.Idle(names) {
		s.noticeOnce(fmt.Sprintf("The deny rule %q names no tool. For a command write Bash(...), and for a path Read(...) or Write(...).", idle))
	}
}

// has answers for the conditions on tools.
func (s *Session) has(need string) bool {
	switch need {
	case "person":
		return s.options.Ask != nil
	case "network":
		return !s.Config.Offline
	case "skills":
		return s.hasSkills()
	}
	return false
}
