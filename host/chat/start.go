package chat

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/paths"
)

func (c *Chat) askTrust(ctx context.Context) (request string, err error) {
	if c.options.Grant == nil {
		return "", nil
	}
	c.screen.Show(Page{Kind: Output, Text: c.options.Untrusted})
	trusted, request, err := c.confirm(ctx, c.T("Trust this project? What it loads can start programs and change what is allowed."), c.T("Trust it"), c.T("Not now"), false)
	if trusted {
		err = c.options.Grant()
	}
	return request, err
}

// greet finds a server if none is set, and shows the header.
func (c *Chat) greet(ctx context.Context) (err error) {
	if c.Server().URL == "" {
		err = c.scan(ctx, "")
	}
	c.screen.Show(Page{Kind: Table, Text: "Bulkhead " + c.options.Version, Rows: c.header()})
	if c.options.Session.Continue || c.options.Session.Resume != "" {
		err = errors.Join(err, c.resumed())
	}
	return err
}

func (c *Chat) header() [][]string {
	confinement := c.T("none, so every command needs your approval")
	if support := sandbox.Probe(); support.Confines {
		confinement = support.Summary
	}
	return [][]string{
		{c.T("Sends to"), c.destination()},
		{c.T("Folder"), c.Folder()},
		{c.T("Sandbox"), confinement},
		{c.T("Changes"), c.changes()},
	}
}

// Folder is the workspace, with ~ for the home folder.
func (c *Chat) Folder() string { return c.tilde(c.Root.Dir()) }

func (c *Chat) tilde(path string) string {
	if rel, ok := paths.Within(c.Dirs.Home, path); ok {
		return filepath.Join("~", rel)
	}
	return path
}

func (c *Chat) destination() string {
	server := c.Server()
	if server.URL == "" {
		return c.T("no server yet; /scan looks for one")
	}
	host, name := hostOf(server.URL)
	if address, _ := netip.ParseAddr(name); name == "localhost" || address.IsLoopback() {
		host = c.T("%s, on this machine", host)
	} else {
		host = c.T("%s; your code leaves this machine", host)
	}
	if proxy, _ := hostOf(server.Proxy); strings.ContainsAny(proxy, ".:") {
		return c.T("%s (through %s)", host, proxy)
	}
	return host
}

// hostOf leaves out all of an address that could hold a key.
func hostOf(address string) (withPort, name string) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return "?", ""
	}
	return parsed.Host, strings.ToLower(parsed.Hostname())
}

// changes says in plain words whether files change without asking.
func (c *Chat) changes() string {
	switch level := c.Approval(); {
	case c.Mode().ReadOnly():
		return c.T("No file changes in this work mode.")
	case c.Config.Yes:
		return c.T("Files change without asking, because of --yes.")
	case level == config.ApprovalStrict && len(c.Config.Allow) > 0:
		return c.T("Every change and command is asked first, unless your rules allow it.")
	case level == config.ApprovalStrict:
		return c.T("Every change and command is asked first.")
	case level == config.ApprovalConfirm:
		return c.T("Edits are not asked first; deleting, installing and git history are.")
	}
	return c.T("Files change without asking; /undo takes a turn back.")
}

func (c *Chat) status(ctx context.Context, _ string) (err error) {
	// Where a person watches, warming reaches the model, and this must not wait for it.
	if !c.options.Watched && c.Server().URL != "" {
		err = c.SetServer(ctx, c.Server())
	}
	rows := c.header()
	if status, connected := c.Model(); connected {
		rows = append(rows,
			[]string{c.T("Model"), strings.TrimSuffix(status.Model+", "+status.Server, ", ")},
			[]string{c.T("Window"), c.T("%d tokens", status.Window) + c.guessed(status.WindowGuessed)},
			[]string{c.T("Grade"), string(status.Grade) + c.guessed(status.GradeGuessed)})
	} else {
		rows = append(rows, []string{c.T("Model"), strings.TrimSpace(c.Server().Model + " " + c.T("(not reached)"))})
	}
	rows = append(rows,
		[]string{c.T("Effort"), cmp.Or(c.Server().Effort, automatic)},
		[]string{c.T("Work mode"), string(c.Mode())},
		[]string{c.T("Approval"), string(c.Approval())},
		[]string{c.T("Bundle"), c.bundleName()},
		[]string{c.T("Conversation"), c.Log().ID()})
	for _, gap := range sandbox.Probe().Gaps {
		rows = append(rows, []string{c.T("Sandbox gap"), gap})
	}
	c.table(rows, "")
	return err
}

func (c *Chat) guessed(is bool) string {
	if is {
		return " " + c.T("(guessed)")
	}
	return ""
}
