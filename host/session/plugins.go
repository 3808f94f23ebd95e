package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/skill"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// Shelf is the user's plugins under the latest settings and the policy of the start.
func (p *Project) Shelf() install.Shelf {
	settings := *p.Latest()
	settings.Policy = p.Config.Policy
	return install.Shelf{Dirs: p.Dirs, Config: &settings, Catalog: p.Catalog, Confines: sandbox.Probe().Confines}
}

// Sources lists the folders of plugins, strongest first.
func (p *Project) Sources() []toolbox.Source {
	var sources []toolbox.Source
	if p.Trust().Trusted {
		sources = append(sources, toolbox.Source{Dir: filepath.Join(p.Root.Dir(), config.ProjectDir, "plugins"), Origin: toolbox.Project})
	}
	for _, dir := range p.Latest().PluginDirs() {
		sources = append(sources, toolbox.Source{Dir: dir, Origin: toolbox.FromBundle})
	}
	sources = append(sources, toolbox.Source{Dir: p.Shelf().UserDir(), Origin: toolbox.User})
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			sources = append(sources, toolbox.Source{Dir: filepath.Dir(self), Origin: toolbox.Bundled})
		}
	}
	return sources
}

// Survey judges every plugin that can be found.
func (p *Project) Survey(ctx context.Context) []install.Entry {
	return p.Shelf().Survey(ctx, p.Sources())
}

// Plugins returns the plugins that may run, and why each of the others may not.
func (p *Project) Plugins(ctx context.Context) (plugins []*toolbox.Plugin, problems []error) {
	return install.Split(p.Survey(ctx))
}

// ListPlugins describes every plugin that can be found. The error says what is
// wrong with the choice of tools, such as a clash.
func (p *Project) ListPlugins(ctx context.Context) ([]install.Listing, error) {
	entries, shelf := p.Survey(ctx), p.Shelf()
	plugins, _ := install.Split(entries)
	found := p.discover(ctx, plugins, nil)
	var listings []install.Listing
	for _, entry := range entries {
		listings = append(listings, shelf.List(entry, found.tools))
	}
	facts := toolbox.Facts{Workspace: p.Root.Dir(), Needs: func(string) bool { return true }}
	_, clash := toolbox.Choose(plugins, found.tools, &shelf.Config.Settings, facts)
	return listings, errors.Join(append(found.allProblems(plugins, &shelf.Config.Settings), clash)...)
}

// discovered is the tools that come from plugins' settings.
type discovered struct {
	tools    []toolbox.Tool
	problems []error
	// partial is set if a plugin may have more.
	partial bool
}

// discover asks plugins only during a turn. Otherwise it finds the tools that they
// have listed before.
func (p *Project) discover(ctx context.Context, plugins []*toolbox.Plugin, turn *gate.Turn) (found discovered) {
	authority := &gate.Authority{Latest: p.Latest}
	for _, plugin := range plugins {
		settings := authority.PluginSettings(plugin.Name)
		if !plugin.Declaration.GetDiscovers() || len(settings) == 0 {
			continue
		}
		var ask func([]string) (*protocol.Result, error)
		if turn != nil {
			ask = func(listed []string) (*protocol.Result, error) { return p.askForTools(ctx, plugin, turn, listed) }
		}
		key := []any{settings, authority.Services(plugin.Name), p.Config.Offline}
		tools, err := p.Catalog.Discover(ctx, plugin, p.Root.Dir(), key, ask)
		if err != nil {
			found.problems = append(found.problems, err)
		}
		found.partial = found.partial || turn == nil || err != nil
		for _, tool := range tools {
			found.tools = append(found.tools, toolbox.Tool{Tool: tool, Plugin: plugin, Discovered: true})
		}
	}
	return found
}

// allProblems adds the providers and listed tools that are missing, where that can be told.
func (d discovered) allProblems(plugins []*toolbox.Plugin, settings *config.Settings) []error {
	if d.partial {
		return d.problems
	}
	tools := append(toolbox.Tools(plugins...), d.tools...)
	problems := toolbox.Unprovided(tools, settings)
	if err := toolbox.Unmatched(tools, settings.Tools); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// askForTools masks the reason for a failure, which the catalog may keep.
func (p *Project) askForTools(ctx context.Context, plugin *toolbox.Plugin, turn *gate.Turn, listed []string) (*protocol.Result, error) {
	result, err := turn.Discover(ctx, plugin, listed)
	if err != nil {
		return nil, errors.New(p.Secrets.Mask(err.Error()))
	}
	result.Text = p.Secrets.Mask(result.GetText())
	return result, nil
}

// kit finds the tools on offer now. turn is nil between turns.
func (s *Session) kit(ctx context.Context, turn *gate.Turn, library func() skill.Library) (toolbox.Kit, error) {
	plugins, problems := s.Plugins(ctx)
	if err := context.Cause(ctx); err != nil {
		return toolbox.Kit{}, err
	}
	s.gate.Pool.Keep(plugins)
	settings := &s.Latest().Settings
	if toolbox.Complete(plugins, settings) {
		turn = nil
	}
	found := s.discover(ctx, plugins, turn)
	for _, problem := range append(problems, found.allProblems(plugins, settings)...) {
		s.noticeOnce(problem.Error())
	}
	if len(plugins) == 0 {
		s.noticeOnce("No plugins were found, so the model has no tools. Install the bulkhead-plugin-* programs beside bulkhead.")
	}
	if !found.partial {
		s.warnOfIdleRules(append(toolbox.Tools(plugins...), found.tools...))
	}
	has := func(need string) bool { return s.has(need, library) }
	return toolbox.Choose(plugins, found.tools, settings, toolbox.Facts{Workspace: s.Root.Dir(), Needs: has})
}

// warnOfIdleRules catches a deny rule such as "rm", which looks like protection and is none.
func (s *Session) warnOfIdleRules(tools []toolbox.Tool) {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.GetName())
	}
	for _, idle := range s.gate.Rules.Idle(names) {
		s.noticeOnce(fmt.Sprintf("The deny rule %q names no tool. For a command write Bash(...), and for a path Read(...) or Write(...).", idle))
	}
}

// has answers for the conditions on tools.
func (s *Session) has(need string, library func() skill.Library) bool {
	switch need {
	case "person":
		return s.options.Ask != nil
	case "network":
		return !s.Config.Offline
	case "skills":
		return len(library().Skills) > 0
	}
	return false
}
