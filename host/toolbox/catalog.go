package toolbox

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"example.com/bulkhead/config"
	"example.com/bulkhead/sdk/protocol"
)

// catalogFile carries its format's version: another version just starts afresh.
const catalogFile = "plugins-v1.json"

// Catalog remembers what each plugin file declares, so that starting Bulkhead
// starts no plugin.
type Catalog struct {
	dir      string
	launcher *Launcher

	mu      sync.Mutex
	entries map[string]*entry
	changed bool
}

type entry struct {
	Identity string `json:"identity"`
	SHA256   string `json:"sha256,omitempty"`
	// Package is the Go package that the file was built from, or "none".
	Package     string `json:"package,omitempty"`
	Declaration []byte `json:"declaration,omitempty"`
	// Setback is why there is no declaration.
	Setback *setback `json:"setback,omitempty"`
	// Discovered holds, for each workspace, the tools found with some settings.
	Discovered map[string]discovery `json:"discovered,omitempty"`
}

// OpenCatalog reads the catalog in a cache folder. A missing or damaged one is empty.
func OpenCatalog(dir string, launcher *Launcher) *Catalog {
	c := &Catalog{dir: dir, launcher: launcher}
	if raw, err := os.ReadFile(filepath.Join(dir, catalogFile)); err != nil || json.Unmarshal(raw, &c.entries) != nil || c.entries == nil {
		c.entries = map[string]*entry{}
	}
	return c
}

func (c *Catalog) read(p *Plugin) entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[p.Path]; e != nil && e.Identity == p.identity {
		return *e
	}
	return entry{Identity: p.identity}
}

func (c *Catalog) update(p *Plugin, change func(*entry)) {
	e := c.read(p)
	change(&e)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[p.Path], c.changed = &e, true
}

// Save writes what was learnt. Failing to costs only time at the next start.
func (c *Catalog) Save() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.changed {
		return
	}
	c.changed = false
	maps.DeleteFunc(c.entries, func(path string, _ *entry) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	raw, err := json.Marshal(c.entries)
	if err == nil {
		err = config.WritePrivate(filepath.Join(c.dir, catalogFile), raw)
	}
	if err != nil {
		c.launcher.Logger.Warn("cannot cache the plugins' declarations", "error", err)
	}
}

// SHA256 returns the checksum of a plugin's file, in hexadecimal.
func (c *Catalog) SHA256(p *Plugin) (string, error) {
	if sum := c.read(p).SHA256; sum != "" {
		return sum, nil
	}
	sum, err := p.hash()
	if err != nil {
		return "", err
	}
	c.update(p, func(e *entry) { e.SHA256 = sum })
	return sum, nil
}

// Native reports whether a file was built from Bulkhead's own plugins. It tells them
// from others that `go install` put in the same folder. It is no proof against
// forgery: whoever can write there can replace Bulkhead itself.
func (c *Catalog) Native(p *Plugin) bool {
	built := c.read(p).Package
	if built == "" {
		built = "none"
		if info, err := buildinfo.ReadFile(p.Path); err == nil {
			built = info.Path
		}
		c.update(p, func(e *entry) { e.Package = built })
	}
	module := strings.TrimSuffix(reflect.TypeFor[Plugin]().PkgPath(), "/host/toolbox")
	return strings.HasPrefix(built, module+"/plugins/")
}

// Forget has a plugin looked at afresh.
func (c *Catalog) Forget(p *Plugin) {
	c.update(p, func(e *entry) { *e = entry{Identity: p.identity} })
}

// Describe sets each plugin's Declaration, running with no permissions those that
// are new. It returns an error or nil for each.
func (c *Catalog) Describe(ctx context.Context, plugins ...*Plugin) []error {
	errs := make([]error, len(plugins))
	var group errgroup.Group
	group.SetLimit(4)
	for i, p := range plugins {
		switch known, declaration := c.read(p), new(protocol.Declaration); {
		case known.Declaration != nil && proto.Unmarshal(known.Declaration, declaration) == nil:
			p.Declaration = declaration
		case known.Setback.stands():
			errs[i] = known.Setback.report(p)
		default:
			group.Go(func() error {
				errs[i] = c.describe(ctx, p)
				return nil
			})
		}
	}
	_ = group.Wait()
	return errs
}

func (c *Catalog) describe(ctx context.Context, p *Plugin) (err error) {
	began := time.Now()
	if p.Declaration, err = c.launcher.Describe(ctx, p); err != nil {
		if failed := c.launcher.setback(ctx, began, err); failed != nil {
			c.update(p, func(e *entry) { e.Setback = failed })
		}
		return err
	}
	raw, err := proto.Marshal(p.Declaration)
	c.update(p, func(e *entry) { e.Declaration, e.Setback = raw, nil })
	return err
}
