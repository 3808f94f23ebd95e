package gate

import (
	"context"
	"errors"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/sdk/protocol"
)

var errNoWorkers = errors.New("no workers can be started here; do the work yourself")

func (c *call) ask(ctx context.Context, request *protocol.Ask) (*protocol.Reply, error) {
	if c.Ask == nil {
		return nil, errors.New("nobody can answer here; decide yourself, and say what you assumed")
	}
	answer, err := c.question(ctx, event.Question{Text: request.GetQuestion(), Options: request.GetOptions()}, "")
	return &protocol.Reply{Payload: []byte(answer.Text)}, err
}

func (c *call) startWorker(ctx context.Context, a *action, request *protocol.StartWorker) (*protocol.Reply, error) {
	if c.Workers == nil {
		return nil, errNoWorkers
	}
	if request.GetWorktree() && !c.readOnly() && c.Approval() == config.ApprovalStrict {
		if _, err := c.approve(ctx, a, petition{what: "adding a git branch and a worktree for a worker", key: "worktree"}); err != nil {
			return nil, err
		}
	}
	worker, err := c.Workers.Start(ctx, request, c.readOnly())
	if err != nil {
		return nil, err
	}
	a.target, a.outcome = worker.GetName(), worker.GetState()
	return workersReply(worker), nil
}

func (c *call) steerWorkers(ctx context.Context, request *protocol.SteerWorkers) (*protocol.Reply, error) {
	if c.Workers == nil {
		return nil, errNoWorkers
	}
	workers, err := c.Workers.Steer(ctx, request, c.readOnly())
	return workersReply(workers...), err
}

func workersReply(workers ...*protocol.Worker) *protocol.Reply {
	return &protocol.Reply{Kind: &protocol.Reply_Workers{Workers: &protocol.Workers{Workers: workers}}}
}
