package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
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

// defaultStart leaves an interpreter time to start on a busy machine.
const defaultStart = 20 * time.Second

// Launcher starts plugin processes, each in its jail.
type Launcher struct {
	Processes *process.Table
	Logger    hclog.Logger
	// Granted returns the further folders that the settings open to a plugin.
	Granted func(plugin string) []string
	// StartTimeout, if set, replaces the time that a plugin has to start.
	StartTimeout time.Duration
}

func (l *Launcher) patience() time.Duration { return cmp.Or(l.StartTimeout, defaultStart) }

// Describe runs a plugin with no permissions and returns its checked declaration.
func (l *Launcher) Describe(ctx context.Context, p *Plugin) (*protocol.Declaration, error) {
	running, err := l.launch(ctx, p, nil, nil)
	if err != nil {
		return nil, err
	}
	defer running.kill()
	ctx, cancel := context.WithTimeout(ctx, l.patience())
	defer cancel()
	declaration, err := running.client.Describe(ctx, &protocol.DescribeRequest{})
	if err != nil {
		return nil, fmt.Errorf("plugin %s did not describe itself%s; mend or remove %s", p.Name, running.lastWords(err), p.Path)
	}
	if err := validate(p.Name, declaration); err != nil {
		return nil, fmt.Errorf("plugin %s cannot be used: %w; mend or remove %s", p.Name, err, p.Path)
	}
	return declaration, nil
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
	starting, cancel := context.WithTimeout(ctx, l.patience())
	defer cancel()
	i := &instance{name: p.Name, jailed: &jailed{ctx: starting, table: l.Processes, plugin: p, jail: jail}}
	logger := l.Logger.Named(p.Name)
	output := logger.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Info})
	i.plugin = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		Plugins:          protocol.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		StartTimeout:     2 * l.patience(), // The context comes first, and also covers connecting.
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
		err = i.explain(p, err, l.patience())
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
	if err != nil {
		return err
	}
	i.client = service.(protocol.PluginClient)
	// The file may have been swapped between the first look and the exec.
	return cmp.Or(i.jailed.ctx.Err(), i.jailed.plugin.unchanged())
}

// explain words go-plugin's errors, which have no types, for a user.
func (i *instance) explain(p *Plugin, err error, patience time.Duration) error {
	text := strings.ToLower(err.Error())
	first, _, _ := strings.Cut(err.Error(), "\n")
	_, printed, _ := strings.Cut(first, "Unrecognized remote plugin message: ")
	switch {
	case p.unchanged() != nil:
		return p.unchanged()
	case strings.Contains(text, "exec format error"):
		return fmt.Errorf("plugin %s is not a program for %s/%s, nor a script with a #! line; build it for this system, or remove %s",
			p.Name, runtime.GOOS, runtime.GOARCH, p.Path)
	case i.jailed.process == nil:
		return fmt.Errorf("plugin %s cannot start: %w; check that %s is executable, or remove it", p.Name, err, p.Path)
	case printed != "":
		return fmt.Errorf("plugin %s printed %.80q in place of the handshake; mend or remove %s", p.Name, printed, p.Path)
	case strings.Contains(text, "incompatible"):
		return fmt.Errorf("plugin %s speaks another protocol version than this Bulkhead's, which is %d; build it again with a matching SDK, or remove %s",
			p.Name, protocol.Version, p.Path)
	case errors.Is(i.jailed.ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("plugin %s did not start within %s; mend or remove %s", p.Name, patience, p.Path)
	}
	return fmt.Errorf("plugin %s failed to start%s; mend or remove %s", p.Name, i.lastWords(err), p.Path)
}

// lastWords says how the process ended or, if it lives, what went wrong.
func (i *instance) lastWords(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	gist := fmt.Sprintf(" (%.200s)", first)
	select {
	case <-i.jailed.process.Done():
	case <-time.After(time.Second):
		return gist
	}
	// Kill waits for the rest of standard error.
	i.plugin.Kill()
	words := ends(i.jailed.stderr.Text(4000))
	if words == "" && i.jailed.process.ExitCode() == killed {
		return gist
	} else if words != "" {
		words = ": " + words
	}
	return fmt.Sprintf(" (exit status %d%s)", i.jailed.process.ExitCode(), words)
}

// killed is the exit status after SIGKILL, which says nothing of the plugin.
const killed = 128 + 9

// ends keeps both ends of standard error: Go names the cause first, and Python last.
func ends(text string) string {
	const each = 200
	words := []rune(strings.Join(strings.Fields(text), " "))
	if len(words) <= 2*each {
		return string(words)
	}
	return string(words[:each]) + " … " + string(words[len(words)-each:])
}

func (i *instance) alive() bool {
	return !i.jailed.killed.Load() && i.jailed.process.Running()
}

// kill gives no warning: a plugin has nothing of its own to save.
func (i *instance) kill() {
	_ = i.jailed.Kill(context.Background())
}
