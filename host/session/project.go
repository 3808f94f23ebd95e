// Package session puts the parts together for one workspace. The terminal, `run`
// and the editor protocol all drive a [Session], and hold no logic of their own.
package session

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/logfile"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/secret"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/host/trust"
	"example.com/bulkhead/host/undo"
	"example.com/bulkhead/host/workspace"
)

// Project is a workspace with its settings and its saved state. It is enough for
// the commands that need no model. Opening one starts no process.
type Project struct {
	Dirs config.Dirs
	Root *workspace.Root
	// Config is as it was at the start; see also Latest.
	Config *config.Config
	// StateDir holds everything that is saved about the workspace.
	StateDir string

	History   history.Store
	Undo      *undo.Store
	Secrets   *secret.Masker
	Logger    hclog.Logger
	Processes *process.Table
	Launcher  *toolbox.Launcher
	Catalog   *toolbox.Catalog

	flags    *pflag.FlagSet
	services map[string]config.Service
	latest   atomic.Pointer[loaded]
}

// loaded is the settings together with the trust that they were read under.
type loaded struct {
	config *config.Config
	trust  trust.Status
}

// OpenProject opens the workspace at dir. flags may be nil.
func OpenProject(dir string, flags *pflag.FlagSet) (*Project, error) {
	return openProject(dir, flags, nil)
}

func openProject(dir string, flags *pflag.FlagSet, services map[string]config.Service) (*Project, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	root, err := workspace.Open(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Dirs: dirs, Root: root, StateDir: dirs.Project(root.Dir()), flags: flags, services: services}
	if err := p.reload(); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	p.Config = p.Latest()
	if p.Undo, err = p.openUndo(root); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	p.History = historyIn(p.StateDir)
	p.Secrets = secret.Open(dirs.State)
	p.Secrets.LearnEnviron(os.Environ())
	log := &logfile.File{Path: filepath.Join(dirs.State, "bulkhead.log")}
	p.Logger = hclog.New(&hclog.LoggerOptions{Name: "bulkhead", Level: hclog.LevelFromString(p.Config.LogLevel), Output: p.Secrets.Writer(log)})
	p.Processes = process.NewTable(process.Options{Dirs: dirs, AllowEnv: p.Config.AllowEnv})
	granted := func(plugin string) []string { return p.Latest().Plugins[plugin].Read }
	p.Launcher = &toolbox.Launcher{Processes: p.Processes, Logger: p.Logger, Granted: granted}
	p.Catalog = toolbox.OpenCatalog(dirs.Cache, p.Launcher)
	return p, nil
}

// openUndo leaves out Bulkhead's own folders, which may lie inside a workspace.
func (p *Project) openUndo(root *workspace.Root) (*undo.Store, error) {
	own := []string{p.Dirs.State, p.Dirs.Cache, p.Dirs.Data, p.worktreesDir()}
	return undo.Open(undo.Options{Dir: filepath.Join(p.Dirs.Project(root.Dir()), "undo"), Root: root, Exclude: own})
}

// Latest returns the settings as of the last turn's start. Only the choice and the
// settings of plugins follow them; rights stay as they were at the start.
func (p *Project) Latest() *config.Config { return p.latest.Load().config }

// Trust says whether the project's own settings and plugins are loaded.
func (p *Project) Trust() trust.Status { return p.latest.Load().trust }

// reload checks trust again too, since a turn may have changed what it covered.
func (p *Project) reload() error {
	status, err := trust.Check(p.Dirs, p.Root.Dir())
	if err != nil {
		return fmt.Errorf("cannot tell whether this project is trusted: %w", err)
	}
	settings, err := config.Load(config.Options{Dirs: p.Dirs, Workspace: p.Root.Dir(), Trusted: status.Trusted, Flags: p.flags, CheckRule: rule.Check})
	if err != nil {
		return err
	}
	if len(p.services) > 0 {
		all := maps.Clone(p.services)
		maps.Copy(all, settings.MCP)
		settings.MCP = all
	}
	p.latest.Store(&loaded{settings, status})
	return nil
}

// Close ends every process that the project started.
func (p *Project) Close() error {
	p.Catalog.Save()
	return errors.Join(p.Processes.Close(), p.Undo.Close(), p.Root.Close())
}

func historyIn(stateDir string) history.Store {
	return history.Store{Dir: filepath.Join(stateDir, "conversations")}
}
