// Package e2e drives the installed binaries, as a user would, against a scripted
// model server.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var (
	// binDir holds bulkhead and the bundled plugins.
	binDir string
	// scratch lasts for the whole run.
	scratch string
	// moduleDir is the top of the checkout.
	moduleDir string
)

// TestMain installs the binaries. With E2E_BIN set to a folder, they stay there,
// so that the next run links only what has changed.
func TestMain(m *testing.M) {
	code, err := setUp(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func setUp(m *testing.M) (code int, err error) {
	if moduleDir, err = filepath.Abs("../.."); err != nil {
		return 0, err
	}
	if scratch, err = os.MkdirTemp("", "bulkhead-e2e"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if binDir = os.Getenv("E2E_BIN"); binDir == "" {
		binDir = filepath.Join(scratch, "bin")
	}
	if err := goInstall(binDir, "./..."); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func goInstall(dir, packages string) error {
	cmd := exec.Command("go", "install", "-ldflags=-s -w", packages)
	cmd.Dir, cmd.Env = moduleDir, append(os.Environ(), "GOBIN="+dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go install %s: %w\n%s", packages, err, out)
	}
	return nil
}

var testPlugins sync.Map

// testPlugin builds testdata/bulkhead-plugin-NAME, once, and returns its path.
func testPlugin(t testing.TB, name string) string {
	t.Helper()
	dir, file := filepath.Join(binDir, "testdata"), "bulkhead-plugin-"+name
	build, _ := testPlugins.LoadOrStore(name, sync.OnceValue(func() error { return goInstall(dir, "./host/e2e/testdata/"+file) }))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, file)
}
