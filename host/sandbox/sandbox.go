// Package sandbox starts programs under the operating system's confinement and
// owns everything that they start in turn. docs/security.md says what each
// system enforces.
package sandbox

import "os"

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
	// ReadOnly leaves only the private temporary folder and the caches writable.
	ReadOnly bool
	// Read opens paths that are hidden by default, Write makes paths writable,
	// and Hide makes more paths unreadable.
	Read, Write, Hide []string
	// Unprotect lets .git/hooks, .git/config and .bulkhead change.
	Unprotect bool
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
	DeniedWrite DenialKind = "write"
	DeniedRead  DenialKind = "read"
	// DeniedConnect names a host or host:port, in the form that Policy.Hosts takes.
	DeniedConnect DenialKind = "connect"
	DeniedSocket  DenialKind = "socket"
	// DeniedSignal names a process id.
	DeniedSignal DenialKind = "signal"
	// DeniedProtected is a change that needs Policy.Unprotect.
	DeniedProtected DenialKind = "protected"
)

// Denial is an action that the sandbox blocked or took back.
type Denial struct {
	Kind   DenialKind
	Target string
	// Kept is set when a change was taken back. It is where the changed file went.
	Kept string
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
