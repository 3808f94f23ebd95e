package gate

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/toolbox"
)

const (
	// maxGitOutput holds the names of a million files.
	maxGitOutput = 64 << 20
	// gitPatience bounds how long a command waits for the guard's question to git.
	gitPatience = 10 * time.Second
)

// gitSettings keep the host's own calls from running hooks, waiting for a
// passphrase, repacking behind other workers' backs, or overlooking new files.
var gitSettings = []string{
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "commit.gpgSign=false",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "status.showUntrackedFiles=normal",
}

// Git runs git for the host itself, in the sandbox, with more folders to write to.
func (g *Gate) Git(ctx context.Context, writable []string, dir string, args ...string) (string, error) {
	return g.git(ctx, sandbox.Policy{Write: writable, Unprotect: true}, dir, args)
}

// askGit lets the guard learn what git clean would remove. Git may run programs
// that the repository names, so that takes a sandbox.
func (g *Gate) askGit(ctx context.Context) func(dir string, args ...string) (string, error) {
	if !sandbox.Probe().Confines {
		return nil
	}
	return func(dir string, args ...string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, gitPatience)
		defer cancel()
		return g.git(ctx, sandbox.Policy{ReadOnly: true}, dir, args)
	}
}

// GitIgnores also knows the user's global ignore file, which a walk does not.
func (g *Gate) GitIgnores(ctx context.Context, rel string) bool {
	ask := g.askGit(ctx)
	if ask == nil {
		return false
	}
	_, err := ask(g.Root.Dir(), "check-ignore", "--quiet", "--", "./"+rel)
	return err == nil
}

func (g *Gate) git(ctx context.Context, policy sandbox.Policy, dir string, args []string) (string, error) {
	policy.Workspace = g.Root.Dir()
	argv := slices.Concat([]string{"git", "-C", dir}, gitSettings, args)
	running, err := g.Processes.Start(process.Spec{Argv: argv, Dir: g.Root.Dir(), Env: []string{"LC_ALL=C"}, Policy: &policy, Pipes: true})
	if err != nil {
		return "", err
	}
	running.Stdin.Close()
	defer running.Stdout.Close()
	defer running.Stderr.Close()
	// TERM first, so that git removes its lock files.
	defer context.AfterFunc(ctx, func() { _ = running.Stop(context.Background()) })()

	var out bytes.Buffer
	var complaints process.Output
	var draining sync.WaitGroup
	draining.Go(func() { _, _ = io.Copy(&complaints, running.Stderr) })
	_, _ = io.CopyN(&out, running.Stdout, maxGitOutput)
	excess, _ := io.Copy(io.Discard, running.Stdout)
	draining.Wait()
	if <-running.Done(); running.ExitCode() != 0 {
		return out.String(), fmt.Errorf("git: %s", strings.TrimSpace(readable(complaints.Text(1000))))
	}
	if excess > 0 {
		return "", fmt.Errorf("git's answer is longer than %d MiB", maxGitOutput>>20)
	}
	return out.String(), nil
}

// Merge lets act bring a worker's changes to rels into the workspace, as it would
// let a command: under the rules, with approval, between snapshots and audited.
func (t *Turn) Merge(ctx context.Context, worker string, rels []string, diff string, act func() error) error {
	c := &call{Turn: t, plugin: &toolbox.Plugin{}, shown: event.Call{Tool: "merge", Subject: worker}}
	return c.audited(action{effect: "merge", target: worker}, func(a *action) error {
		for _, rel := range rels {
			if _, err := c.target(a, rel, c.Root.ResolveEntry); err != nil {
				return err
			}
		}
		if err := c.approveChange(ctx, a, "merging the work of "+worker, diff, config.ApprovalConfirm, rels...); err != nil {
			return err
		}
		done, err := c.watch(ctx, nil)
		if err != nil {
			return err
		}
		defer done()
		return act()
	})
}
