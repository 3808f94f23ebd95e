package gate

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/sdk/paths"
)

// remedy is what would let a command past its denials.
type remedy struct {
	grant
	// unprotect is for git's and Bulkhead's own files, and is never saved.
	unprotect bool
	// forbidden says why no question is asked, if the user has ruled it out already.
	forbidden string
}

func (c *call) remedyFor(denials []sandbox.Denial) remedy {
	var r remedy
	dirs, _ := config.FindDirs() // The session could not have started without them.
	for _, d := range denials {
		switch d.Kind {
		case sandbox.DeniedProtected:
			r.unprotect = true
		case sandbox.DeniedConnect:
			if r.Hosts = union(r.Hosts, []string{d.Target}); c.Config.Offline {
				r.forbidden = "Bulkhead is set to work offline"
			} else if decision := c.Rules.Host(d.Target); decision.Kind == rule.Deny {
				r.forbidden = "the rule " + decision.Rule + " forbids it"
			}
		case sandbox.DeniedRead, sandbox.DeniedWrite:
			list, effect := &r.Write, rule.Write
			if d.Kind == sandbox.DeniedRead {
				list, effect = &r.Read, rule.Read
			}
			if decision := c.Rules.Path(effect, c.ruleName(d.Target)); decision.Kind == rule.Deny {
				r.forbidden = "the rule " + decision.Rule + " forbids it"
			} else if path, ok := sandbox.Grant(dirs, d); ok {
				*list = union(*list, []string{path})
			}
		case sandbox.DeniedSignal:
			// Leaving the sandbox for this is how the wrong process gets killed.
			r.forbidden = "a command may signal only the processes that it started itself"
		case sandbox.DeniedSocket:
		}
	}
	if c.readOnly() {
		r.forbidden = "this work mode is read-only"
	}
	return r
}

// ruleName is a path as rules match it.
func (g *Gate) ruleName(path string) string {
	if rel, ok := paths.Within(g.Root.Dir(), path); ok {
		return rel
	}
	return filepath.ToSlash(path)
}

// describe lists all that a grant opens: nothing is granted unseen.
func (g grant) describe(read, write, reach string) []string {
	var parts []string
	for i, targets := range [][]string{g.Read, g.Write, g.Hosts} {
		for _, target := range targets {
			parts = append(parts, []string{read, write, reach}[i]+" "+target)
		}
	}
	return parts
}

// offerRerun lets a person grant what a command lacked, or let that one command
// out of the sandbox. It reports that it has widened policy.
func (c *call) offerRerun(ctx context.Context, line string, denials []sandbox.Denial, policy *sandbox.Policy) bool {
	r := c.remedyFor(denials)
	opens := r.describe("reading", "writing to", "connecting to")
	p := petition{command: line}
	if r.unprotect {
		opens, p.choices = append(opens, "changing git's or Bulkhead's settings or hooks"), []event.Choice{event.Once}
	} else if len(opens) > 0 {
		p.choices = []event.Choice{event.Once, event.ForProject}
	}
	if !c.Config.Policy.NoOutside && !c.Config.Offline {
		p.choices = append(p.choices, event.Outside)
	}
	if p.what = strings.Join(opens, " and ") + " in a second run"; len(opens) == 0 {
		p.what = "a second run outside the sandbox (which blocked " + some(blocked(denials)) + ")"
	}
	choice := c.offer(ctx, denials, r, p)
	if choice == event.No {
		return false
	}
	policy.Outside, policy.Unprotect = choice == event.Outside, policy.Unprotect || r.unprotect
	policy.Read, policy.Write, policy.Hosts = union(policy.Read, r.Read), union(policy.Write, r.Write), union(policy.Hosts, r.Hosts)
	return true
}

// offerToJob can only save a grant for the job's next start: a sandbox cannot be
// widened while it runs.
func (c *call) offerToJob(ctx context.Context, line string, denials []sandbox.Denial, ask bool) {
	r, p := c.remedyFor(denials), petition{command: line}
	if opens := r.describe("reading", "writing to", "connecting to"); ask && len(opens) > 0 {
		p.what, p.choices = strings.Join(opens, " and "), []event.Choice{event.ForProject}
	}
	if c.offer(ctx, denials, r, p) != event.No {
		c.note("[The user has now allowed %s; start the job again.]", p.what)
	}
}

// nameDenials reports what was blocked, with no question.
func (c *call) nameDenials(denials []sandbox.Denial) {
	c.offer(context.Background(), denials, c.remedyFor(denials), petition{})
}

// offer audits the denials and puts p to the person, if it has any choices. Unless
// they agree, it tells the model what was blocked and what can be done.
func (c *call) offer(ctx context.Context, denials []sandbox.Denial, r remedy, p petition) event.Choice {
	choice := event.No
	if len(denials) == 0 {
		return choice
	}
	p.widens, p.fix = true, "an interactive session"
	if flags := r.describe("--allow-read", "--allow-write", "the setting allow_hosts for"); len(flags) > 0 && !r.unprotect {
		p.fix = some(flags)
	}
	err := c.audited(action{effect: "leave sandbox", target: some(blocked(denials))}, func(a *action) (err error) {
		switch {
		case r.forbidden != "":
			return a.deny("%s", r.forbidden)
		case len(p.choices) == 0:
			return a.deny("it is outside the sandbox")
		}
		if choice, err = c.approve(ctx, a, p); choice == event.ForProject {
			if err := c.saveGrant(r.grant); err != nil {
				c.tell("The grant could not be saved: %v", err)
			}
		}
		return err
	})
	if err != nil {
		doubt := ""
		if !slices.ContainsFunc(denials, isCertain) {
			doubt = ", going by the output"
		}
		c.tell("[The sandbox blocked %s%s: %s.]", some(blocked(denials)), doubt, strings.TrimPrefix(err.Error(), "denied: "))
		if slices.ContainsFunc(denials, inSharedTemp) {
			c.note("[Put temporary files in $TMPDIR, which commands can write to, instead.]")
		}
	}
	return choice
}

func inSharedTemp(d sandbox.Denial) bool {
	return d.Kind == sandbox.DeniedWrite && (plan.SharedTemp(d.Target) || plan.SharedTemp(filepath.Dir(d.Target)))
}

func isCertain(d sandbox.Denial) bool { return !d.Inferred }

func blocked(denials []sandbox.Denial) []string {
	verbs := map[sandbox.DenialKind]string{
		sandbox.DeniedRead: "reading", sandbox.DeniedWrite: "writing", sandbox.DeniedConnect: "connecting to",
		sandbox.DeniedSocket: "using the socket", sandbox.DeniedSignal: "signalling process", sandbox.DeniedProtected: "changing",
	}
	phrases := make([]string, len(denials))
	for i, d := range denials {
		if phrases[i] = verbs[d.Kind] + " " + d.Target; d.Detail != "" {
			phrases[i] += " (" + d.Detail + ")"
		}
	}
	return phrases
}
