package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/sandbox"
)

const (
	grantsFile    = "grants.json"
	grantsVersion = 1
)

// grant is what a person has opened, beyond the settings.
type grant struct {
	Version int      `json:"version"`
	Read    []string `json:"read,omitempty"`
	Write   []string `json:"write,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
}

// grants are those saved for the project.
type grants struct {
	mu    sync.Mutex
	saved grant
}

// LoadGrants reads what the person has granted for this project.
func (a *Authority) LoadGrants() error {
	a.grants.mu.Lock()
	defer a.grants.mu.Unlock()
	return a.grants.load(filepath.Join(a.StateDir, grantsFile))
}

func (g *grants) load(path string) error {
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(raw, &g.saved)
	}
	if err == nil && g.saved.Version > grantsVersion {
		err = errors.New("a newer Bulkhead wrote it")
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w; mend or remove it", path, err)
	}
	return nil
}

func (a *Authority) saveGrant(more grant) error {
	a.grants.mu.Lock()
	defer a.grants.mu.Unlock()
	path, saved := filepath.Join(a.StateDir, grantsFile), &a.grants.saved
	if err := a.grants.load(path); err != nil {
		return err
	}
	*saved = grant{grantsVersion, slices.Concat(saved.Read, more.Read), slices.Concat(saved.Write, more.Write), slices.Concat(saved.Hosts, more.Hosts)}
	raw, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return config.WritePrivate(path, raw)
}

// policy is the sandbox that a command gets unasked.
func (c *call) policy() sandbox.Policy {
	c.grants.mu.Lock()
	saved := c.grants.saved
	c.grants.mu.Unlock()
	policy := sandbox.Policy{
		Workspace: c.Root.Dir(),
		ReadOnly:  c.readOnly(),
		Read:      slices.Concat(c.Config.AllowRead, saved.Read),
		Hide:      c.HiddenPaths(),
	}
	if !policy.ReadOnly {
		policy.Write = slices.Concat(c.Config.AllowWrite, saved.Write)
	}
	if !c.Config.Offline {
		policy.Network, policy.Hosts = c.Config.AllowNetwork, slices.Concat(c.Config.AllowHosts, saved.Hosts)
	}
	return policy
}

// offerGrant names what the sandbox blocked. With offer, a person may grant that
// much: it then widens policy and reports that the command should run again.
func (c *call) offerGrant(ctx context.Context, line string, denials []sandbox.Denial, offer bool, policy *sandbox.Policy) (again bool) {
	if len(denials) == 0 {
		return false
	}
	var wanted grant
	var blocked, flags []string
	for _, d := range denials {
		blocked = append(blocked, fmt.Sprintf("%s %s", d.Kind, d.Target))
		switch d.Kind {
		case sandbox.DeniedRead:
			wanted.Read, flags = append(wanted.Read, d.Target), append(flags, "--allow-read "+d.Target)
		case sandbox.DeniedWrite:
			wanted.Write, flags = append(wanted.Write, d.Target), append(flags, "--allow-write "+d.Target)
		case sandbox.DeniedConnect:
			wanted.Hosts, flags = append(wanted.Hosts, d.Target), append(flags, "allow_hosts "+d.Target)
		default:
		}
	}
	err := c.audited(action{effect: "leave sandbox", target: some(blocked)}, func(a *action) error {
		if !offer || policy.ReadOnly || c.Config.Offline && len(wanted.Hosts) > 0 {
			return a.deny("the sandbox blocked it")
		}
		p := petition{what: "running the command again with that", command: line, widens: true, fix: "an interactive session"}
		if c.Ask != nil {
			p.what = "running again with what the sandbox blocked: " + some(blocked)
		}
		if p.choices = []event.Choice{}; len(flags) > 0 {
			p.choices, p.fix = []event.Choice{event.Once, event.ForProject}, some(flags)
		}
		if !c.Config.Policy.NoOutside && !c.Config.Offline {
			p.choices = append(p.choices, event.Outside)
		}
		if len(p.choices) == 0 {
			return a.deny("the sandbox blocked it")
		}
		choice, err := c.approve(ctx, a, p)
		if err != nil {
			return err
		}
		policy.Outside = choice == event.Outside
		policy.Read, policy.Write, policy.Hosts = append(policy.Read, wanted.Read...), append(policy.Write, wanted.Write...), append(policy.Hosts, wanted.Hosts...)
		if choice == event.ForProject {
			return c.saveGrant(wanted)
		}
		return nil
	})
	if err != nil {
		c.tell("[Sandbox: %s; %v]", some(blocked), err)
	}
	return err == nil
}
