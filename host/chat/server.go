package chat

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model/server"
)

// candidate is a model that the person could choose.
type candidate struct {
	label  string
	server config.Server
}

func (c *Chat) choose(ctx context.Context, question string, candidates []candidate) (chosen config.Server, typed string, err error) {
	var labels []string
	for _, one := range candidates {
		labels = append(labels, one.label)
	}
	i, typed, err := c.pick(ctx, question, labels)
	if i >= 0 {
		return candidates[i].server, "", nil
	}
	return chosen, typed, err
}

// setModel takes the name of a profile, or of a model on the present server.
func (c *Chat) setModel(ctx context.Context, name string) (err error) {
	var chosen config.Server
	if name == "" {
		if chosen, name, err = c.choose(ctx, c.T("Which model? Choose, or type a name."), c.known(ctx)); err != nil {
			return err
		}
	}
	if _, isProfile := c.Latest().Profiles[name]; isProfile {
		if chosen, err = c.Latest().ServerFor(name); err != nil {
			return err
		}
	} else if name != "" {
		chosen = withModel(c.Server(), name)
		if _, err := c.ModelsAt(ctx, chosen); err != nil {
			return err
		}
	}
	return c.use(ctx, chosen)
}

func withModel(s config.Server, name string) config.Server {
	if s.Model != name {
		s.Model, s.Grade = name, ""
	}
	return s
}

// known lists the models on the present server, and then the profiles.
func (c *Chat) known(ctx context.Context) []candidate {
	var all []candidate
	// A server that is down must not keep the person from choosing another.
	names, _ := c.ModelsAt(ctx, withModel(c.Server(), ""))
	for _, name := range names {
		all = append(all, candidate{name, withModel(c.Server(), name)})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Latest().Profiles)) {
		if s, err := c.Latest().ServerFor(name); err == nil {
			all = append(all, candidate{c.T("%s (profile)", name), s})
		}
	}
	return all
}

func (c *Chat) use(ctx context.Context, s config.Server) error {
	if err := c.SetServer(ctx, s); err != nil {
		return err
	}
	status, _ := c.Model()
	c.note(c.T("Using %s at %s.", status.Model, c.destination()))
	return nil
}

// scan offers the models on this machine, or at an address. The first choice ever is saved.
func (c *Chat) scan(ctx context.Context, address string) error {
	chosen, err := c.find(ctx, address)
	if err != nil {
		return err
	}
	first := c.Server().URL == ""
	used := chosen
	if first { // Flags such as --ctx still count.
		used = c.Server()
		used.URL, used.Model = chosen.URL, chosen.Model
	}
	if err := c.use(ctx, used); err != nil || !first {
		return err
	}
	if err := c.SaveServer(ctx, chosen); err != nil {
		return err
	}
	c.note(c.T("Saved in %s.", c.tilde(c.Dirs.UserFile())))
	return nil
}

func (c *Chat) find(ctx context.Context, address string) (chosen config.Server, err error) {
	if address == "" {
		candidates, question := c.local(ctx), c.T("Which model? Choose, or type a server's address.")
		if len(candidates) == 0 {
			question = c.T("No model was found on this machine. Start Ollama, llama.cpp or LM Studio, or type a server's address.")
		}
		if chosen, address, err = c.choose(ctx, question, candidates); address == "" {
			return chosen, err
		}
	}
	if strings.ContainsAny(address, " \n") {
		return chosen, errors.New(c.T("that is not an address; try /scan http://localhost:8080"))
	}
	chosen = config.Server{URL: address}
	names, err := c.ModelsAt(ctx, chosen)
	if len(names) > 1 {
		_, chosen.Model, err = c.pick(ctx, c.T("Which model? Choose, or type a name."), names)
	}
	return chosen, err
}

func (c *Chat) local(ctx context.Context) []candidate {
	var all []candidate
	for _, found := range server.Scan(ctx, c.Config.Policy) {
		host, _ := hostOf(found.URL)
		switch {
		case found.NeedsKey:
			c.note(c.T("The server at %s needs a key; run `bulkhead setup`.", host))
		case found.Loading:
			c.note(c.T("The server at %s is still loading its model.", host))
		}
		for _, name := range found.Models {
			all = append(all, candidate{name + "  (" + cmp.Or(found.Server, "API") + ", " + host + ")", config.Server{URL: found.URL, Model: name}})
		}
	}
	return all
}
