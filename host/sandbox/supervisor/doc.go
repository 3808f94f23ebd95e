// Package supervisor decides the Linux system calls that neither Landlock nor a
// static filter can judge: those that name an address, another process, or a
// file whose mode, owner or times are to change, and writes that a rule may deny.
//
// A command can rewrite its memory and swap its descriptors while it waits. So
// the supervisor copies the arguments, judges the copy and performs the call
// itself, with no more capabilities than the command has. The user's Write rules,
// which only narrow what Landlock allows, are the exception.
package supervisor
