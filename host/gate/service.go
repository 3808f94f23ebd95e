package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// service is a server from the settings, from its start to its end.
type service struct {
	config.Service
	plugin, name string
	// fettered is set where it runs without the writes that it was granted.
	fettered bool

	mu sync.Mutex
	// users are the calls under way, each with whether it has finished with the server.
	users map[*call]bool
	// abandoned is set once a call has left it at work that may change files.
	abandoned bool
	// named are the denials that have been reported.
	named []sandbox.Denial
}

func (s *service) writes() bool {
	return s.URL == "" && !s.fettered && (s.Write || len(s.AllowWrite) > 0)
}

// reaches reports whether it can act where no sandbox or snapshot sees.
func (s *service) reaches() bool {
	return s.URL != "" || s.AllowNetwork || len(s.AllowHosts) > 0 || !sandbox.Probe().Confines
}

// openService starts a server. For a remote one, the pipe carries nothing and only
// stands for the use of it.
func (c *call) openService(ctx context.Context, a *action, p *pipe, name string) error {
	settings, ok := c.Services(c.plugin.Name)[name]
	if !ok {
		return a.deny("the settings name no server %q for plugin %s", name, c.plugin.Name)
	}
	// The tools on offer must not depend on the mode in which they were listed.
	s := &service{Service: settings, plugin: c.plugin.Name, name: name, users: map[*call]bool{}}
	s.fettered = s.writes() && c.listing && c.ReadOnly() && sandbox.Probe().Confines
	if err := c.engage(ctx, a, s); err != nil {
		return err
	}
	var source io.Reader
	if p.service = s; s.URL != "" {
		reader, _ := io.Pipe()
		source, p.stop = reader, func() { reader.Close() }
	} else if err := c.launch(a, p, c.equip(s)); err != nil {
		return fmt.Errorf("%w; install it, or mend the command in the settings", err)
	} else {
		source = io.TeeReader(p.program, failures{p.program.Output()})
	}
	if err := c.pipes.add(p, source); err != nil {
		return err
	}
	return c.use(ctx, a, p, false)
}

// equip gives a service its command and what the settings grant to it.
func (c *call) equip(s *service) process.Spec {
	policy := &sandbox.Policy{Workspace: c.Root.Dir(), ReadOnly: true, Read: s.AllowRead, Hide: c.HiddenPaths()}
	if s.writes() {
		policy.ReadOnly, policy.Write, policy.Forbid = !s.Write, s.AllowWrite, c.Rules.Unwritable()
	}
	if !c.Config.Offline {
		policy.Network, policy.Hosts = s.AllowNetwork, s.AllowHosts
	}
	spec := process.Spec{Argv: append([]string{s.Command}, s.Args...), Policy: policy, Env: c.launcherEnvironment(policy)}
	for name, value := range s.Env {
		spec.Env = append(spec.Env, name+"="+value)
	}
	c.Secrets.LearnEnviron(spec.Env)
	return spec
}

// launcherEnvironment suits npx and uvx, which start most servers, to the sandbox.
func (c *call) launcherEnvironment(policy *sandbox.Policy) (env []string) {
	// uvx writes to the folder of installed tools, even to install nothing.
	if temp, err := c.Processes.TempDir(); err == nil {
		env = append(env, "UV_TOOL_DIR="+filepath.Join(temp, "uv-tools"))
	}
	// Both would keep trying, npm for 70 seconds, before they failed or turned to a cache.
	if !policy.Network && len(policy.Hosts) == 0 {
		env = append(env, "npm_config_fetch_retries=0", "UV_HTTP_RETRIES=0")
	}
	return env
}

// engage treats a call's first use of a service as it would a command: approval, a
// snapshot until the call ends, and a line in the audit log. That a tool is read-only
// is the server's own word, which counts only where nothing better is known.
func (c *call) engage(ctx context.Context, a *action, s *service) (err error) {
	c.mu.Lock()
	engaged := slices.Contains(c.engaged, s.name)
	c.mu.Unlock()
	if engaged {
		return nil
	}
	a.target, a.quiet = s.name, false
	changes := !c.shown.ReadOnly && !c.listing && (s.writes() || s.reaches())
	switch {
	case c.ReadOnly() && s.writes():
		return a.deny("the server %s can change files, and this mode is read-only", s.name)
	case c.ReadOnly() && changes:
		return a.deny("the server %s does not mark this tool as read-only, and this mode is read-only", s.name)
	}
	if level := c.Approval(); level == config.ApprovalStrict || level == config.ApprovalConfirm && changes || s.URL == "" && !sandbox.Probe().Confines {
		asked := petition{what: "using the server " + s.name, command: string(c.shown.Arguments), key: "service " + s.name + " " + c.shown.Tool}
		if _, err := c.approve(ctx, a, asked); err != nil {
			return err
		}
	}
	done := func() {}
	if s.writes() {
		if done, err = c.watch(ctx, nil); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.engaged, c.closing = append(c.engaged, s.name), append(c.closing, done)
	return nil
}

var errGone = errors.New("the server has ended")

// use counts a call among a service's users. An empty message from one that is
// counted already says that it has finished.
func (c *call) use(ctx context.Context, a *action, p *pipe, empty bool) error {
	s := p.service
	if err := c.engage(ctx, a, s); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if finished, counted := s.users[c]; counted {
		s.users[c] = finished || empty
		return nil
	}
	if _, _, ended := p.state(); ended != nil {
		return errGone
	}
	s.users[c] = false
	c.mu.Lock()
	defer c.mu.Unlock()
	// Ahead of the snapshot, which must see all that the server has done.
	c.closing = slices.Insert(c.closing, 0, func() { c.leave(p) })
	return nil
}

// leave stops a program that a call has left at work, as an interrupt stops a
// command. While another call uses it, that one's snapshot covers it.
func (c *call) leave(p *pipe) {
	s := p.service
	s.mu.Lock()
	defer s.mu.Unlock()
	finished := s.users[c]
	delete(s.users, c)
	if p.program == nil {
		return
	}
	s.abandoned = s.abandoned || !finished && s.writes()
	if len(s.users) == 0 && (!finished || s.abandoned || s.fettered) {
		c.pipes.close(p)
	}
	c.nameBlocked(s, p.program.Denials())
}
