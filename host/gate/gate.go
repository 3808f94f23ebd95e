// Package gate is the one path from a plugin's wish to its effect: permission,
// guard, approval, snapshot, act, audit. No other code writes to the workspace or
// starts a command for a plugin.
package gate

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/audit"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/rule"
	"example.com/bulkhead/host/secret"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/host/undo"
	"example.com/bulkhead/host/workspace"
	"example.com/bulkhead/sdk/protocol"
)

// Authority is what all the gates of a session share.
type Authority struct {
	// Config holds the rights, which are fixed for the session. Latest returns the
	// settings as of the last turn's start, for what concerns plugins.
	Config    *config.Config
	Latest    func() *config.Config
	Rules     rule.Set
	Secrets   *secret.Masker
	Audit     *audit.Log
	Processes *process.Table
	Memory    Memory
	// Origin is the person's workspace. What is hidden there is hidden from workers
	// in worktrees too.
	Origin string
	// StateDir is the project's folder for grants and plugins' data.
	StateDir string
	// Approval returns the level in force, which the person may change at any time.
	Approval func() config.Approval
	// Ask is nil where nobody can answer.
	Ask event.Asker

	consents  consents
	grants    grants
	pipes     pipes
	contents  contents
	finder    finder
	toldOfTmp atomic.Bool
}

// Gate guards one workspace.
type Gate struct {
	*Authority
	Root *workspace.Root
	Undo *undo.Store
	Pool *toolbox.Pool
	// GitWritable, for a worker's worktree, is all that its commands may write to in
	// the git folder that it shares with its parent.
	GitWritable []string

	// writing makes checking a file and replacing it one step.
	writing sync.Mutex
}

// Scope is whom a turn's effects belong to. Plugins have no say in it.
type Scope struct {
	// Conversation and Turn are those of the agent itself, worker or not.
	Conversation string
	Turn         int
	Worker       string
	Request      string

	Log  *history.Log
	Emit event.Sink
	// ReadOnly reports whether the work mode, or that of a parent, forbids changes.
	ReadOnly func() bool
	// Within, if set, is the turn that a worker's changes are undone with.
	Within *Turn
	// Workers is nil where none can be started.
	Workers Workers
}

// Turn is the gate as one turn of one agent sees it.
type Turn struct {
	*Gate
	Scope
	// Kit is set by whoever began the turn, before its first call.
	Kit toolbox.Kit

	snapshots
}

// Begin opens a turn. Call End when it is over.
func (g *Gate) Begin(scope Scope) *Turn {
	t := &Turn{Gate: g, Scope: scope}
	t.beginSnapshots()
	return t
}

// Workers starts and steers the descendants of one agent.
type Workers interface {
	// Start may block until the worker has finished. With readOnly, the worker is
	// read-only whatever mode it is given.
	Start(ctx context.Context, request *protocol.StartWorker, readOnly bool) (*protocol.Worker, error)
	Steer(ctx context.Context, request *protocol.SteerWorkers, readOnly bool) ([]*protocol.Worker, error)
}

// Memory is what the host keeps across conversations.
type Memory interface {
	Remember(text string) error
	// Recall leaves out what the given conversation still has in its window.
	Recall(ctx context.Context, query string, limit int, asking *history.Log) (*protocol.Memories, error)
	Skill(name string) (string, error)
}

// protected reports whether a path decides what programs run outside the sandbox.
func protected(rel string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(rel), "/"), func(part string) bool {
		return part == ".git" || part == ".bulkhead"
	})
}
