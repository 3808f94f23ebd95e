package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/toolbox"
)

// MaxFile bounds a plugin's file. One that carries its own runtime takes a tenth of it.
const MaxFile = 1 << 30

// Stage is a private folder where files are checked before one rename puts them in
// place. What the user consents to is therefore what is installed.
type Stage struct {
	// Dir is empty at first.
	Dir string

	shelf  Shelf
	parent string
}

// NewStage makes a stage, which the caller must close.
func (s Shelf) NewStage() (*Stage, error) {
	stages := filepath.Join(s.Dirs.Data, "staging")
	if err := os.MkdirAll(stages, 0o700); err != nil {
		return nil, err
	}
	sweep(stages)
	parent, err := os.MkdirTemp(stages, "")
	if err != nil {
		return nil, err
	}
	stage := &Stage{Dir: filepath.Join(parent, "new"), shelf: s, parent: parent}
	return stage, os.Mkdir(stage.Dir, 0o700)
}

// sweep removes the stages of installations that were killed.
func sweep(stages string) {
	entries, _ := os.ReadDir(stages)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			os.RemoveAll(filepath.Join(stages, entry.Name()))
		}
	}
}

// Close removes whatever was not put in place.
func (s *Stage) Close() { os.RemoveAll(s.parent) }

// Put writes a new file under a slash-separated name, and returns its path.
func (s *Stage) Put(name string, content io.Reader, mode fs.FileMode) (string, error) {
	path := filepath.Join(s.Dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	return path, errors.Join(err, file.Sync(), file.Close())
}

// Blame rewords an error about staged files so that it names where they came from.
func (s *Stage) Blame(err error, source string) error {
	if err == nil || !strings.Contains(err.Error(), s.Dir) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), s.Dir, source))
}

// Commit records consent to plugins that [Shelf.Examine] has passed, and moves from,
// which is Dir or a file in it, to target.
func (s *Stage) Commit(ctx context.Context, from, target string, plugins []*toolbox.Plugin) error {
	var given []consent
	for _, p := range plugins {
		sum, err := s.shelf.Catalog.SHA256(p)
		if err != nil {
			return err
		}
		given = append(given, consent{
			Name: p.Name, SHA256: sum, Permissions: p.Declaration.GetPermissions(), Secrets: p.Declaration.GetSecrets(),
			Unconfined: !s.shelf.Confines, Path: s.shelf.relative(target + strings.TrimPrefix(p.Path, from)),
		})
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return s.shelf.change(ctx, target, given, func() error { return s.replace(from, target) })
}

// replace sets aside what cannot be renamed over: a folder or, on Windows, a running program.
func (s *Stage) replace(from, target string) error {
	err := os.Rename(from, target)
	old := filepath.Join(s.parent, "old")
	if err == nil || os.Rename(target, old) != nil {
		return err
	}
	if err := os.Rename(from, target); err != nil {
		return errors.Join(err, os.Rename(old, target))
	}
	return nil
}

// Discard removes an installed file or folder in one step, with the consent to it.
func (s Shelf) Discard(ctx context.Context, target string) error {
	stage, err := s.NewStage()
	if err != nil {
		return err
	}
	defer stage.Close()
	return s.change(ctx, target, nil, func() error { return os.Rename(target, filepath.Join(stage.Dir, "removed")) })
}

// Examine has plugins describe themselves, unless the policy or a pin forbids one.
// Where they cannot be jailed, even that takes the user's yes.
func (s Shelf) Examine(ctx context.Context, plugins []*toolbox.Plugin, pins map[string]config.PluginSettings, confirm Confirm) error {
	var names []string
	for _, p := range plugins {
		if err := errors.Join(s.checkPolicy(p), s.checkSum(p, pins[p.Name])); err != nil {
			return err
		}
		if !s.Confines && !s.Accepted(p) {
			names = append(names, p.Name)
		}
	}
	if len(names) > 0 {
		warning := fmt.Sprintf("This system cannot confine plugins. From its first start, %s can do all that you can, whatever permissions it declares.\n", strings.Join(names, " or "))
		if err := confirm(warning, "Run it with no sandbox?"); err != nil {
			return err
		}
	}
	problems := s.Catalog.Describe(ctx, plugins...)
	for i, p := range plugins {
		if problems[i] == nil {
			problems[i] = checkVersion(p, pins[p.Name])
		}
	}
	return errors.Join(problems...)
}
