package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/toolbox"
)

// Packed is an archive that has been written.
type Packed struct {
	File, SHA256 string
	Plugins      []string
}

// source is the settings file of a bundle.
type source struct {
	text   []byte
	values map[string]any
}

// readChain reads a bundle and those that it extends, down to a built-in one.
func readChain(chain []config.Bundle) ([]source, error) {
	var sources []source
	for _, b := range chain {
		if b.Origin == config.BundleBuiltIn {
			break
		}
		text, err := config.ReadText(b.File)
		s := source{text: text}
		if err = cmp.Or(err, toml.Unmarshal(text, &s.values)); err != nil {
			return nil, err
		}
		sources = append(sources, s)
	}
	return sources, nil
}

// needed lists the plugins that the sources have a table for, or name as providers.
func needed(sources []source) []string {
	var names []string
	for _, s := range sources {
		for key, value := range s.values {
			table, _ := value.(map[string]any)
			for name, value := range table {
				if strings.EqualFold(key, "plugins") {
					names = append(names, strings.ToLower(name))
				} else if strings.EqualFold(key, "providers") {
					names = append(names, strings.ToLower(fmt.Sprint(value)))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// listedTools returns the tools setting of the strongest source that has one.
func listedTools(sources []source) (globs []string) {
	for _, s := range sources {
		for key, value := range s.values {
			if list, ok := value.([]any); ok && strings.EqualFold(key, "tools") {
				for _, glob := range list {
					globs = append(globs, fmt.Sprint(glob))
				}
				return globs
			}
		}
	}
	return nil
}

// providers names the plugins whose tools are listed. It fails if a tool is missing
// and a plugin does not load, since that may be the one that has it.
func providers(globs []string, chosen map[string]string, entries []install.Entry) (names []string, err error) {
	plugins, problems := install.Split(entries)
	tools := toolbox.Tools(plugins...)
	for _, tool := range tools {
		if len(globs) > 0 && tool.Wanted(&config.Settings{Tools: globs, Providers: chosen}) {
			names = append(names, tool.Plugin.Name)
		}
	}
	if missing := toolbox.Unmatched(tools, globs); missing != nil && len(problems) > 0 {
		err = errors.Join(append(problems, missing)...)
	}
	return names, err
}

// Pack writes the chosen bundle, those that it extends and the plugins that they
// name, or whose tools they list, to an archive. plugins is what was found under
// those settings. An empty file stands for NAME.zip.
func Pack(settings *config.Config, plugins []install.Entry, file string) (Packed, error) {
	sources, err := readChain(settings.Bundles)
	if err != nil {
		return Packed{}, err
	} else if len(sources) == 0 {
		return Packed{}, errors.New("a built-in bundle needs no packing; name a bundle of your own, or its file")
	}
	name := settings.Bundles[0].Name
	if err := cmp.Or(checkName(name), checkNotBuiltIn(name)); err != nil {
		return Packed{}, err
	}
	providing, doubt := providers(listedTools(sources), settings.Providers, plugins)
	binaries, err := choose(slices.Compact(slices.Sorted(slices.Values(append(needed(sources), providing...)))), plugins)
	if err = cmp.Or(err, doubt); err != nil {
		return Packed{}, err
	}
	packed := Packed{File: cmp.Or(file, name+".zip")}
	for _, p := range binaries {
		packed.Plugins = append(packed.Plugins, p.Name)
	}
	packed.SHA256, err = create(packed.File, func(out io.Writer) error {
		w := writer{zip.NewWriter(out), manifest{Format: format, Name: name, Files: map[string]string{}}}
		return cmp.Or(w.addSettings(sources), w.addPlugins(binaries), w.finish())
	})
	return packed, err
}

// choose leaves out the plugins that come with Bulkhead.
func choose(names []string, entries []install.Entry) ([]*toolbox.Plugin, error) {
	var chosen []*toolbox.Plugin
	for _, name := range names {
		plugins, problems := install.Split(slices.DeleteFunc(slices.Clone(entries), func(e install.Entry) bool { return e.Name != name }))
		switch {
		case len(plugins) == 0:
			return nil, cmp.Or(errors.Join(problems...), fmt.Errorf("the bundle names plugin %s, which is not installed; run `bulkhead plugin install PATH` first", name))
		case plugins[0].Origin != toolbox.Bundled:
			chosen = append(chosen, plugins[0])
		}
	}
	return chosen, nil
}

// create writes a file whole or not at all, and returns its checksum. It replaces
// only an archive, so that a slip in the name loses no work.
func create(file string, write func(io.Writer) error) (string, error) {
	if old, err := zip.OpenReader(file); err == nil {
		_, err = fs.Stat(old, manifestFile)
		if old.Close(); err != nil {
			return "", taken(file)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", taken(file)
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".bundle-*")
	if err != nil {
		// The error itself names the temporary file.
		return "", fmt.Errorf("cannot write %s (%w); give --output a file in a folder that exists and that you may write to", file, cmp.Or(errors.Unwrap(err), err))
	}
	defer os.Remove(temp.Name())
	sum := sha256.New()
	if err := errors.Join(write(io.MultiWriter(temp, sum)), temp.Close()); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), os.Rename(temp.Name(), file)
}

func taken(file string) error {
	return fmt.Errorf("%s exists and is not a bundle's archive; choose another name with --output", file)
}

// writer stores no times, so the same files give the same archive.
type writer struct {
	zip      *zip.Writer
	manifest manifest
}

func (w writer) add(name string, content io.Reader) error {
	entry, err := w.zip.Create(name)
	if err != nil {
		return err
	}
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(entry, sum), content)
	w.manifest.Files[name] = hex.EncodeToString(sum.Sum(nil))
	return err
}

// addSettings points each extends at the copy in the archive.
func (w writer) addSettings(sources []source) (err error) {
	name := settingsFile
	for i, s := range sources {
		next := fmt.Sprintf("%s%d.toml", basePrefix, i+1)
		if i+1 < len(sources) {
			maps.DeleteFunc(s.values, func(key string, _ any) bool { return strings.EqualFold(key, "extends") })
			s.values["extends"] = next
			if s.text, err = toml.Marshal(s.values); err != nil {
				return err
			}
		}
		if err := w.add(name, bytes.NewReader(s.text)); err != nil {
			return err
		}
		name = next
	}
	return nil
}

func (w writer) addPlugins(plugins []*toolbox.Plugin) error {
	for _, p := range plugins {
		file, err := os.Open(p.Path)
		if err != nil {
			return err
		}
		if err := errors.Join(w.add(pluginDir+"/"+filepath.Base(p.Path), file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) finish() error {
	raw, err := json.MarshalIndent(w.manifest, "", "  ")
	return cmp.Or(err, w.add(manifestFile, bytes.NewReader(raw)), w.zip.Close())
}
