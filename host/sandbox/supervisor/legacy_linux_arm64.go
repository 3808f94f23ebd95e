package supervisor

import "golang.org/x/sys/unix"

func (*Supervisor) legacyHandlers() map[uint32]handler { return map[uint32]handler{} }

func (*Supervisor) legacyEntryHandlers() map[uint32]handler { return map[uint32]handler{} }

// openCalls gives each call's path, which its flags follow.
func openCalls() map[uint32]pathArg { return map[uint32]pathArg{unix.SYS_OPENAT: at(1)} }
