package session

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model/profile"
	"example.com/bulkhead/host/model/server"
)

// Bundles lists the bundles that can be chosen by name.
func (p *Project) Bundles() []config.Bundle {
	return config.ListBundles(config.Options{Dirs: p.Dirs, Workspace: p.Root.Dir(), Trusted: p.Trust().Trusted})
}

// SetBundle changes the tools on offer from the next turn on, as if --bundle had been
// given. Call it between turns. Rights stay as they were at the start.
func (s *Session) SetBundle(name string) error {
	if s.flags == nil {
		return errors.New("the bundle cannot be changed here")
	}
	flag := s.flags.Lookup("bundle")
	old, given := flag.Value.String(), flag.Changed
	err := s.flags.Set(flag.Name, name)
	if err == nil {
		err = s.reload()
	}
	if err != nil {
		flag.Changed = given
		return errors.Join(err, flag.Value.Set(old))
	}
	return nil
}

// ReadTokens reads a size as the flag of that name would, such as 32k for ctx.
func (s *Session) ReadTokens(flag, text string) (config.Tokens, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags)
	if err := flags.Set(flag, text); err != nil {
		return 0, err
	}
	read, err := config.Load(config.Options{Dirs: s.Dirs, Flags: flags})
	if err != nil {
		return 0, err
	}
	return map[string]config.Tokens{"ctx": read.Ctx, "max-output": read.MaxOutput}[flag], nil
}

// ModelsAt lists the models that a server offers. With settings.Model, it fails
// if that is not among them.
func (s *Session) ModelsAt(ctx context.Context, settings config.Server) ([]string, error) {
	if err := s.Config.Policy.CheckServer(settings); err != nil {
		return nil, err
	}
	options := s.connecting()
	options.Listed = true
	client, err := server.Connect(ctx, settings, options)
	if choice, ok := errors.AsType[*server.ModelError](err); ok && settings.Model == "" {
		return choice.Available, nil
	} else if err != nil {
		return nil, err
	}
	info := client.Info()
	if settings.Model == "" || info.Server != server.LlamaCpp {
		return []string{info.Model}, nil
	}
	// llama.cpp would answer to the wrong name, with the model that it has.
	settings.Model = ""
	names, err := s.ModelsAt(ctx, settings)
	if err == nil && !slices.Contains(names, info.Model) {
		err = &server.ModelError{URL: info.URL, Server: info.Server, Model: info.Model, Available: names}
	}
	return names, err
}

// SaveServer makes a server the user's default profile.
func (s *Session) SaveServer(ctx context.Context, settings config.Server) error {
	_, err := profile.Save(ctx, s.Dirs, "", settings, s.connecting())
	return err
}

func (s *Session) connecting() server.Options {
	return server.Options{Logger: s.Logger, OnSecret: s.Secrets.Learn, OnWait: s.noticeOnce}
}
