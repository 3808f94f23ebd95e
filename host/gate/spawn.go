package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/protocol"
)

// spawned is a long-lived program that a plugin talks to.
type spawned struct {
	// name is set for a service from the settings.
	name    string
	writes  bool
	process *process.Process
	stderr  process.Output
	drained chan struct{}
}

// Read gives the program's output, and then why it ended.
func (s *spawned) Read(buffer []byte) (int, error) {
	n, err := s.process.Stdout.Read(buffer)
	if errors.Is(err, io.EOF) {
		<-s.process.Done()
		<-s.drained
		err = fmt.Errorf("it exited with status %d. %s", s.process.ExitCode(), strings.TrimSpace(s.stderr.Text(600)))
	}
	return n, err
}

func (c *call) spawn(ctx, life context.Context, a *action, request *protocol.Spawn) (*protocol.Reply, error) {
	s := &spawned{name: request.GetService(), drained: make(chan struct{})}
	policy := sandbox.Policy{Workspace: c.Root.Dir(), ReadOnly: true, Read: c.Config.AllowRead, Hide: c.HiddenPaths()}
	spec := process.Spec{Argv: request.GetArgv(), Dir: c.Root.Dir(), Policy: &policy, Pipes: true}
	if s.name != "" {
		service, ok := c.Services(c.plugin.Name)[s.name]
		if !ok || service.Command == "" {
			return nil, a.deny("the settings name no program %q for plugin %s", s.name, c.plugin.Name)
		}
		c.equip(&spec, service)
		s.writes = !policy.ReadOnly || len(policy.Write) > 0
	} else if len(spec.Argv) == 0 {
		return nil, errors.New("no program was named")
	} else if _, err := c.clear(ctx, a, quote(spec.Argv), &policy); err != nil {
		return nil, err
	}

	p := &pipe{life: life, service: s}
	if err := c.engage(ctx, a, s); err != nil {
		return nil, err
	}
	var err error
	if s.process, err = c.Processes.Start(spec); err != nil {
		return nil, err
	}
	go func() {
		defer close(s.drained)
		defer s.process.Stderr.Close()
		_, _ = io.Copy(&s.stderr, s.process.Stderr)
	}()
	p.input, p.stop = s.process.Stdin, func() {
		s.process.Kill()
		s.process.Stdin.Close()
		s.process.Stdout.Close()
	}
	if err := c.pipes.add(p, s); err != nil {
		return nil, err
	}
	return &protocol.Reply{Kind: &protocol.Reply_Pipe{Pipe: &protocol.Pipe{Id: p.id}}}, nil
}

// equip gives a service its command and what the settings grant to it.
func (c *call) equip(spec *process.Spec, service config.Service) {
	spec.Argv = append([]string{service.Command}, service.Args...)
	for name, value := range service.Env {
		spec.Env = append(spec.Env, name+"="+value)
	}
	c.Secrets.LearnEnviron(spec.Env)
	policy := spec.Policy
	policy.ReadOnly, policy.Read, policy.Write = !service.Write, service.AllowRead, service.AllowWrite
	if !c.Config.Offline {
		policy.Network, policy.Hosts = service.AllowNetwork, service.AllowHosts
	}
}

func quote(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		// Only a NUL cannot be quoted, and no program can be started with one.
		words[i], _ = syntax.Quote(word, syntax.LangBash)
	}
	return strings.Join(words, " ")
}

func (c *call) send(ctx, life context.Context, a *action, request *protocol.Send, data []byte) error {
	p, err := c.pipes.find(life, request.GetPipe())
	if err != nil {
		return err
	}
	if p.input == nil {
		return errors.New("only a program takes input")
	}
	if err := c.engage(ctx, a, p.service); err != nil {
		return err
	}
	// A program that has stopped reading must not hold up an interrupt.
	defer context.AfterFunc(ctx, func() { c.pipes.close(p) })()
	_, err = p.input.Write(data)
	return err
}

// engage treats a call's first use of a service as it would a command: approval,
// a snapshot until the call ends, and a line in the audit log.
func (c *call) engage(ctx context.Context, a *action, s *spawned) error {
	c.mu.Lock()
	engaged := slices.Contains(c.engaged, s.name)
	c.mu.Unlock()
	if engaged || s.name == "" {
		return nil
	}
	a.target, a.quiet = s.name, false
	if s.writes && c.readOnly() {
		return a.deny("%s can change files, and this mode or tool is read-only", s.name)
	}
	if c.Approval() == config.ApprovalStrict || !sandbox.Probe().Confines {
		asked := petition{what: "using the server " + s.name, command: string(c.shown.Arguments), key: "service " + c.shown.Tool}
		if _, err := c.approve(ctx, a, asked); err != nil {
			return err
		}
	}
	done := func() {}
	if s.writes {
		var err error
		if done, err = c.watch(ctx, c.shown.Tool, nil); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.engaged, c.closing = append(c.engaged, s.name), append(c.closing, done)
	return nil
}
