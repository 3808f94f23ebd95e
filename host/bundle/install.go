package bundle

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/install"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/toolbox"
)

// Installer installs and removes one user's bundles.
type Installer struct {
	install.Shelf
	// Sources are where the plugins are that a bundle names and does not carry.
	Sources []toolbox.Source
}

func (in Installer) dir(name string) string { return filepath.Join(in.Dirs.Data, "bundles", name) }

// Install verifies an archive, shows what it holds and, after a yes, puts it in
// place of any bundle of its name, which it returns. sum, unless empty, is the
// SHA-256 that the archive must have.
func (in Installer) Install(ctx context.Context, file, sum string, confirm install.Confirm) (name string, err error) {
	stage, err := in.NewStage()
	if err != nil {
		return "", err
	}
	defer stage.Close()
	defer func() { err = stage.Blame(err, file) }()
	if name, err = open(file, sum, stage); err != nil {
		return "", err
	}
	settings, err := in.load(name, stage.Dir)
	if err != nil {
		return "", err
	}
	sources, err := readChain(settings.Bundles)
	if err != nil {
		return "", err
	}
	plugins := toolbox.Find(toolbox.Source{Dir: filepath.Join(stage.Dir, pluginDir), Origin: toolbox.FromBundle})
	if err := in.checkPresent(needed(sources), plugins); err != nil {
		return "", err
	}
	if err := in.Examine(ctx, plugins, settings.Plugins, confirm); err != nil {
		return "", err
	}
	summary := in.summary(name, sources, settings.Warnings, plugins)
	if err := confirm(strings.ReplaceAll(summary, stage.Dir, file), "Install it?"); err != nil {
		return "", err
	}
	return name, stage.Commit(ctx, stage.Dir, in.dir(name), plugins)
}

func open(path, want string, stage *install.Stage) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxTotal {
		return "", fmt.Errorf("%s must be a file of at most %d GiB, made by `bulkhead bundle pack`", path, maxTotal>>30)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	if err != nil {
		return "", err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); want != "" && !strings.EqualFold(strings.TrimSpace(want), got) {
		return "", fmt.Errorf("the checksum of %s is %s, not %s; get a fresh copy", path, got, want)
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return "", fmt.Errorf("%s is not a whole archive (%w); make one with `bulkhead bundle pack`", path, err)
	}
	name, err := unpack(archive, stage)
	if errors.Is(err, errNewer) {
		return "", fmt.Errorf("%s %w", path, err)
	} else if err != nil {
		return "", fmt.Errorf("%s was not installed: %w; get a fresh copy, or pack it again", path, err)
	}
	return name, nil
}

func checkNotBuiltIn(name string) error {
	if slices.ContainsFunc(config.ListBundles(config.Options{}), func(b config.Bundle) bool {
		return b.Origin == config.BundleBuiltIn && strings.EqualFold(b.Name, name)
	}) {
		return fmt.Errorf("%s is the name of a built-in bundle; rename its file and pack it again", name)
	}
	return nil
}

// load reads a staged bundle as if it were chosen, with nothing of the user's or a project's over it.
func (in Installer) load(name, dir string) (*config.Config, error) {
	if err := checkNotBuiltIn(name); err != nil {
		return nil, err
	}
	dirs := in.Dirs
	dirs.Config = dir
	choice := "BULKHEAD_BUNDLE=" + filepath.Join(dir, settingsFile)
	settings, err := config.Load(config.Options{Dirs: dirs, Environ: []string{choice}, CheckRule: rule.Check})
	if err != nil {
		return nil, err
	}
	for _, b := range settings.Bundles {
		if b.Origin != config.BundleBuiltIn && filepath.Dir(b.File) != dir {
			return nil, fmt.Errorf("bundle %s extends %s, which is not in its archive; make that with `bulkhead bundle pack`", name, b.File)
		}
	}
	return settings, nil
}

func (in Installer) checkPresent(names []string, carried []*toolbox.Plugin) error {
	present := append(toolbox.Find(in.Sources...), carried...)
	for _, name := range names {
		if !slices.ContainsFunc(present, func(p *toolbox.Plugin) bool { return p.Name == name }) {
			return fmt.Errorf("the bundle needs plugin %s, which is neither in its archive nor installed; install that first, or pack the bundle again", name)
		}
	}
	return nil
}

// summary has the settings in full, since they can grant rights and start servers.
func (in Installer) summary(name string, sources []source, warnings []string, plugins []*toolbox.Plugin) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Bundle %s, whose settings hold when it is chosen:\n", name)
	for _, s := range sources {
		for line := range strings.Lines(string(s.text)) {
			if line = strings.TrimSpace(line); line != "" {
				fmt.Fprintf(&text, "  | %s\n", line)
			}
		}
	}
	for _, warning := range warnings {
		fmt.Fprintf(&text, "  warning: %s\n", warning)
	}
	for _, p := range plugins {
		text.WriteString(in.Summary(p))
	}
	if _, err := os.Stat(in.dir(name)); err == nil {
		fmt.Fprintf(&text, "It replaces the installed bundle %s.\n", name)
	}
	return text.String()
}

// Remove deletes an installed bundle with its plugins.
func (in Installer) Remove(ctx context.Context, name string) error {
	if _, err := os.Stat(in.dir(name)); err != nil || checkName(name) != nil {
		return fmt.Errorf("no bundle %q is installed; `bulkhead bundle list` says where each comes from", name)
	}
	return in.Discard(ctx, in.dir(name))
}
