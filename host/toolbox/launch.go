package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/protocol"
)

// startTimeout leaves an interpreter time to start on a busy machine.
const startTimeout = 20 * time.Second

// Launcher starts plugin processes, each in its jail.
type Launcher struct {
	Processes *process.Table
	Logger    hclog.Logger
	// Granted returns the further folders that the settings open to a plugin.
	Granted func(plugin string) []string
}

// instance is a running plugin.
type instance struct {
	name   string
	client protocol.PluginClient
	jailed *jailed
	plugin *plugin.Client
	// life ends with the process.
	life context.Context
}

func (l *Launcher) launch(ctx context.Context, p *Plugin, readable, hide []string) (*instance, error) {
	// Landlock hides a file only by closing its folder to listing and to new files.
	// The bundled plugins need both, and keep to the hidden paths through the SDK.
	if p.Origin == Bundled {
		hide = nil
	}
	jail := &sandbox.Jail{Read: slices.Concat(readable, l.Granted(p.Name)), Hide: hide}
	i := &instance{name: p.Name, jailed: &jailed{ctx: ctx, table: l.Processes, plugin: p, jail: jail}}
	logger := l.Logger.Named(p.Name)
	output := logger.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Info})
	i.plugin = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		Plugins:          protocol.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		StartTimeout:     startTimeout,
		Logger:           logger,
		Stderr:           &i.jailed.stderr,
		SyncStdout:       output,
		SyncStderr:       output,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxMessage)),
			grpc.WithIdleTimeout(0),
			grpc.WithNoProxy(),
		},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, socketDir string) (runner.Runner, error) {
			i.jailed.env, jail.SocketDir = cmd.Env, socketDir
			return i.jailed, nil
		},
	})
	err := i.connect()
	// The one connection is made, and a killed host would leave the folder behind.
	os.RemoveAll(jail.SocketDir)
	if err != nil {
		err = i.explain(p, err)
		i.kill()
		return nil, errors.Join(context.Cause(ctx), err)
	}
	life, end := context.WithCancel(context.Background())
	i.life = life
	go func() {
		<-i.jailed.process.Done()
		end()
		i.plugin.Kill()
	}()
	return i, nil
}

// socketParent keeps a socket's path under the limit of about 100 bytes.
func socketParent() string {
	if len(os.TempDir()) > 55 {
		return "/tmp"
	}
	return ""
}

func (i *instance) connect() error {
	defer func() {
		if i.jailed.detach != nil {
			i.jailed.detach()
		}
	}()
	connection, err := i.plugin.Client()
	if err != nil {
		return err
	}
	service, err := connection.Dispense(protocol.Service)
	if err == nil {
		i.client = service.(protocol.PluginClient)
	}
	return err
}

// explain words go-plugin's errors, which have no types, for a user.
func (i *instance) explain(p *Plugin, err error) error {
	text := strings.ToLower(err.Error())
	switch {
	case i.jailed.process == nil:
		return fmt.Errorf("plugin %s cannot start: %w", p.Name, err)
	case strings.Contains(text, "incompatible"):
		return fmt.Errorf("plugin %s speaks another protocol version than this Bulkhead's, which is %d; build it again with a matching SDK, or remove %s",
			p.Name, protocol.Version, p.Path)
	case strings.Contains(text, "timeout while waiting"):
		return fmt.Errorf("plugin %s did not start within %s; mend or remove %s", p.Name, startTimeout, p.Path)
	}
	return fmt.Errorf("plugin %s failed to start%s; mend or remove %s", p.Name, i.lastWords(err), p.Path)
}

// lastWords says how the process ended or, if it lives, what went wrong.
func (i *instance) lastWords(err error) string {
	select {
	case <-i.jailed.process.Done():
	case <-time.After(time.Second):
		first, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Sprintf(" (%.200s)", first)
	}
	// Kill waits for the rest of standard error.
	i.plugin.Kill()
	head, _, _ := i.jailed.stderr.Ends(1200)
	words := strings.Join(strings.Fields(strings.ToValidUTF8(string(head), "")), " ")
	if words != "" {
		words = ": " + words
	}
	return fmt.Sprintf(" (exit status %d%.300s)", i.jailed.process.ExitCode(), words)
}

func (i *instance) alive() bool {
	return !i.jailed.killed.Load() && i.jailed.process.Running()
}

// kill gives no warning: a plugin has nothing of its own to save.
func (i *instance) kill() {
	_ = i.jailed.Kill(context.Background())
}
