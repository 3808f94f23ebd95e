package supervisor

import "golang.org/x/sys/unix"

func (*Supervisor) legacyHandlers() map[uint32]handler { return map[uint32]handler{} }

// openCalls gives the position of each call's flags.
func openCalls() map[uint32]int { return map[uint32]int{unix.SYS_OPENAT: 2} }
