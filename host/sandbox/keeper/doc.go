// Package keeper is the host's binary run again as a small helper. For a
// command, it applies the sandbox, stays outside it as supervisor and reaper,
// and ends the whole tree when the host says so or dies. For a plugin on Linux,
// it applies the jail to itself and becomes the plugin.
package keeper

const (
	// Name is a keeper's only argument. It leaves out "bulkhead", so that ending
	// the host by name does not take away what cleans up after it.
	Name = "sandbox-keeper"
	// ControlFD is the socket that carries the program's three streams, a plan
	// and orders in, and reports out.
	ControlFD = 3
)
