// Package install decides which plugin files may run, and puts plugins in place
// once the user has consented to them.
package install

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/toolbox"
)

// Shelf is one user's plugins, under some settings.
type Shelf struct {
	Dirs    config.Dirs
	Config  *config.Config
	Catalog *toolbox.Catalog
	// Confines is false where the system cannot jail a plugin.
	Confines bool
}

// Entry is a plugin file, or a plugin that the settings pin and that has none.
type Entry struct {
	*toolbox.Plugin
	// Problem says why it is not loaded, and how to change that.
	Problem error
	// ReplacedBy is the plugin of the same name that is taken instead.
	ReplacedBy *toolbox.Plugin
}

// Loaded reports whether the plugin may be used.
func (e Entry) Loaded() bool { return e.Problem == nil && e.ReplacedBy == nil }

// Split returns the loaded plugins, and the problems of the others.
func Split(entries []Entry) (plugins []*toolbox.Plugin, problems []error) {
	for _, entry := range entries {
		if entry.Loaded() {
			plugins = append(plugins, entry.Plugin)
		} else if entry.Problem != nil {
			problems = append(problems, entry.Problem)
		}
	}
	return plugins, problems
}

// UserDir holds the plugins that the user installed.
func (s Shelf) UserDir() string { return filepath.Join(s.Dirs.Data, "plugins") }

// Survey judges every plugin in the sources, which come strongest first, and sorts
// them by name. Of several with one name, the strongest that may run is taken.
func (s Shelf) Survey(ctx context.Context, sources []toolbox.Source) []Entry {
	defer s.Catalog.Save()
	found := s.find(sources)
	entries, waiting := make([]Entry, len(found)), make([]*Entry, len(found))
	for i, p := range found {
		entries[i].Plugin, waiting[i] = p, &entries[i]
	}
	consents, taken := s.ledger(), map[string]*toolbox.Plugin{}
	for len(waiting) > 0 {
		waiting = s.judge(ctx, waiting, taken, consents)
	}
	entries = append(entries, s.missing(entries)...)
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

// judge decides on the strongest entry of each name, describing them side by side,
// and returns the entries that depend on how that went.
func (s Shelf) judge(ctx context.Context, entries []*Entry, taken map[string]*toolbox.Plugin, consents *ledger) (waiting []*Entry) {
	var admitted []*toolbox.Plugin
	trying := map[string]*Entry{}
	for _, e := range entries {
		switch {
		case taken[e.Name] != nil:
			e.ReplacedBy = taken[e.Name]
		case trying[e.Name] != nil:
			waiting = append(waiting, e)
		default:
			if e.Problem = s.admit(e.Plugin, consents); e.Problem == nil {
				admitted, trying[e.Name] = append(admitted, e.Plugin), e
			}
		}
	}
	for i, err := range s.Catalog.Describe(ctx, admitted...) {
		p := admitted[i]
		if err == nil {
			err = s.vet(p, consents)
		}
		if trying[p.Name].Problem = err; err == nil {
			taken[p.Name] = p
		}
	}
	return waiting
}

func (s Shelf) find(sources []toolbox.Source) []*toolbox.Plugin {
	found := toolbox.Find(sources...)
	for _, p := range found {
		if p.Origin == toolbox.Bundled && !s.Catalog.Native(p) {
			p.Origin = toolbox.Stray
		}
	}
	return found
}

// admit decides whether a plugin may be run at all, even to describe itself.
func (s Shelf) admit(p *toolbox.Plugin, consents *ledger) error {
	if err := s.checkPolicy(p); err != nil {
		return err
	}
	if err := s.checkSum(p, s.Config.Plugins[p.Name]); err != nil {
		return err
	}
	if !s.needsConsent(p) {
		return nil
	}
	_, err := s.consentTo(p, consents)
	return err
}

// needsConsent spares a project's plugins where they are jailed: trust covers them.
func (s Shelf) needsConsent(p *toolbox.Plugin) bool {
	return p.Origin != toolbox.Bundled && (p.Origin != toolbox.Project || !s.Confines)
}

func (s Shelf) consentTo(p *toolbox.Plugin, consents *ledger) (consent, error) {
	sum, err := s.Catalog.SHA256(p)
	if err = cmp.Or(consents.unreadable, err); err != nil {
		return consent{}, fmt.Errorf("plugin %s is not loaded: %w", p.Name, err)
	}
	given, found := consents.find(p.Name, sum)
	var why string
	switch {
	case found && (s.Confines || given.Unconfined):
		return given, nil
	case !s.Confines:
		why = "this system cannot confine it, and you have not agreed to that"
	case p.Origin == toolbox.Stray:
		why = "it lies beside Bulkhead but did not come with it"
	case slices.ContainsFunc(consents.Consents, func(c consent) bool { return c.Path == s.relative(p.Path) }):
		why = "its file has changed since you installed it"
	default:
		why = "it was put in place without your consent"
	}
	return consent{}, needsInstall(p, why)
}

func needsInstall(p *toolbox.Plugin, why string) error {
	if p.Origin == toolbox.FromBundle {
		return fmt.Errorf("plugin %s (%s) is not loaded: %s; run `bulkhead bundle install` on its bundle's archive", p.Name, p.Path, why)
	}
	return fmt.Errorf("plugin %s is not loaded: %s; delete it, or review it with: bulkhead plugin install %s", p.Name, why, p.Path)
}

// vet judges what a plugin declared. A script can ask for more without a change
// to its own file.
func (s Shelf) vet(p *toolbox.Plugin, consents *ledger) error {
	if s.needsConsent(p) {
		given, err := s.consentTo(p, consents)
		if err != nil {
			return err
		}
		if more := given.lacks(p); len(more) > 0 {
			return needsInstall(p, "it now also wants "+strings.Join(more, ", "))
		}
	}
	return checkVersion(p, s.Config.Plugins[p.Name])
}

func (s Shelf) checkPolicy(p *toolbox.Plugin) error {
	policy := s.Config.Policy
	if policy.Plugins == nil {
		return nil
	}
	sum, err := s.Catalog.SHA256(p)
	if err == nil && !policy.AllowsPlugin(sum) {
		return fmt.Errorf("plugin %s may not run: %s does not list its checksum, %s; ask your administrator", p.Name, policy.File, sum)
	}
	return err
}

const installPinned = "install the pinned one, or change the pin (`bulkhead config explain plugins` shows where it is)"

func (s Shelf) checkSum(p *toolbox.Plugin, pin config.PluginSettings) error {
	if pin.SHA256 == "" {
		return nil
	}
	sum, err := s.Catalog.SHA256(p)
	if err == nil && !strings.EqualFold(pin.SHA256, sum) {
		return fmt.Errorf("plugin %s is pinned to the checksum %s, but %s has %s; %s", p.Name, pin.SHA256, p.Path, sum, installPinned)
	}
	return err
}

func checkVersion(p *toolbox.Plugin, pin config.PluginSettings) error {
	if has := p.Declaration.GetVersion(); pin.Version != "" && strings.TrimPrefix(pin.Version, "v") != strings.TrimPrefix(has, "v") {
		return fmt.Errorf("plugin %s is pinned to version %q, but %s is version %q; %s", p.Name, pin.Version, p.Path, has, installPinned)
	}
	return nil
}

// missing returns an entry for each pinned plugin that has no file, and for each
// table in the settings that no plugin can answer to.
func (s Shelf) missing(found []Entry) []Entry {
	var entries []Entry
	for name, pin := range s.Config.Plugins {
		entry := Entry{Plugin: &toolbox.Plugin{Name: name}}
		switch {
		case !toolbox.ValidName(name):
			entry.Problem = fmt.Errorf("[plugins.%s] in the settings has no effect; a plugin's name is lower-case letters, digits and hyphens", name)
		case pin.Version+pin.SHA256 != "" && !slices.ContainsFunc(found, func(e Entry) bool { return e.Name == name }):
			entry.Problem = fmt.Errorf("plugin %s is pinned in the settings but is not installed; run `bulkhead plugin install PATH`, or `bulkhead bundle install` on its bundle's archive", name)
		default:
			continue
		}
		entries = append(entries, entry)
	}
	return entries
}
