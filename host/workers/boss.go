package workers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/sdk/protocol"
)

// Shop makes and equips the workers of one agent.
type Shop interface {
	// Hire checks a new worker's settings, and sets up its worktree if it wants one.
	// It may set a State other than Running, with a Summary, to turn it away. The
	// warning is for the parent.
	Hire(ctx context.Context, r *Record, worktree bool) (warning string, err error)
	// Agent returns the agent for a worker's next turn.
	Agent(Record) (*agent.Agent, error)
	// Merge brings a worker's branch into its parent's workspace.
	Merge(context.Context, Record) (State, string, error)
	// Unmerged lists the branches whose work the parent does not have.
	Unmerged(context.Context) []string
	StopJobs(ctx context.Context, worker string) error
	// Idle is called before the agent waits, so that it holds no slot meanwhile.
	Idle()
}

// Boss is one agent's hold on its descendants, for one turn. It implements
// gate.Workers.
type Boss struct {
	Tree *Tree
	Shop Shop
	// Mask keeps secrets out of the journal, and of branches and commits.
	Mask func(string) string
	// Name and Depth are the agent's own; empty and zero at the root.
	Name  string
	Depth int
}

// Start hires a worker and sets it going.
func (b *Boss) Start(ctx context.Context, request *protocol.StartWorker, readOnly bool) (*protocol.Worker, error) {
	if err := b.Tree.claim(ctx); err != nil {
		return nil, err
	}
	r := Record{
		Name:     b.Tree.reserve(b.Mask(cmp.Or(request.GetName(), request.GetPurpose()))),
		Parent:   b.Name,
		Depth:    b.Depth + 1,
		Purpose:  b.Mask(request.GetPurpose()),
		Task:     b.Mask(request.GetTask()),
		Mode:     config.Mode(strings.ToLower(request.GetMode())),
		Profile:  request.GetProfile(),
		Effort:   strings.ToLower(request.GetEffort()),
		ReadOnly: readOnly,
	}
	warning, err := b.Shop.Hire(ctx, &r, request.GetWorktree())
	if err != nil || r.State != "" {
		b.Tree.unreserve(r.Name)
		return b.describe(r), err
	}
	b.Tree.enter(r)
	if err := b.launch(r, ""); err != nil {
		return nil, err
	}
	if !request.GetBackground() {
		if err := b.wait(ctx, []Record{r}); err != nil {
			return nil, err
		}
	}
	started := b.report([]Record{r})[0]
	started.Summary = strings.TrimSpace(warning + " " + started.Summary)
	return started, nil
}

// launch opens a turn of a worker. A task that it never got comes before text.
func (b *Boss) launch(r Record, text string) error {
	a, err := b.Shop.Agent(r)
	if err != nil {
		b.Tree.Update(r.Name, func(r *Record) { r.State, r.Summary = Failed, err.Error() })
		return err
	}
	// The turn outlives the call that began it; Dismiss ends it.
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	b.Tree.with(r.Name, func(w *worker) { w.agent, w.cancel, w.done, w.unheard = a, cancel, done, true })
	b.Tree.Update(r.Name, func(r *Record) { r.State, r.Conversation = Running, a.Log.ID() })
	if len(a.Log.State().Messages) == 0 {
		text = strings.TrimSpace(r.Task + "\n\n" + text)
	}
	go func() {
		defer close(done)
		defer cancel()
		var outcome event.Outcome
		var files []string
		for text != "" {
			outcome = a.Turn(ctx, agent.Input{Text: text})
			files = append(files, outcome.Files...)
			// A message that came too late for the turn starts another.
			b.Tree.with(r.Name, func(w *worker) {
				if text = strings.Join(a.TakeSteering(), "\n"); text == "" || ctx.Err() != nil {
					text, w.agent = "", nil
				}
			})
		}
		b.Tree.Update(r.Name, func(r *Record) {
			r.State, r.Summary = stateAfter(outcome.Reason), b.Mask(strings.TrimSpace(outcome.Problem+"\n"+outcome.Text))
			r.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Files, files))))
		})
	}()
	return nil
}

// wait returns once none of the workers has a turn open.
func (b *Boss) wait(ctx context.Context, records []Record) error {
	for _, r := range records {
		var done chan struct{}
		if b.Tree.with(r.Name, func(w *worker) { done = w.done }); done == nil {
			continue
		}
		b.Shop.Idle()
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// stop ends workers, given in the order of a tree, and their jobs. All are told
// before any is waited for, or a parent would carry on without its child. They end
// deepest first, since a turn closes only after those below it. Once grace has ended,
// jobs are killed without waiting.
func (b *Boss) stop(grace context.Context, records []Record) (err error) {
	for _, r := range records {
		b.Tree.with(r.Name, func(w *worker) {
			if w.cancel != nil {
				w.cancel()
			}
		})
	}
	for _, r := range slices.Backward(records) {
		err = errors.Join(err, b.wait(context.Background(), []Record{r}), b.Shop.StopJobs(grace, r.Name))
	}
	return err
}

// Dismiss stops the descendants that are still active, as the agent's turn ends.
func (b *Boss) Dismiss() error {
	grace, cancel := context.WithTimeout(context.Background(), process.InterruptGrace)
	defer cancel()
	return b.stop(grace, slices.DeleteFunc(b.Tree.below(b.Name), func(r Record) bool { return !r.State.Active() }))
}

// Gather waits for the children that the agent has not heard from, and returns them.
func (b *Boss) Gather(ctx context.Context) []*protocol.Worker {
	unheard := b.unheard()
	if b.wait(ctx, unheard) != nil {
		return nil
	}
	return b.report(unheard)
}

func (b *Boss) unheard() []Record {
	return slices.DeleteFunc(b.Tree.below(b.Name), func(r Record) (heard bool) {
		b.Tree.with(r.Name, func(w *worker) { heard = !w.unheard })
		return heard || r.Parent != b.Name
	})
}

// report describes workers as they stand now, for the agent's model.
func (b *Boss) report(records []Record) []*protocol.Worker {
	described := make([]*protocol.Worker, len(records))
	for i, r := range records {
		b.Tree.with(r.Name, func(w *worker) {
			described[i] = b.describe(w.Record)
			w.unheard = w.unheard && (w.State.Active() || w.Parent != b.Name)
		})
	}
	return described
}

func (b *Boss) describe(r Record) *protocol.Worker {
	valid := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	described := &protocol.Worker{
		Name: r.Name, Depth: uint32(r.Depth - b.Depth), Purpose: r.Purpose, State: string(r.State), Steps: uint32(r.Steps), Branch: r.Branch,
	}
	if !r.State.Active() {
		described.Summary = valid(r.Summary)
		for _, file := range r.Files {
			described.Files = append(described.Files, valid(file))
		}
	}
	return described
}
