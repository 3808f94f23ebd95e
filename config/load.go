package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
)

// ProjectDir is the folder of a workspace that holds its settings, plugins,
// bundles, skills and commands.
const ProjectDir = ".bulkhead"

const settingsFile = "config.toml"

// Options say where [Load] looks.
type Options struct {
	Dirs Dirs
	// Workspace is absolute, with symbolic links resolved. Empty means no project.
	Workspace string
	// Trusted lets the project do more than tighten.
	Trusted bool
	// Flags supplies each changed flag whose name, with underscores, is a key.
	Flags *pflag.FlagSet
	// CheckRule, if set, vets each allow and deny rule, so that a bad one is
	// reported with its file and line.
	CheckRule func(string) error

	// Environ stands in for the process's environment, unless it is nil.
	Environ []string
	// PolicyFile stands in for the administrator's file. It is for tests, and
	// must never come from a variable or a flag.
	PolicyFile string
}

// Config is the outcome of [Load]. The policy is already applied to the settings.
type Config struct {
	Settings
	Policy Policy
	// Bundles is the chosen bundle, followed by those that it extends.
	Bundles []Bundle
	// Warnings say what was ignored, and why.
	Warnings []string

	options Options
	// layers are the sources, weakest first.
	layers []*layer
	policy *layer
}

// Load reads every layer, merges them and applies the administrator's policy.
// It changes nothing and runs nothing.
func Load(options Options) (*Config, error) {
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	c := &Config{options: options}
	steps := []func() error{
		c.readPolicy, c.readUser, c.readProject, c.readEnviron, c.readFlags, c.readBundles,
		c.merge, c.chooseServer,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	c.expandServices()
	c.applyPolicy()
	return c, nil
}

// UserFile is the path of the user's own settings.
func (d Dirs) UserFile() string {
	return filepath.Join(d.Config, settingsFile)
}

func (c *Config) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Warnings, text) {
		c.Warnings = append(c.Warnings, text)
	}
}

// add checks a layer and puts it on top.
func (c *Config) add(l *layer) error {
	if err := c.normalise(l); err != nil {
		return err
	}
	c.layers = append(c.layers, l)
	return nil
}

func (c *Config) readUser() error {
	c.layers = []*layer{{kind: LayerDefault, values: table{
		"mode": string(ModeAuto), "approval": string(ApprovalAuto), "bundle": "default",
	}}}
	l, err := readLayer(LayerUser, c.options.Dirs.UserFile())
	if err != nil {
		return unlessMissing(err)
	}
	l.base = c.options.Dirs.Config
	return c.add(l)
}

func (c *Config) readProject() error {
	if c.options.Workspace == "" {
		return nil
	}
	if !c.options.Trusted {
		// Whoever wrote the project must not be able to stop the start either.
		if err := c.readProjectFile(); err != nil {
			c.warn("the project's settings are ignored: %v", err)
		}
		return nil
	}
	if err := c.readMCPFile(); err != nil {
		return err
	}
	return c.readProjectFile()
}

func (c *Config) readProjectFile() error {
	l, err := readLayer(LayerProject, filepath.Join(c.options.Workspace, ProjectDir, settingsFile))
	if err != nil {
		return unlessMissing(err)
	}
	l.base = c.options.Workspace
	if !c.options.Trusted {
		c.keepTightening(l)
	}
	return c.add(l)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
