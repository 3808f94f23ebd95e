// Package seccomp compiles and installs Linux system call filters, and receives
// the calls that they pass to a supervisor.
package seccomp
