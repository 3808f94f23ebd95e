// Package sandbox starts programs under the operating system's confinement and
// owns everything that they start in turn. docs/security.md says what each
// system enforces.
package sandbox

import (
	"os"

	"example.com/bulkhead/host/sandbox/keeper"
	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/toolchain"
)

// Main must be the first call in main and in TestMain. It never returns in a
// process that was started as one of the sandbox's helpers.
func Main() {
	keeper.TakeOver()
	toolchain.TakeOver()
}

// Support is what this system can enforce.
type Support struct {
	// Confines is false where a Jail or a Policy restricts nothing.
	Confines bool
	// Summary names the mechanism, or the reason that there is none.
	Summary string
	// Gaps are the protections that are weaker here than they can be.
	Gaps []string
}

// Jail confines a plugin: no writes, connections, new processes or signals. Its
// executable, system libraries and a script's interpreter need no grant.
type Jail struct {
	// Read lists the files and folders that the plugin may read.
	Read []string
	// SocketDir is the one folder in which it may create a socket to listen on.
	SocketDir string
	// Hide is taken out of Read, as credential stores and Bulkhead's own state are.
	Hide []string
}

// Policy confines a command. All paths are absolute.
type Policy struct {
	Workspace string
	// ReadOnly takes the workspace and its repository out of what is writable.
	ReadOnly bool
	// Read opens paths that are hidden by default, Write makes paths writable,
	// and Hide makes more paths unreadable.
	Read, Write, Hide []string
	// Forbid holds patterns, as package rule makes them, of paths that must not change
	// although they are writable. Only Linux applies them.
	Forbid []string
	// OwnTmp lets the command write to /tmp, where the system can give it one apart from the user's.
	OwnTmp bool
	// Git, if set, is all that may be written in a git folder outside the workspace.
	Git []string
	// Unprotect lets .git/hooks, .git/config and .bulkhead change.
	Unprotect bool
	// Tracking lets git note in .git/config what a branch follows, and where a submodule
	// comes from. Any other change to that file is then put back rather than blocked.
	Tracking bool
	// Network allows every address but this machine's own and link-local ones.
	Network bool
	// Hosts are granted one by one, as host or host:port.
	Hosts []string
	// Outside runs the command unconfined. It is still owned and reaped.
	Outside bool
}

// DenialKind is the sort of action that was blocked.
type DenialKind string

// The target of a denial is a path unless noted.
const (
	DeniedWrite DenialKind = plan.Write
	DeniedRead  DenialKind = "read"
	// DeniedConnect names a host or host:port, in the form that Policy.Hosts takes.
	DeniedConnect DenialKind = plan.Connect
	DeniedSocket  DenialKind = plan.Socket
	// DeniedSignal names a process id.
	DeniedSignal DenialKind = plan.Signal
	// DeniedProtected is a change that needs Policy.Unprotect.
	DeniedProtected DenialKind = "protected"
)

// Denial is an action that the sandbox blocked or took back.
type Denial struct {
	Kind   DenialKind
	Target string
	// Detail says what became of a protected file that was changed before the
	// sandbox could stop it.
	Detail string
	// Inferred says that only the command's output tells of it.
	Inferred bool
}

// Command is a program to start. Exactly one of Policy and Jail is set.
type Command struct {
	Argv []string
	Dir  string
	// Env is added to the allow-listed environment. A Jail gets only this.
	Env    []string
	Policy *Policy
	Jail   *Jail
	// Linger lets children live on after the program itself has exited.
	Linger bool
	// Stdin, Stdout and Stderr stay the caller's to close.
	Stdin, Stdout, Stderr *os.File
}

// Exit is how a tree ended.
type Exit struct {
	// Code is the program's status, or 128 plus the signal that killed it.
	Code int
	// Abandoned counts the children that outlived the program and were stopped.
	Abandoned int
	// OverMemory says that a plugin was killed for passing its bound.
	OverMemory bool
}

// PluginMemory is how many bytes a plugin may hold on Linux.
const PluginMemory = 2 << 30

// Limits let tests stand in for weaker systems. No setting leads here.
type Limits struct {
	// ABI caps the version of Landlock.
	ABI          int
	NoNamespaces bool
	// Off confines nothing, to show that a forbidden action would otherwise work.
	Off bool
	// Memory replaces PluginMemory.
	Memory int
}
