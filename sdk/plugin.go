// Package sdk is all that a Bulkhead plugin needs.
//
// A plugin is a program named bulkhead-plugin-NAME whose main calls [Serve]. A
// tool is a function whose last parameter is a struct of arguments; see
// [NewTool].
//
// A plugin runs in a jail. With the [Read] permission it can read the
// workspace directly. To do anything else it asks the [Host], which checks,
// records and can undo what it does.
package sdk

import "context"

// Plugin declares what a plugin offers and needs.
type Plugin struct {
	// Name is lower-case letters, digits and hyphens.
	Name        string
	Version     string
	Description string
	Permissions []Permission
	Tools       []Tool

	// Secrets names the values that the plugin would like in [Call.Secrets].
	// It gets only those that the user's settings grant to it.
	Secrets []string

	// Watch, if set, is told of writes.
	Watch *Watch

	// Discover, if set, returns further tools that depend on the plugin's
	// settings. The host calls it only when there are settings, and caches the
	// answer until they change. Tools returned beside an error are offered, the
	// error is shown, and the next call has them in [Call.Listed].
	Discover func(context.Context, *Call) ([]Spec, error)

	// Dispatch runs the tools that Discover returned. It may be called in a
	// process that never ran Discover.
	Dispatch func(ctx context.Context, call *Call, tool string, arguments []byte) (Result, error)
}

// Permission is something that a user accepts when installing a plugin.
type Permission string

// The permissions. Each method of [Host] names the one that it needs.
const (
	Read    Permission = "read"    // read the workspace directly
	Write   Permission = "write"   // change files in the workspace
	Run     Permission = "run"     // run shell commands and jobs
	Spawn   Permission = "spawn"   // keep a helper program running
	Fetch   Permission = "fetch"   // make HTTP requests
	Ask     Permission = "ask"     // put questions to the person
	Workers Permission = "workers" // start and steer other agents
	Store   Permission = "store"   // keep private data
	Memory  Permission = "memory"  // use notes, skills and past conversations
)

// Watch subscribes to writes, so that a problem comes back in the result of
// the very call that caused it.
type Watch struct {
	// Globs match paths relative to the workspace, such as "**/*.go".
	Globs []string

	// When, if not empty, limits the watch to where one of these holds.
	When []Condition

	// Check returns the problems that the write introduced, or "" for none.
	Check func(context.Context, *Call, Written) (string, error)
}

// Written is a file that was just written.
type Written struct {
	// Path is relative to the workspace, with forward slashes.
	Path    string
	Created bool
	// Before is nil if the file is new or was larger than 2 MiB.
	Before []byte
}

// Condition holds when all of its parts hold.
type Condition struct {
	Needs []Need
	// Program is on the user's PATH.
	Program string
	// Files are globs, one of which matches an entry at the top of the workspace.
	Files []string
}

// Need is a fact about the session.
type Need string

// The facts that a tool can depend on.
const (
	NeedPerson  Need = "person"  // someone can answer questions
	NeedNetwork Need = "network" // Bulkhead is not offline
	NeedSkills  Need = "skills"  // at least one skill exists
)
