package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/protect"
	"example.com/bulkhead/host/sandbox/toolchain"
)

// planCommand turns a Policy into paths and an environment.
func (r *Runner) planCommand(p *launch, c Command) (err error) {
	policy := c.Policy
	if !filepath.IsAbs(policy.Workspace) {
		return errors.New("a policy needs the absolute path of a workspace")
	}
	p.approved = policy.Outside || policy.Unprotect
	if p.Temp, err = r.TempDir(); err != nil {
		return err
	}
	if policy.Outside {
		p.Env = environment(slices.Concat(r.allowEnv, sessionVariables()), unattended(p.Temp), c.Env)
		return nil
	}
	if p.Ledger, err = r.privateDir(); err != nil {
		return err
	}
	workspace := resolve(policy.Workspace)
	layout := protect.Inspect(workspace, resolve(r.dirs.Home))
	cache, err := r.cacheFor(layout.Project())
	if err != nil {
		return err
	}
	p.Mode, p.Network, p.Hosts = plan.Command, policy.Network, policy.Hosts
	p.Env = environment(r.allowEnv, unattended(p.Temp), toolchain.Environment(toolchain.Setting{
		Home: r.dirs.Home, Cache: cache, Dirs: []string{workspace, c.Dir}, Online: policy.Network || len(policy.Hosts) > 0,
	}), c.Env)

	own := slices.Concat([]string{workspace}, layout.GitDirs(), resolveAll(policy.Write))
	grants := resolveAll(policy.Read)
	secrets := slices.Concat(Credentials(r.dirs), Private(r.dirs))
	p.Write = []string{p.Temp, cache}
	if !policy.ReadOnly {
		p.Write = append(p.Write, own...)
	}
	p.Seal = sealed(r.dirs, secrets)
	// Root could read a whole disk through /dev, and anyone the user's keystrokes.
	hidden := resolveAll(policy.Hide)
	p.Hide = slices.Concat(except(append(secrets, "/dev"), grants), hidden)
	p.Read = slices.Concat([]string{"/", p.Temp, cache}, outside(slices.Concat(own, grants), hidden))
	if !policy.Unprotect && !policy.ReadOnly {
		p.guarded = &layout
	}
	return nil
}

// cacheFor keeps projects apart, so that one cannot plant code in another's build.
func (r *Runner) cacheFor(project string) (string, error) {
	cache := filepath.Join(r.dirs.Cache, "sandbox", filepath.Base(r.dirs.Project(project)))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", fmt.Errorf("cannot make the sandbox's cache: %w", err)
	}
	return resolve(cache), nil
}
