package toolbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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
	Identity    string `json:"identity"`
	SHA256      string `json:"sha256,omitempty"`
	Declaration []byte `json:"declaration,omitempty"`
	// Discovered holds, for each workspace, the tools found with some settings.
	Discovered map[string]discovery `json:"discovered,omitempty"`
}

type discovery struct {
	Settings string    `json:"settings"`
	Time     time.Time `json:"time"`
	Result   []byte    `json:"result"`
}

// discoveryLife bounds how long a server's new tools stay unnoticed.
const discoveryLife = 24 * time.Hour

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

// Describe sets each plugin's Declaration, running with no permissions those that
// are new. It returns the plugins that work, and an error for each of the others.
func (c *Catalog) Describe(ctx context.Context, plugins []*Plugin) (working []*Plugin, problems []error) {
	errs := make([]error, len(plugins))
	var group errgroup.Group
	group.SetLimit(4)
	for i, p := range plugins {
		declaration := new(protocol.Declaration)
		if raw := c.read(p).Declaration; raw != nil && proto.Unmarshal(raw, declaration) == nil {
			p.Declaration = declaration
			continue
		}
		group.Go(func() error {
			errs[i] = c.describe(ctx, p)
			return nil
		})
	}
	_ = group.Wait()
	for i, p := range plugins {
		if errs[i] != nil {
			problems = append(problems, errs[i])
		} else {
			working = append(working, p)
		}
	}
	return working, problems
}

func (c *Catalog) describe(ctx context.Context, p *Plugin) error {
	running, err := c.launcher.launch(ctx, p, nil, nil)
	if err != nil {
		return err
	}
	defer running.kill()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	declaration, err := running.client.Describe(ctx, &protocol.DescribeRequest{})
	if err != nil {
		return fmt.Errorf("plugin %s did not describe itself (%w); mend or remove %s", p.Name, err, p.Path)
	}
	if err := validate(p.Name, declaration); err != nil {
		return fmt.Errorf("plugin %s cannot be used: %w; mend or remove %s", p.Name, err, p.Path)
	}
	raw, err := proto.Marshal(declaration)
	p.Declaration = declaration
	c.update(p, func(e *entry) { e.Declaration = raw })
	return err
}

// Discover returns the tools that a plugin has with these settings in a workspace.
// It calls ask unless it remembers them; with a nil ask it only remembers. Tools
// may come with an error, when only some could be found.
func (c *Catalog) Discover(p *Plugin, dir string, settings any, ask func() (*protocol.Result, error)) ([]*protocol.Tool, error) {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	// Settings may hold secrets, so only their hash is kept.
	key := fmt.Sprintf("%x", sha256.Sum256(encoded))
	known, result := c.read(p).Discovered[dir], new(protocol.Result)
	fresh := time.Since(known.Time) < discoveryLife
	if ask == nil && known.Settings != key || known.Settings == key && (fresh || ask == nil) && proto.Unmarshal(known.Result, result) == nil {
		return result.GetTools(), nil
	}
	if result, err = ask(); err != nil {
		return nil, err
	}
	var tools []*protocol.Tool
	var problems []error
	for _, tool := range result.GetTools() {
		if err := validateTool(tool); err != nil {
			problems = append(problems, err)
		} else {
			tools = append(tools, tool)
		}
	}
	if result.GetFailed() {
		problems = append(problems, errors.New(result.GetText()))
	} else if raw, err := proto.Marshal(&protocol.Result{Tools: tools}); err == nil {
		c.update(p, func(e *entry) {
			all := map[string]discovery{}
			maps.Copy(all, e.Discovered)
			maps.DeleteFunc(all, func(_ string, d discovery) bool { return time.Since(d.Time) > discoveryLife })
			all[dir], e.Discovered = discovery{Settings: key, Time: time.Now(), Result: raw}, all
		})
	}
	if len(problems) > 0 {
		return tools, fmt.Errorf("plugin %s: %w", p.Name, errors.Join(problems...))
	}
	return tools, nil
}
