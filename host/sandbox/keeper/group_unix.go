//go:build unix && !linux

package keeper

import "syscall"

// Without a subreaper the tree is the program's process group. The host has
// wrapped the program in whatever confines it.

func (k *keeper) start() (int, error) { return k.spawn() }

func (k *keeper) signalAll(signal syscall.Signal) int {
	if syscall.Kill(-k.child, signal) != nil {
		return 0
	}
	return 1
}

func (k *keeper) empty() bool { return k.signalAll(0) == 0 }
