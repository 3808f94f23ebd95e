// Package bundle packs a bundle with its plugins into one archive, and installs
// that with no network. Package config reads bundles as settings.
package bundle

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/toolbox"
)

// An archive is a zip file with these entries, and the plugins.
const (
	manifestFile = "manifest.json"
	settingsFile = "bundle.toml"
	// A bundle that is extended is basePrefix, a number and .toml.
	basePrefix = "base-"
	pluginDir  = "plugins"
)

const format = 1

// Bounds on an archive, unpacked.
const (
	maxEntries = 500
	maxText    = 1 << 20
	maxTotal   = 4 << 30
)

type manifest struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Files has the SHA-256 of every other entry.
	Files map[string]string `json:"files"`
}

// checkName keeps a bundle's name usable as a folder's on every system.
func checkName(name string) error {
	if !toolbox.ValidName(strings.ReplaceAll(strings.ToLower(name), "_", "-")) {
		return fmt.Errorf("a bundle cannot be called %q; use letters, digits, '_' and '-'", name)
	}
	return nil
}

// pluginName returns the plugin that an entry holds, if it holds one.
func pluginName(entry string) (string, bool) {
	name, ok := strings.CutPrefix(entry, pluginDir+"/"+toolbox.FilePrefix)
	name = strings.TrimSuffix(name, ".exe")
	return name, ok && toolbox.ValidName(name)
}

// limit is the most that an entry may hold. It is zero for every name that an
// archive has no use for, which leaves no way to write outside the stage.
func limit(entry string) uint64 {
	stem, isSettings := strings.CutSuffix(entry, ".toml")
	if _, ok := pluginName(entry); ok {
		return install.MaxFile
	} else if entry == manifestFile || entry == settingsFile || isSettings && strings.HasPrefix(stem, basePrefix) && toolbox.ValidName(stem) {
		return maxText
	}
	return 0
}

// index checks names and sizes before anything is unpacked. The zip reader then
// holds each entry to the size that it states.
func index(archive *zip.Reader) (map[string]*zip.File, error) {
	if len(archive.File) > maxEntries {
		return nil, fmt.Errorf("it has more than %d entries", maxEntries)
	}
	entries, total := map[string]*zip.File{}, uint64(0)
	for _, file := range archive.File {
		total += file.UncompressedSize64
		switch most := limit(file.Name); {
		case file.Name == pluginDir+"/":
			continue
		case most == 0:
			return nil, fmt.Errorf("it holds %.200q, a path that has no place in a bundle", file.Name)
		case !file.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not an ordinary file", file.Name)
		case entries[file.Name] != nil:
			return nil, fmt.Errorf("it holds %s twice", file.Name)
		case file.UncompressedSize64 > most:
			return nil, fmt.Errorf("%s is larger than %d MiB", file.Name, most>>20)
		case total > maxTotal:
			return nil, fmt.Errorf("it unpacks to more than %d GiB", maxTotal>>30)
		}
		entries[file.Name] = file
	}
	return entries, nil
}

var errNewer = errors.New("was packed by a newer Bulkhead; upgrade this one")

func readManifest(archive *zip.Reader) (m manifest, err error) {
	at := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == manifestFile })
	if at < 0 {
		return m, fmt.Errorf("it has no %s", manifestFile)
	}
	content, err := archive.File[at].Open()
	if err == nil {
		defer content.Close()
		err = json.NewDecoder(io.LimitReader(content, maxText)).Decode(&m)
	}
	switch {
	case m.Format > format:
		return m, errNewer
	case err != nil:
		return m, fmt.Errorf("its manifest cannot be read: %w", err)
	case m.Files[settingsFile] == "":
		return m, fmt.Errorf("its manifest lists no %s", settingsFile)
	}
	return m, checkName(m.Name)
}

// unpack verifies an archive as it writes it to a stage, and returns the bundle's name.
func unpack(archive *zip.Reader, stage *install.Stage) (string, error) {
	// The manifest comes first, as a newer format may have other entries.
	m, err := readManifest(archive)
	if err != nil {
		return "", err
	}
	entries, err := index(archive)
	if err != nil {
		return "", err
	}
	delete(entries, manifestFile)
	for name := range m.Files {
		if entries[name] == nil {
			return "", fmt.Errorf("it lacks %.200q", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := extract(entries[name], m.Files[name], stage); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	return m.Name, nil
}

func extract(file *zip.File, want string, stage *install.Stage) error {
	if want == "" {
		return errors.New("the manifest does not list it")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	mode, sum := fs.FileMode(0o600), sha256.New()
	if _, ok := pluginName(file.Name); ok {
		mode = 0o700
	}
	if _, err := stage.Put(file.Name, io.TeeReader(content, sum), mode); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != want {
		return fmt.Errorf("its checksum is %s, not %.64s", got, want)
	}
	return nil
}
