package chat

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"
)

func (c *Chat) plugins(ctx context.Context, _ string) error {
	plugins, problems := c.Plugins(ctx)
	var rows [][]string
	for _, plugin := range plugins {
		var tools []string
		for _, tool := range plugin.Declaration.GetTools() {
			tools = append(tools, tool.GetName())
		}
		may := cmp.Or(strings.Join(plugin.Declaration.GetPermissions(), ", "), "-")
		rows = append(rows, []string{plugin.Name, string(plugin.Origin), strings.Join(tools, " "), c.T("may: %s", may)})
	}
	c.table(rows, c.T("There are no plugins."))
	return errors.Join(problems...)
}

func (c *Chat) bundleName() string { return cmp.Or(c.Latest().Bundle, "default") }

func (c *Chat) bundle(ctx context.Context, name string) error {
	if name == "" {
		bundles := c.Bundles()
		var labels []string
		for _, b := range bundles {
			labels = append(labels, strings.TrimSuffix(b.Name+": "+cmp.Or(b.Problem, b.Description), ": "))
		}
		i, typed, err := c.pick(ctx, c.T("%s (now %s)", c.T("Bundle"), c.bundleName()), labels)
		if name = typed; err != nil {
			return err
		} else if i >= 0 {
			name = bundles[i].Name
		}
	}
	if err := c.SetBundle(name); err != nil {
		return err
	}
	c.note(c.T("The model now has the tools of %s. Rules and rights stay as they were at the start.", c.bundleName()))
	return nil
}

func (c *Chat) jobs(ctx context.Context, argument string) error {
	if argument == "" {
		c.listJobs()
		return nil
	}
	word, action := FirstWord(strings.ToLower(argument))
	if word == "stop" {
		word, action = action, word
	}
	number, err := strconv.Atoi(word)
	if err != nil || action != "" && action != "stop" {
		return errors.New(c.T("write /jobs 1 to read a job, or /jobs 1 stop"))
	}
	if action == "stop" {
		if err = c.StopJob(ctx, number); err == nil {
			c.note(c.T("Stopped job %d.", number))
		}
		return err
	}
	output, err := c.JobOutput(number)
	if err == nil {
		c.screen.Show(Page{Kind: Output, Text: cmp.Or(output, c.T("(no output)"))})
	}
	return err
}

func (c *Chat) listJobs() {
	var rows [][]string
	for _, job := range c.Jobs() {
		state := c.T("ended with status %d", job.ExitCode)
		if job.Running {
			state = c.T("running for %s", c.Seconds(int(time.Since(job.Started).Seconds())))
		}
		rows = append(rows, []string{strconv.Itoa(job.Number), state, job.Command, job.Owner})
	}
	c.table(rows, c.T("There are no background jobs."))
}
