package toolbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// jailed is go-plugin's runner for a process in the host's own table. The default
// runner would hand a plugin the host's standard input and terminal.
type jailed struct {
	// ctx cancels the start, until detach is called.
	ctx    context.Context
	detach func() bool

	table  *process.Table
	plugin *Plugin
	jail   *sandbox.Jail
	env    []string

	process *process.Process
	stderr  process.Output
	killed  atomic.Bool
}

func (j *jailed) Start(context.Context) (err error) {
	if err := j.plugin.unchanged(); err != nil {
		return err
	}
	spec := process.Spec{Argv: []string{j.plugin.Path}, Dir: j.jail.SocketDir, Env: j.env, Jail: j.jail, Pipes: true}
	if j.process, err = j.table.Start(spec); err != nil {
		return err
	}
	j.process.Stdin.Close()
	j.detach = context.AfterFunc(j.ctx, j.process.Kill)
	return nil
}

func (j *jailed) Wait(context.Context) error {
	<-j.process.Done()
	j.process.Stdout.Close()
	j.process.Stderr.Close()
	return nil
}

func (j *jailed) Kill(context.Context) error {
	if j.killed.Store(true); j.process != nil {
		j.process.Kill()
	}
	return nil
}

func (j *jailed) Stdout() io.ReadCloser         { return j.process.Stdout }
func (j *jailed) Stderr() io.ReadCloser         { return j.process.Stderr }
func (j *jailed) Name() string                  { return j.plugin.Path }
func (*jailed) Diagnose(context.Context) string { return "" }

func (j *jailed) ID() string {
	if j.process == nil {
		return ""
	}
	return strconv.Itoa(j.process.PID())
}

// PluginToHost keeps a plugin from having the host connect to someone else's socket.
func (j *jailed) PluginToHost(network, address string) (string, string, error) {
	if runtime.GOOS == "windows" && network == "tcp" && strings.HasPrefix(address, "127.0.0.1:") {
		return network, address, nil
	}
	if network == "unix" && filepath.Dir(address) == filepath.Clean(j.jail.SocketDir) {
		if info, err := os.Lstat(address); err == nil && info.Mode().Type() == fs.ModeSocket {
			return network, address, nil
		}
	}
	return "", "", fmt.Errorf("it listens on %s, not on a socket in PLUGIN_UNIX_SOCKET_DIR", address)
}

func (*jailed) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
