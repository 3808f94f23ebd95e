package gate

import (
	"context"
	"os"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/guard"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/secret"
	"example.com/bulkhead/sdk/paths"
)

// clear takes a command line past the guard, the rules and, if need be, the person.
func (c *call) clear(ctx context.Context, a *action, line string, policy *sandbox.Policy) (guard.Verdict, error) {
	home, _ := os.UserHomeDir()
	home, _ = paths.Resolve("", home)
	verdict := guard.Judge(line, guard.Place{Workspace: c.Root.Dir(), Home: home, Git: c.askGit(ctx)})
	decision := c.ruling(verdict)
	switch masks := secret.Masks(line); {
	case verdict.Refusal != "":
		return verdict, a.deny("%s", verdict.Refusal)
	case decision.Kind == rule.Deny:
		return verdict, a.deniedBy(decision)
	case policy.ReadOnly && !sandbox.Probe().Confines:
		return verdict, a.deny("this system cannot keep a command read-only, so none runs in this mode")
	// The mask would be taken for the value, and might be saved in its place.
	case len(masks) > 0:
		return verdict, a.deny("%s stands for a secret, which commands do not get; let the command read it from its file, or edit that file with a tool", masks[0])
	}
	policy.Tracking = verdict.Tracks
	p := c.commandPetition(line, verdict, decision, policy)
	if !policy.ReadOnly {
		if lost := c.unsaved(ctx, verdict.Removes); len(lost) > 0 {
			p.what, p.key = strings.TrimPrefix(p.what+", and removing ", ", and ")+some(lost)+", which undo cannot restore,", ""
		}
	}
	if p.what == "" {
		return verdict, nil
	}
	_, err := c.approve(ctx, a, p)
	return verdict, err
}

// ruling applies the rules to a line's commands, and to the paths that it names.
func (c *call) ruling(verdict guard.Verdict) rule.Decision {
	for _, touched := range []struct {
		effect string
		paths  []string
	}{{rule.Read, verdict.Names}, {rule.Write, verdict.Changes}} {
		for _, abs := range touched.paths {
			if decision := c.Rules.Path(touched.effect, c.ruleName(abs)); decision.Kind == rule.Deny {
				return decision
			}
		}
	}
	return c.Rules.Commands(c.shown.Tool, verdict.Commands)
}

// commandPetition says nothing when the command may run unasked.
func (c *call) commandPetition(line string, verdict guard.Verdict, decision rule.Decision, policy *sandbox.Policy) petition {
	ofPerson := c.plugin.Name == ""
	allowed := ofPerson || decision.Kind == rule.Allow && !verdict.Unreadable && !verdict.Writes
	p := petition{command: line, key: "run " + line}
	// The cases that --yes must not approve come first.
	switch level := c.Approval(); {
	case verdict.Protected && !policy.ReadOnly:
		p.what, p.widens = "changing git's or Bulkhead's settings or hooks", true
		policy.Unprotect = true
	case verdict.Unreadable && !allowed && c.Rules.Denies(rule.Run):
		p.what, p.widens = "running a command that cannot be checked against the deny rules (one with its programs written out can)", true
	case !ofPerson && !sandbox.Probe().Confines:
		p.what = "running a command on a system with no sandbox"
	case verdict.Unreadable && !allowed && level != config.ApprovalAuto:
		p.what = "running a command that cannot be checked beforehand"
	case level == config.ApprovalStrict && !allowed:
		p.what = "running a command"
	case level == config.ApprovalConfirm && !allowed && !policy.ReadOnly && len(verdict.Concerns) > 0:
		p.what = "running a command that " + strings.Join(verdict.Concerns, " and ")
	}
	return p
}
