package workers

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/model"
)

// DefaultSteps bounds a turn with all of its workers, unless the user says otherwise.
const DefaultSteps = 500

const maxName = 24

// Tree is a conversation's workers during one turn of the agent at its root.
type Tree struct {
	journal Journal
	emit    event.Sink

	mu      sync.Mutex
	workers []*worker
	byName  map[string]*worker
	release func() error
	// steps counts those of every agent, up to budget. usage is the workers' alone.
	steps, budget int
	usage         model.Usage
}

// worker is guarded by its tree's lock.
type worker struct {
	Record
	// agent, cancel and done are set while it has a turn open.
	agent  *agent.Agent
	cancel context.CancelFunc
	done   chan struct{}
	// unheard is set until its parent has been told how its last turn ended.
	unheard bool
}

// Open loads the workers of earlier turns. Close it when the turn ends.
func Open(journal Journal, budget int, emit event.Sink) (*Tree, error) {
	records, err := journal.read()
	t := &Tree{journal: journal, emit: emit, budget: budget, byName: map[string]*worker{}}
	for _, r := range records {
		t.add(&worker{Record: r})
	}
	return t, err
}

func (t *Tree) add(w *worker) {
	t.workers, t.byName[w.Name] = append(t.workers, w), w
}

// Close is called once no worker is active.
func (t *Tree) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.release == nil {
		return nil
	}
	return t.release()
}

// Spend takes one step from the budget that all agents share.
func (t *Tree) Spend() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.steps >= t.budget {
		return fmt.Errorf("stopped at the limit of %d steps for the turn and all its workers; go on with --continue, or raise --max-steps", t.budget)
	}
	t.steps++
	return nil
}

// Usage is what the workers have used in this turn.
func (t *Tree) Usage() model.Usage {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.usage
}

// Records returns the workers, each followed by its descendants.
func (t *Tree) Records() []Record { return t.below("") }

func (t *Tree) below(name string) []Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	records := make([]Record, len(t.workers))
	for i, w := range t.workers {
		records[i] = w.Record
	}
	return below(records, name)
}

// Update changes a worker's record and saves it.
func (t *Tree) Update(name string, change func(*Record)) Record {
	t.mu.Lock()
	w := t.byName[name]
	before := w.State
	change(&w.Record)
	after, err := w.Record, t.journal.append(w.Record)
	t.mu.Unlock()
	if err != nil {
		t.emit(event.Event{Type: event.Notice, Worker: name, Text: "The worker's state could not be saved: " + err.Error()})
	}
	if after.State != before {
		t.emit(event.Event{Type: event.WorkerChanged, Worker: name, Text: string(after.State)})
	}
	return after
}

// Observe counts a worker's steps and tokens from its events.
func (t *Tree) Observe(e event.Event) {
	if e.Type != event.Replied {
		return
	}
	t.Update(e.Worker, func(r *Record) {
		r.Steps++
		r.Tokens += e.Usage.Input - e.Usage.Cached + e.Usage.Output
		r.Task, t.usage = "", t.usage.Add(*e.Usage)
	})
}

// claim marks the journal as alive, before the first change to it.
func (t *Tree) claim(ctx context.Context) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.release != nil {
		return nil
	}
	t.release, err = t.journal.claim(ctx)
	for _, w := range t.workers {
		// Its last line says running, which the claim would make true again.
		if err == nil && w.Summary == abandoned {
			err = t.journal.append(w.Record)
		}
	}
	return err
}

// slug makes a name fit for a folder and a branch.
func slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '_' }), "-")
}

// reserve takes a name that is free. The worker shows nowhere until enter.
func (t *Tree) reserve(wanted string) string {
	base := strings.TrimRight(fmt.Sprintf("%.*s", maxName, slug(wanted)), "-")
	if base == "" {
		base = "worker"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	name := base
	for n := 2; t.byName[name] != nil; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	t.byName[name] = &worker{}
	return name
}

func (t *Tree) enter(r Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(&worker{Record: r})
}

func (t *Tree) unreserve(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byName, name)
}

// with runs f on a worker under the lock.
func (t *Tree) with(name string, f func(*worker)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f(t.byName[name])
}
