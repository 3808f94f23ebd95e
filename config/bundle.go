package config

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/sdk/paths"
)

//go:embed bundles/*.toml
var builtIn embed.FS

// Where a bundle was found.
const (
	BundleBuiltIn   = "built in"
	BundleProject   = "project"
	BundleInstalled = "installed"
	BundlePath      = "path"
)

// Bundle is a named set of plugins, tools, settings, rules and guidance.
type Bundle struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Version     string `json:"version,omitempty"`
	Extends     string `json:"extends,omitempty"`
	Origin      string `json:"origin"`
	// File is empty for a built-in bundle.
	File string `json:"file,omitempty"`
	// PluginDir holds the binaries of an installed bundle.
	PluginDir string `json:"plugin_dir,omitempty"`
	// Problem is set by [ListBundles] when the file cannot be read.
	Problem string `json:"problem,omitempty"`
}

// PluginDirs lists the plugin folders of the chosen bundle and of those that it
// extends, strongest first.
func (c *Config) PluginDirs() []string {
	var dirs []string
	for _, b := range c.Bundles {
		if b.PluginDir != "" {
			dirs = append(dirs, b.PluginDir)
		}
	}
	return dirs
}

// ListBundles returns the bundles that can be chosen by name.
func ListBundles(options Options) []Bundle {
	names := entries(builtIn, "bundles", ".toml")
	if options.Trusted {
		names = append(names, entries(os.DirFS(options.Workspace), ProjectDir+"/bundles", ".toml")...)
	}
	names = append(names, entries(os.DirFS(options.Dirs.Data), "bundles", "")...)
	slices.Sort(names)
	var all []Bundle
	for _, name := range slices.Compact(names) {
		if b, found := options.findBundle(name); found {
			if _, err := b.read(); err != nil {
				b.Problem = err.Error()
			}
			b.skipPacked()
			all = append(all, b)
		}
	}
	return all
}

// skipPacked makes an installed bundle extend what the last of the files that were
// packed with it does. Their names mean nothing to people.
func (b *Bundle) skipPacked() {
	for seen := map[string]bool{}; b.Origin == BundleInstalled && filepath.Ext(b.Extends) == ".toml" && !seen[b.Extends]; {
		seen[b.Extends] = true
		base := Bundle{File: filepath.Join(filepath.Dir(b.File), b.Extends)}
		if _, err := base.read(); err == nil {
			b.Extends = base.Extends
		}
	}
}

func entries(files fs.FS, dir, suffix string) (names []string) {
	all, _ := fs.ReadDir(files, dir) // A missing folder holds no bundles.
	for _, entry := range all {
		if name, ok := strings.CutSuffix(entry.Name(), suffix); ok {
			names = append(names, name)
		}
	}
	return names
}

// findBundle tries the built-in names first, so that review is always read-only.
func (o Options) findBundle(name string) (Bundle, bool) {
	if _, err := fs.Stat(builtIn, "bundles/"+strings.ToLower(name)+".toml"); err == nil {
		return Bundle{Name: strings.ToLower(name), Origin: BundleBuiltIn}, true
	}
	dir := filepath.Join(o.Dirs.Data, "bundles", name)
	candidates := []Bundle{{Origin: BundleInstalled, File: filepath.Join(dir, "bundle.toml"), PluginDir: filepath.Join(dir, "plugins")}}
	if o.Trusted {
		file := filepath.Join(o.Workspace, ProjectDir, "bundles", name+".toml")
		candidates = slices.Insert(candidates, 0, Bundle{Origin: BundleProject, File: file})
	}
	for _, b := range candidates {
		if _, err := os.Stat(b.File); err == nil {
			b.Name = name
			return b, true
		}
	}
	return Bundle{}, false
}

// read fills in what the file says about itself, and returns its settings.
func (b *Bundle) read() (l *layer, err error) {
	if b.Origin == BundleBuiltIn {
		text, _ := builtIn.ReadFile("bundles/" + b.Name + ".toml") // findBundle saw it.
		l, err = parseLayer(LayerBundle, "bundle "+b.Name, text)
	} else {
		l, err = readLayer(LayerBundle, b.File)
	}
	if err != nil {
		return nil, err
	}
	var label string
	own := map[string]*string{"name": &label, "description": &b.Description, "version": &b.Version, "extends": &b.Extends}
	for key, value := range l.values {
		if foldKey(key) == "bundle" {
			return nil, fmt.Errorf("%s: a bundle cannot choose another; use extends", l.where(key))
		}
		if field := own[foldKey(key)]; field != nil {
			if *field, err = scalar(value); err != nil {
				return nil, fmt.Errorf("%s: %s %w", l.where(key), key, err)
			}
			delete(l.values, key)
		}
	}
	return l, nil
}

// readBundles puts the chosen bundle, and those that it extends, just under the
// layer that chose it.
func (c *Config) readBundles() error {
	at, _ := strongest(c.layers, "bundle")
	chooser := c.layers[at]
	bundles, layers, err := c.readChain(chooser)
	c.Bundles, c.layers = bundles, slices.Insert(c.layers, at, layers...)
	if err != nil || chooser.kind != LayerProject {
		return err
	}
	// By choosing another bundle, a project does not shed the limits in the user's.
	at, _ = strongest(c.layers[:at], "bundle")
	_, layers, err = c.readChain(c.layers[at])
	for _, l := range layers {
		maps.DeleteFunc(l.values, func(key string, _ any) bool {
			return !tightens(key) && key != "mode" && key != "read_only_tools" && (key != "allow_network" || l.values[key] == true)
		})
	}
	c.layers = slices.Insert(c.layers, at, layers...)
	return err
}

// readChain follows a layer's choice through extends. The bundles come
// strongest first, and their layers weakest first.
func (c *Config) readChain(by *layer) (bundles []Bundle, layers []*layer, err error) {
	name, key, base, ofProject := fmt.Sprint(by.values["bundle"]), "bundle", by.base, by.kind == LayerProject
	for name != "" {
		b, err := c.locateBundle(name, base, ofProject)
		if err == nil {
			err = cycle(bundles, b)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", by.where(key), err)
		}
		if by, err = b.read(); err != nil {
			return nil, nil, err
		}
		by.base = c.options.Workspace
		if err := c.normalise(by); err != nil {
			return nil, nil, err
		}
		bundles, layers = append(bundles, b), slices.Insert(layers, 0, by)
		name, key, base = b.Extends, "extends", filepath.Dir(b.File)
		ofProject = b.Origin == BundleProject || ofProject && b.Origin == BundlePath
	}
	return bundles, layers, nil
}

func cycle(chain []Bundle, next Bundle) error {
	if !slices.ContainsFunc(chain, func(b Bundle) bool { return b.Name == next.Name && b.File == next.File }) {
		return nil
	}
	var names []string
	for _, b := range append(chain, next) {
		names = append(names, b.Name)
	}
	return fmt.Errorf("the bundles extend each other in a cycle (%s); remove one extends", strings.Join(names, ", "))
}

func (c *Config) locateBundle(name, base string, ofProject bool) (Bundle, error) {
	b, found := c.options.findBundle(name)
	if strings.ContainsAny(name, `/\`) || strings.EqualFold(filepath.Ext(name), ".toml") {
		file := c.absolute(base, name)
		if _, covered := paths.Within(filepath.Join(c.options.Workspace, ProjectDir), file); ofProject && (!covered || filepath.Ext(file) != ".toml") {
			return b, fmt.Errorf("trust does not cover %q; move it to %s/bundles/NAME.toml", name, ProjectDir)
		}
		_, err := os.Stat(file)
		b = Bundle{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), Origin: BundlePath, File: file}
		found = !errors.Is(err, fs.ErrNotExist)
	}
	if !found {
		return b, c.missingBundle(name)
	}
	return b, nil
}

func (c *Config) missingBundle(name string) error {
	ifTrusted := c.options
	ifTrusted.Trusted = true
	if _, found := ifTrusted.findBundle(name); found {
		return fmt.Errorf("the bundle %q belongs to this project; run `bulkhead trust` first", name)
	}
	var known []string
	for _, b := range ListBundles(c.options) {
		known = append(known, b.Name)
	}
	return fmt.Errorf("there is no bundle %q; use one of %s, or install it with `bulkhead bundle install`", name, strings.Join(known, ", "))
}
