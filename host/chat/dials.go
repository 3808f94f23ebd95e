package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/bulkhead/config"
)

// automatic is the value that takes a setting back.
const automatic = "auto"

func orAutomatic(key string) []string { return append(config.Choices(key), automatic) }

func (c *Chat) setApproval(ctx context.Context, value string) error {
	return c.setEither(ctx, value, "approval", c.T("Approval"), string(c.Approval()))
}

func (c *Chat) setMode(ctx context.Context, value string) error {
	return c.setEither(ctx, value, "mode", c.T("Work mode"), string(c.Mode()))
}

// setEither takes the values of both dials, since people mix them up. key settles "auto".
func (c *Chat) setEither(ctx context.Context, value, key, title, now string) error {
	value, err := c.value(ctx, value, title, now, config.Choices(key))
	if err != nil {
		return err
	}
	isApproval, isMode := slices.Contains(config.Approvals, config.Approval(value)), slices.Contains(config.Modes, config.Mode(value))
	switch {
	case isApproval && (key == "approval" || !isMode):
		title, err = c.T("Approval"), c.SetApproval(config.Approval(value))
	case isMode:
		title = c.T("Work mode")
		c.SetMode(config.Mode(value))
	default:
		err = c.unknown(value, config.Choices(key))
	}
	if err == nil {
		c.note(title + ": " + value + ". " + c.changes())
	}
	return err
}

// NextApproval goes from loose to strict, and then to the loosest that is allowed.
func (c *Chat) NextApproval() (meaning string) {
	for level := after(config.Approvals, c.Approval()); c.SetApproval(level) != nil; {
		level = after(config.Approvals, level)
	}
	return c.changes()
}

// NextMode goes through the work modes.
func (c *Chat) NextMode() (meaning string) {
	c.SetMode(after(config.Modes, c.Mode()))
	return c.changes()
}

func after[T comparable](all []T, now T) T { return all[(slices.Index(all, now)+1)%len(all)] }

// value returns what was typed after a command, or else asks for it.
func (c *Chat) value(ctx context.Context, typed, title, now string, values []string) (_ string, err error) {
	if typed == "" {
		// With the present value first, one Enter too many changes nothing.
		i := max(slices.Index(values, now), 0)
		_, typed, err = c.pick(ctx, c.T("%s (now %s)", title, now), slices.Concat(values[i:], values[:i]))
	}
	return strings.ToLower(typed), err
}

func (c *Chat) unknown(value string, values []string) error {
	return errors.New(c.T("%q is not one of: %s", value, strings.Join(values, ", ")))
}

func (c *Chat) setGrade(ctx context.Context, value string) error {
	server := c.Server()
	return c.setWord(ctx, value, "grade", c.T("Grade"), &server, &server.Grade)
}

func (c *Chat) setEffort(ctx context.Context, value string) error {
	server := c.Server()
	return c.setWord(ctx, value, "effort", c.T("Effort"), &server, &server.Effort)
}

// setWord changes field, which is a part of server.
func (c *Chat) setWord(ctx context.Context, value, key, title string, server *config.Server, field *string) error {
	value, err := c.value(ctx, value, title, cmp.Or(*field, automatic), orAutomatic(key))
	if err != nil {
		return err
	}
	if value == "off" && key == "effort" {
		value = "none"
	} else if !slices.Contains(orAutomatic(key), value) {
		return c.unknown(value, orAutomatic(key))
	}
	*field = strings.TrimSuffix(value, automatic)
	if err = c.SetServer(ctx, *server); err == nil {
		c.note(title + ": " + value + ".")
	}
	return err
}

func (c *Chat) setWindow(ctx context.Context, value string) error {
	server := c.Server()
	if err := c.setTokens(ctx, value, "ctx", &server, &server.Ctx); err != nil {
		return err
	}
	status, _ := c.Model()
	text := c.T("The window is %d tokens.", status.Window)
	if int(server.Ctx) > status.Window {
		text += " " + c.T("The server has no more; restart it with a larger window.")
	}
	c.note(text)
	return nil
}

func (c *Chat) setOutput(ctx context.Context, value string) error {
	server := c.Server()
	if err := c.setTokens(ctx, value, "max-output", &server, &server.MaxOutput); err != nil {
		return err
	}
	if server.MaxOutput == 0 {
		c.note(c.T("A reply may take what is left of the window."))
	} else {
		c.note(c.T("A reply may take %d tokens.", server.MaxOutput))
	}
	return nil
}

// setTokens changes field, which is a part of server, unless value is empty.
func (c *Chat) setTokens(ctx context.Context, value, flag string, server *config.Server, field *config.Tokens) (err error) {
	if strings.EqualFold(value, automatic) {
		*field = 0
	} else if value != "" {
		if *field, err = c.ReadTokens(flag, value); err != nil {
			return err
		}
	}
	return c.SetServer(ctx, *server)
}
