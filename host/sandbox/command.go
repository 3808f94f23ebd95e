package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/bulkhead/config"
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
	p.approved, p.tracking = policy.Outside || policy.Unprotect, policy.Tracking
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
	p.Forbid, p.Workspace, p.wantsTmp = policy.Forbid, workspace, policy.OwnTmp
	r.planPaths(p, policy, layout, cache)
	p.Env = environment(r.allowEnv, unattended(p.Temp), toolchain.Environment(toolchain.Setting{
		Home: r.dirs.Home, Cache: cache, Dirs: []string{workspace, c.Dir}, Online: policy.Network || len(policy.Hosts) > 0,
		Readable: func(path string) bool { return p.Readable(resolve(path)) },
	}), c.Env)
	return nil
}

func (r *Runner) planPaths(p *launch, policy *Policy, layout protect.Layout, cache string) {
	secrets := slices.Concat(credentials(r.dirs), private(r.dirs))
	p.Seal = sealed(r.dirs, secrets)
	project := append(layout.GitDirs(), layout.Workspace)
	readable, writable, hidden := resolveAll(policy.Read), outside(resolveAll(policy.Write), p.Seal), resolveAll(policy.Hide)
	switch {
	case policy.ReadOnly:
	case policy.Git != nil:
		writable = slices.Concat(writable, resolveAll(policy.Git), []string{layout.Workspace})
	default:
		writable = append(writable, project...)
	}
	if len(writable) > 0 && !policy.Unprotect {
		p.guarded = &layout
	}
	p.Write = slices.Concat(writable, []string{p.Temp, cache})
	p.Read = append(outside(slices.Concat(project, readable, p.Write), hidden), "/")
	// Root could read a whole disk through /dev, and anyone the user's keystrokes.
	p.Hide = slices.Concat(except(append(secrets, "/dev"), readable), hidden)
}

// Grant returns the narrowest path that, added to a Policy, would allow a read
// or write that was denied. It is false if no grant should or would.
func Grant(dirs config.Dirs, d Denial) (path string, ok bool) {
	own := private(dirs)
	if d.Kind == DeniedRead {
		return d.Target, !plan.BeneathAny(d.Target, own)
	}
	// Only what exists can be granted, and nothing can be made beside a sealed path.
	path = d.Target
	for _, err := os.Lstat(path); err != nil && path != filepath.Dir(path); _, err = os.Lstat(path) {
		path = filepath.Dir(path)
	}
	return path, !slices.ContainsFunc(sealed(dirs, append(credentials(dirs), own...)), func(seal string) bool {
		return plan.Beneath(path, seal) || plan.Beneath(seal, path)
	})
}

// cacheFor keeps projects apart, so that one cannot plant code in another's build.
func (r *Runner) cacheFor(project string) (string, error) {
	cache := filepath.Join(r.dirs.Cache, "sandbox", filepath.Base(r.dirs.Project(project)))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", fmt.Errorf("cannot make the sandbox's cache: %w", err)
	}
	return resolve(cache), nil
}
