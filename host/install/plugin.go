package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/toolbox"
)

// Confirm shows text and asks a question. It returns nil only for a yes.
type Confirm func(text, question string) error

// Lookup returns the strongest plugin of a name, or else the one at a path.
func (s Shelf) Lookup(nameOrPath string, sources []toolbox.Source) (*toolbox.Plugin, error) {
	for _, p := range s.find(sources) {
		if p.Name == nameOrPath {
			return p, nil
		}
	}
	if _, err := os.Stat(nameOrPath); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no plugin or file %q; `bulkhead plugin list` names the plugins, or give the path of a built one", nameOrPath)
	}
	return candidate(nameOrPath)
}

// candidate returns the plugin in a file that the user named.
func candidate(path string) (*toolbox.Plugin, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(abs)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s (%w); give the path of a built plugin, such as ./%sNAME", path, cmp.Or(errors.Unwrap(err), err), toolbox.FilePrefix)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; build the plugin, then give the path of its file, %sNAME", path, toolbox.FilePrefix)
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("%s is larger than the %d GiB that a plugin may take", path, MaxFile>>30)
	}
	p, err := toolbox.At(abs, toolbox.User)
	if err == nil && (!strings.HasPrefix(filepath.Base(abs), toolbox.FilePrefix) || !toolbox.ValidName(p.Name)) {
		return nil, fmt.Errorf("%s is not named as a plugin is; rename it to %sNAME, with lower-case letters, digits and hyphens", path, toolbox.FilePrefix)
	}
	return p, err
}

// Install copies a plugin into the user's folder, if they accept what it asks for.
// It returns where the copy is.
func (s Shelf) Install(ctx context.Context, path string, confirm Confirm) (target string, err error) {
	source, err := candidate(path)
	if err != nil {
		return "", err
	}
	stage, err := s.NewStage()
	if err != nil {
		return "", err
	}
	defer stage.Close()
	p, err := stage.copy(source)
	if err != nil {
		return "", err
	}
	if err := s.Examine(ctx, []*toolbox.Plugin{p}, nil, confirm); err != nil {
		return "", stage.Blame(err, filepath.Dir(source.Path))
	}
	if err := confirm(s.Summary(p), "Install it?"); err != nil {
		return "", err
	}
	target = filepath.Join(s.UserDir(), toolbox.FileName(p.Name))
	return target, stage.Commit(ctx, p.Path, target, []*toolbox.Plugin{p})
}

func (s *Stage) copy(source *toolbox.Plugin) (*toolbox.Plugin, error) {
	file, err := os.Open(source.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	path, err := s.Put(toolbox.FileName(source.Name), file, 0o700)
	if err != nil {
		return nil, err
	}
	return toolbox.At(path, toolbox.User)
}

// Accepted reports whether a plugin, with all that it has declared, needs no
// further consent.
func (s Shelf) Accepted(p *toolbox.Plugin) bool {
	if !s.needsConsent(p) {
		return true
	}
	given, err := s.consentTo(p, s.ledger())
	return err == nil && len(given.lacks(p)) == 0
}

// Summary says what consent to a described plugin would cover. Each of the plugin's
// own texts is kept to one line, so that none can pass for another part.
func (s Shelf) Summary(p *toolbox.Plugin) string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "  %-8s %s\n", label, terminal.Line(value, 2000)) }
	d := p.Declaration
	fmt.Fprintln(&text, strings.TrimSuffix(terminal.Line(fmt.Sprintf("Plugin %s %.40s: %s", p.Name, d.GetVersion(), d.GetDescription()), 200), ":"))
	var tools []string
	for _, tool := range d.GetTools() {
		tools = append(tools, tool.GetName())
	}
	if d.GetDiscovers() {
		tools = append(tools, "those that come from its settings")
	}
	line("tools", cmp.Or(strings.Join(tools, ", "), "none"))
	if len(d.GetWatches()) > 0 {
		line("watches", strings.Join(d.GetWatches(), ", "))
	}
	if sum, err := s.Catalog.SHA256(p); err == nil {
		line("sha256", sum)
	}
	if len(d.GetSecrets()) > 0 {
		line("secrets", strings.Join(d.GetSecrets(), ", ")+" (only those that your settings grant)")
	}
	for _, permission := range slices.Compact(slices.Sorted(slices.Values(d.GetPermissions()))) {
		line("may", fmt.Sprintf("%s (%s)", toolbox.Permissions()[permission], permission))
	}
	if len(d.GetPermissions()) == 0 {
		line("may", "only answer calls")
	}
	return text.String()
}

// Remove deletes the plugin that the user installed under a name. The sources serve
// to say how another of that name is removed.
func (s Shelf) Remove(ctx context.Context, name string, sources []toolbox.Source) error {
	found := slices.DeleteFunc(toolbox.Find(sources...), func(p *toolbox.Plugin) bool { return p.Name != name })
	for _, p := range found {
		if p.Origin == toolbox.User {
			return s.Discard(ctx, p.Path)
		}
	}
	switch {
	case len(found) == 0:
		return fmt.Errorf("there is no plugin %q; `bulkhead plugin list` names them", name)
	case found[0].Origin == toolbox.FromBundle:
		return fmt.Errorf("plugin %s belongs to a bundle; use `bulkhead bundle remove`", name)
	case found[0].Origin == toolbox.Bundled:
		return fmt.Errorf("plugin %s comes with Bulkhead and is not removed; to go without its tools, list the others in the tools setting, or choose a bundle", name)
	}
	return fmt.Errorf("plugin %s belongs to this project; delete %s, or use `bulkhead trust --revoke`", name, found[0].Path)
}
