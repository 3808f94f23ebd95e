package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/host/audit"
	"example.com/bulkhead/host/rule"
	pb "example.com/bulkhead/sdk/protocol"
)

// action is an effect on its way through the gate, as the audit log will have it.
type action struct {
	effect, target string
	// needs lists permissions, any one of which allows the effect.
	needs []string
	// passive effects change nothing. Quiet ones only follow up an effect that
	// was audited, and are recorded only when refused.
	passive, quiet bool

	decision, reason, outcome string
}

type handler func(*action) (*pb.Reply, error)

// route says what an effect is called, what it needs and who handles it.
func (c *call) route(ctx, life context.Context, effect *pb.Effect) (action, handler) {
	of := func(name, target string, needs ...string) action {
		return action{effect: name, target: target, needs: needs}
	}
	passive := func(a action) action { a.passive = true; return a }
	quiet := func(a action) action { a.quiet = true; return a }
	payload := effect.GetPayload()

	switch e := effect.GetKind().(type) {
	case *pb.Effect_Write:
		return of("write", e.Write.GetPath(), "write"), func(a *action) (*pb.Reply, error) { return nil, c.write(ctx, a, e.Write, payload) }
	case *pb.Effect_Remove:
		return of("remove", e.Remove.GetPath(), "write"), func(a *action) (*pb.Reply, error) { return nil, c.remove(ctx, a, e.Remove) }
	case *pb.Effect_Rename:
		return of("rename", e.Rename.GetFrom()+" to "+e.Rename.GetTo(), "write"), func(a *action) (*pb.Reply, error) { return nil, c.rename(ctx, a, e.Rename) }
	case *pb.Effect_Shown:
		return quiet(passive(of("show", e.Shown.GetPath(), "read"))), func(*action) (*pb.Reply, error) { return c.show(e.Shown), nil }
	case *pb.Effect_ListChanged:
		return quiet(passive(of("list changes", "", "read"))), func(*action) (*pb.Reply, error) { return c.listChanged(), nil }
	case *pb.Effect_Run:
		return of("run", e.Run.GetCommand(), "run"), func(a *action) (*pb.Reply, error) { return c.run(ctx, a, e.Run) }
	case *pb.Effect_ListJobs:
		return quiet(of("list jobs", "", "run")), func(*action) (*pb.Reply, error) { return c.listJobs(), nil }
	case *pb.Effect_ReadJob:
		return of("job", fmt.Sprint(e.ReadJob.GetNumber()), "run"), func(a *action) (*pb.Reply, error) { return c.readJob(ctx, a, e.ReadJob) }
	case *pb.Effect_Spawn:
		return of("spawn", e.Spawn.GetService()+strings.Join(e.Spawn.GetArgv(), " "), "spawn"), func(a *action) (*pb.Reply, error) { return c.spawn(ctx, life, a, e.Spawn) }
	case *pb.Effect_Send:
		return quiet(of("send", "", "spawn")), func(a *action) (*pb.Reply, error) { return nil, c.send(ctx, life, a, e.Send, payload) }
	case *pb.Effect_Receive:
		return quiet(of("receive", "", "spawn", "fetch")), func(*action) (*pb.Reply, error) { return c.receive(ctx, life, e.Receive) }
	case *pb.Effect_ClosePipe:
		return quiet(of("close", "", "spawn", "fetch")), func(*action) (*pb.Reply, error) { return nil, c.closePipe(life, e.ClosePipe) }
	case *pb.Effect_Fetch:
		return of("fetch", e.Fetch.GetService()+e.Fetch.GetUrl(), "fetch"), func(a *action) (*pb.Reply, error) { return c.fetch(ctx, life, a, e.Fetch, payload) }
	case *pb.Effect_Ask:
		return of("ask", e.Ask.GetQuestion(), "ask"), func(*action) (*pb.Reply, error) { return c.ask(ctx, e.Ask) }
	case *pb.Effect_StartWorker:
		return of("start worker", e.StartWorker.GetName(), "workers"), func(a *action) (*pb.Reply, error) { return c.startWorker(ctx, a, e.StartWorker) }
	case *pb.Effect_SteerWorkers:
		return of(e.SteerWorkers.GetAction()+" workers", e.SteerWorkers.GetName(), "workers"), func(*action) (*pb.Reply, error) { return c.steerWorkers(ctx, e.SteerWorkers) }
	case *pb.Effect_Load:
		return quiet(passive(of("load", e.Load.GetKey(), "store"))), func(*action) (*pb.Reply, error) { return c.load(e.Load) }
	case *pb.Effect_Save:
		return of("save", e.Save.GetKey(), "store"), func(*action) (*pb.Reply, error) { return nil, c.save(e.Save, payload) }
	case *pb.Effect_Remember:
		return of("remember", e.Remember.GetText(), "memory"), func(a *action) (*pb.Reply, error) { return nil, c.remember(ctx, a, e.Remember) }
	case *pb.Effect_Recall:
		return passive(of("recall", e.Recall.GetQuery(), "memory")), func(*action) (*pb.Reply, error) { return c.recall(ctx, e.Recall) }
	case *pb.Effect_LoadSkill:
		return passive(of("skill", e.LoadSkill.GetName(), "memory")), func(*action) (*pb.Reply, error) { return c.skill(e.LoadSkill) }
	}
	return action{}, nil
}

// Effect implements toolbox.Host.
func (c *call) Effect(ctx, life context.Context, effect *pb.Effect) (reply *pb.Reply, err error) {
	routed, handle := c.route(ctx, life, effect)
	if handle == nil {
		return nil, errors.New("this Bulkhead does not know the effect that the plugin asked for; it needs an upgrade")
	}
	c.mu.Lock()
	c.acted = c.acted || !routed.passive
	c.mu.Unlock()
	err = c.audited(routed, func(a *action) (err error) {
		if !slices.ContainsFunc(a.needs, c.plugin.May) {
			return a.deny("plugin %s did not declare the %s permission", c.plugin.Name, a.needs[0])
		}
		reply, err = handle(a)
		return err
	})
	return reply, err
}

// audited runs act and records how it went.
func (c *call) audited(a action, act func(*action) error) error {
	a.decision = "allowed"
	err := act(&a)
	if a.decision == "denied" {
		c.denied.Store(true)
	}
	if a.quiet && a.decision == "allowed" {
		return err
	}
	if err != nil && a.decision != "denied" {
		a.outcome = err.Error()
	}
	if unrecorded := c.record(&a); unrecorded != nil {
		c.tell("The audit log could not be written: %v", unrecorded)
	}
	return err
}

func (c *call) record(a *action) error {
	return c.Audit.Record(audit.Entry{
		Conversation: c.Conversation,
		Turn:         c.Scope.Turn,
		Worker:       c.Worker,
		Workspace:    c.Root.Dir(),
		Plugin:       c.shown.Plugin,
		Tool:         c.shown.Tool,
		Effect:       a.effect,
		Target:       c.Secrets.Mask(a.target),
		Decision:     a.decision,
		Reason:       c.Secrets.Mask(a.reason),
		Outcome:      c.Secrets.Mask(a.outcome),
	})
}

// deny records a refusal and words it for the model.
func (a *action) deny(format string, args ...any) error {
	a.decision, a.reason = "denied", fmt.Sprintf(format, args...)
	return errors.New("denied: " + a.reason)
}

func (a *action) deniedBy(decision rule.Decision) error {
	return a.deny("the rule %s forbids this; do not look for a way round it", decision.Rule)
}
