// Package workers keeps the tree of agents that one conversation has started.
//
// A worker runs only while its parent's turn does: a parent that wants to finish
// first hears from its workers, and one that is stopped stops them. That is what
// lets one undo take back a turn together with its workers' changes.
package workers

import (
	"cmp"
	"slices"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
)

// State says where a worker stands.
type State string

// The states. Merged and Conflict speak of the branch; of the rest, only Done means
// that the worker finished its task.
const (
	Running     State = "running"
	NeedsTrust  State = "needs_trust"
	NeedsCommit State = "needs_commit"
	Done        State = "done"
	Merged      State = "merged"
	Conflict    State = "conflict"
	Failed      State = "failed"
	OutOfSteps  State = "out_of_steps"
	Stuck       State = "stuck"
	Stopped     State = "stopped"
)

// Active reports whether the worker's turn is still open.
func (s State) Active() bool { return s == Running || s == NeedsTrust }

func stateAfter(reason event.Reason) State {
	states := map[event.Reason]State{event.Done: Done, event.Limit: OutOfSteps, event.Stuck: Stuck, event.Interrupted: Stopped}
	return cmp.Or(states[reason], Failed)
}

// Record is all that is known of a worker. It is saved with these JSON names.
type Record struct {
	Name string `json:"name"`
	// Parent is empty for a worker of the agent that the person talks to.
	Parent  string `json:"parent,omitempty"`
	Depth   int    `json:"depth"`
	Purpose string `json:"purpose,omitempty"`
	// Task is held until the worker has a conversation of its own.
	Task  string `json:"task,omitempty"`
	State State  `json:"state"`

	// Mode, Profile and Effort are empty where they are inherited.
	Mode     config.Mode `json:"mode,omitempty"`
	Profile  string      `json:"profile,omitempty"`
	Effort   string      `json:"effort,omitempty"`
	ReadOnly bool        `json:"read_only,omitempty"`

	// Worktree is the folder of a worker that has its own, and Branch its branch.
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	// MergedIn is the turn of the root's conversation whose undo takes the merge back.
	MergedIn int `json:"merged_in,omitempty"`

	Model        string   `json:"model,omitempty"`
	Conversation string   `json:"conversation,omitempty"`
	Steps        int      `json:"steps"`
	Tokens       int      `json:"tokens"`
	Summary      string   `json:"summary,omitempty"`
	Files        []string `json:"files,omitempty"`
}

// MergedSummary is that of a worker whose branch has been merged.
const MergedSummary = "Its work is on your branch."

func (r *Record) unmerge() { r.State, r.Summary = Done, "Its merge was taken back." }

// below returns the descendants of a worker, each followed by its own. records are
// in the order that they were started.
func below(records []Record, name string) []Record {
	children := map[string][]Record{}
	for _, r := range records {
		children[r.Parent] = append(children[r.Parent], r)
	}
	var found []Record
	pending := slices.Clone(children[name])
	for slices.Reverse(pending); len(pending) > 0; {
		next := pending[len(pending)-1]
		found, pending = append(found, next), pending[:len(pending)-1]
		for _, child := range slices.Backward(children[next.Name]) {
			pending = append(pending, child)
		}
	}
	return found
}
