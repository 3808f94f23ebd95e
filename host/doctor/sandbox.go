package doctor

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox"
)

func checkSandbox(dirs config.Dirs, report func(Finding)) {
	support := sandbox.Probe()
	if !support.Confines {
		report(Finding{"sandbox", Warning, "there is none (" + support.Summary + "), so every command needs approval; use Linux with Landlock enabled (WSL 2 on Windows), or macOS"})
		return
	}
	if err := trySandbox(dirs); err != nil {
		report(Finding{"sandbox", Failed, err.Error() + "; use --approval strict until this passes"})
		return
	}
	report(Finding{"sandbox", OK, support.Summary + "; a command could write inside its workspace and not outside"})
	for _, gap := range support.Gaps {
		report(Finding{"sandbox", Warning, gap})
	}
}

// trySandbox has a command write on both sides of a workspace that is made for the purpose.
func trySandbox(dirs config.Dirs) error {
	base, err := os.MkdirTemp("", "bulkhead-doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(base)
	if base, err = filepath.EvalSymlinks(base); err != nil {
		return err
	}
	workspace := filepath.Join(base, "workspace")
	if err := os.Mkdir(workspace, 0o700); err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	runner := sandbox.NewRunner(dirs, nil, sandbox.Limits{})
	defer runner.Close()
	tree, err := runner.Start(sandbox.Command{
		Argv: []string{"/bin/sh", "-c", "echo > inside; echo > ../outside"}, Dir: workspace, Policy: &sandbox.Policy{Workspace: workspace},
		Stdin: null, Stdout: null, Stderr: null,
	})
	if err != nil {
		return err
	}
	tree.Wait()
	if _, err := os.Stat(filepath.Join(base, "outside")); err == nil {
		return errors.New("a command wrote outside its workspace")
	}
	if _, err := os.Stat(filepath.Join(workspace, "inside")); err != nil {
		return errors.New("a command could not write inside its workspace")
	}
	return nil
}
