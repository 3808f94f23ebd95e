// Package plan is what the host and a keeper say to each other.
package plan

import (
	"os"
	"slices"
	"strings"
)

// Mode is how a program is confined.
type Mode int

// The modes. Under Plugin the keeper becomes the program; otherwise it stays
// beside it.
const (
	Unconfined Mode = iota
	Command
	Plugin
)

// Plan is the host's first message. Paths are absolute, with links resolved.
type Plan struct {
	Mode      Mode
	Path, Dir string
	Argv, Env []string
	// Linger lets children live on after the program has exited.
	Linger bool

	// ABI is the Landlock version to use.
	ABI int
	// Namespaces says that the keeper has mount and IPC namespaces of its own.
	Namespaces bool

	// Read is readable but for Hide, and Write is writable but for Seal. A
	// path listed beneath an exception counts again.
	Read, Hide, Write, Seal []string
	// With Namespaces, Pin cannot be renamed, Freeze is read-only and Cover is
	// unreadable.
	Pin, Freeze, Cover []string
	// Forbid holds the patterns of the user's Write rules. Those that are not absolute
	// start from Workspace.
	Forbid    []string
	Workspace string
	// ObeyModes takes from root its right to pass over the modes of files.
	ObeyModes bool

	// Temp is a command's temporary folder, or the one for a plugin's socket.
	Temp string
	// OwnTmp, with Namespaces, is a folder to put in the place of Tmp.
	OwnTmp string
	// Ledger is the folder where keepers note their commands' other sockets.
	Ledger  string
	Network bool
	Hosts   []string
}

// HarmlessDevices are those that every program may read and write.
func HarmlessDevices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

// Writable reports whether the program may change path.
func (p *Plan) Writable(path string) bool { return granted(path, p.Write, p.Seal) }

// Readable reports whether the program may read path.
func (p *Plan) Readable(path string) bool {
	return granted(path, p.Read, p.Hide) && !BeneathAny(path, p.Cover)
}

func granted(path string, roots, exceptions []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return Beneath(path, root) && !slices.ContainsFunc(exceptions, func(except string) bool {
			return Beneath(except, root) && Beneath(path, except)
		})
	})
}

// Beneath reports whether path is root or lies inside it. Both are clean.
func Beneath(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && root != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(root[len(root)-1]))
}

// BeneathAny reports whether path is Beneath one of roots.
func BeneathAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return Beneath(path, root) })
}

// Report is a message from a keeper. The first has PID or Error, the last Gone.
type Report struct {
	PID   int
	Error string
	// NoNamespaces, with Error, asks for another try without them.
	NoNamespaces bool

	// Denied is one of the kinds below, and Target what it was aimed at.
	Denied, Target string

	Gone            bool
	Code, Abandoned int
}

// The kinds of action that a keeper sees being blocked.
const (
	Write   = "write"
	Connect = "connect"
	Socket  = "socket"
	Signal  = "signal"
)

// MostDenials bounds how many different denials are kept for one command.
const MostDenials = 32
