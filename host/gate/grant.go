package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/bulkhead/config"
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
	*saved = grant{grantsVersion, union(saved.Read, more.Read), union(saved.Write, more.Write), union(saved.Hosts, more.Hosts)}
	raw, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return config.WritePrivate(path, raw)
}

// granted is all that the settings and the person have opened.
func (a *Authority) granted() grant {
	a.grants.mu.Lock()
	saved := a.grants.saved
	a.grants.mu.Unlock()
	return grant{
		Read:  slices.Concat(a.Config.AllowRead, unmoved(saved.Read)),
		Write: slices.Concat(a.Config.AllowWrite, unmoved(saved.Write)),
		Hosts: slices.Concat(a.Config.AllowHosts, saved.Hosts),
	}
}

// policy is the sandbox that a command gets unasked.
func (c *call) policy() sandbox.Policy {
	granted := c.granted()
	policy := sandbox.Policy{
		Workspace: c.Root.Dir(),
		ReadOnly:  c.readOnly(),
		Read:      granted.Read,
		Hide:      c.HiddenPaths(),
		Forbid:    c.Rules.Unwritable(),
		OwnTmp:    true,
		Git:       c.GitWritable,
	}
	if !policy.ReadOnly {
		policy.Write = granted.Write
	}
	if !c.Config.Offline {
		policy.Network, policy.Hosts = c.Config.AllowNetwork, granted.Hosts
	}
	return policy
}

// unmoved leaves out a granted path that has since become a link to elsewhere.
func unmoved(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err != nil || resolved != path
	})
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
