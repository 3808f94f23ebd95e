package install

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// built holds the test plugin, which takes its name from its file.
var built string

func TestMain(m *testing.M) {
	sandbox.Main()
	var err error
	if built, err = os.MkdirTemp("", "bulkhead-install"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(built)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", built+"/bulkhead-plugin-lint", "../e2e/testdata/bulkhead-plugin-unruly")
	if out, err := build.CombinedOutput(); err != nil {
		panic(string(out))
	}
	m.Run()
}

type fixture struct {
	Shelf
	t *testing.T
	// starts counts the plugin processes.
	starts *int
	source string
}

func newFixture(t *testing.T) *fixture {
	home, starts := t.TempDir(), new(int)
	dirs := config.Dirs{Home: home, Config: home + "/config", Data: home + "/data", State: home + "/state", Cache: home + "/cache"}
	processes := process.NewTable(process.Options{Dirs: dirs})
	t.Cleanup(func() { processes.Close() })
	var mu sync.Mutex
	launcher := &toolbox.Launcher{Processes: processes, Logger: hclog.NewNullLogger(), Granted: func(string) []string {
		mu.Lock()
		defer mu.Unlock()
		*starts++
		return nil
	}}
	shelf := Shelf{Dirs: dirs, Config: &config.Config{}, Catalog: toolbox.OpenCatalog(dirs.Cache, launcher), Confines: true}
	return &fixture{Shelf: shelf, t: t, starts: starts, source: built + "/bulkhead-plugin-lint"}
}

func yes(string, string) error { return nil }

func (f *fixture) install(confirm Confirm) error {
	_, err := f.Install(f.t.Context(), f.source, confirm)
	return err
}

// want checks the problem of the installed plugin or, with an origin, of the source.
func (f *fixture) want(problem string, origin toolbox.Origin) {
	f.t.Helper()
	source := toolbox.Source{Dir: built, Origin: origin}
	if origin == toolbox.User {
		source.Dir = f.UserDir()
	}
	f.wantError(f.Survey(f.t.Context(), []toolbox.Source{source})[0].Problem, problem)
}

func (f *fixture) wantError(err error, want string) {
	f.t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		f.t.Fatalf("got %v, want %q", err, want)
	}
}

func (f *fixture) wantNoStart() {
	f.t.Helper()
	if *f.starts > 0 {
		f.t.Fatal("the plugin was started")
	}
}

func TestWithoutAJailNothingStartsBeforeConsentToThat(t *testing.T) {
	f := newFixture(t)
	f.Confines = false
	f.want("cannot confine it", toolbox.Project)
	f.want("cannot confine it", toolbox.Bundled)
	f.wantError(f.install(func(text, _ string) error { return errors.New(text) }), "can do all that you can")
	f.wantNoStart()

	f.Confines = true
	f.want("", toolbox.Project)
	f.wantError(f.install(yes), "")
	f.Confines = false
	f.want("cannot confine it", toolbox.User)

	f.wantError(f.install(yes), "")
	f.want("", toolbox.User)
	f.want("", toolbox.Project)
}

func TestThePolicyAllowsPluginsByChecksum(t *testing.T) {
	f := newFixture(t)
	p, err := candidate(f.source)
	f.wantError(err, "")
	sum, err := f.Catalog.SHA256(p)
	f.wantError(err, "")

	f.Config.Policy = config.Policy{File: "policy.toml", Plugins: []string{}}
	refusal := "policy.toml does not list its checksum, " + sum
	f.wantError(f.install(yes), refusal)
	f.want(refusal, toolbox.Project)
	f.want(refusal, toolbox.Bundled)
	f.wantNoStart()

	f.Config.Policy.Plugins = []string{sum}
	f.wantError(f.install(yes), "")
	f.want("", toolbox.User)
	f.Config.Policy.Plugins = []string{strings.Repeat("0", 64)}
	f.want(refusal, toolbox.User)
}

func TestTheLedgerBoundsWhatLoads(t *testing.T) {
	f := newFixture(t)
	f.wantError(f.install(yes), "")
	if info, err := os.Stat(f.ledgerFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	raw, _ := os.ReadFile(f.ledgerFile())
	for _, c := range []struct{ old, changed, want string }{
		{`,"write"`, "", "it now also wants write"},
		{`"TEAM_TOKEN",`, "", "it now also wants TEAM_TOKEN"},
		{"{", "", "delete it and install your plugins again"},
		{`"format":1`, `"format":2`, "newer Bulkhead"},
	} {
		f.wantError(os.WriteFile(f.ledgerFile(), []byte(strings.Replace(string(raw), c.old, c.changed, 1)), 0o600), "")
		f.want(c.want, toolbox.User)
	}
	f.wantError(f.install(yes), "newer Bulkhead")
}

func TestWhatIsInstalledIsWhatWasShown(t *testing.T) {
	f := newFixture(t)
	original := f.source
	f.source = filepath.Join(t.TempDir(), filepath.Base(original))
	f.wantError(os.Symlink(original, f.source), "")
	f.wantError(f.install(func(string, string) error {
		return errors.Join(os.Remove(f.source), os.WriteFile(f.source, []byte("swapped"), 0o700))
	}), "")
	f.want("", toolbox.User)
}

func TestConcurrentChangesLoseNoConsent(t *testing.T) {
	f := newFixture(t)
	var group sync.WaitGroup
	for _, name := range strings.Split("abcd", "") {
		group.Go(func() {
			if err := f.change(t.Context(), name, []consent{{Name: name, Path: name}}, func() error { return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	f.wantError(f.change(t.Context(), "a", []consent{{Name: "new", Path: "a"}}, func() error { return errors.New("disk full") }), "disk full")
	_, kept := f.ledger().find("a", "")
	if got := f.ledger().Consents; len(got) != 4 || !kept {
		t.Errorf("got %v", got)
	}
}

// The first release wrote this ledger, for one script that was installed alone and in a bundle.
func TestAReleasedLedgerOpensWhole(t *testing.T) {
	f := newFixture(t)
	raw, err := os.ReadFile("testdata/format1.json")
	f.wantError(errors.Join(err, config.WritePrivate(f.ledgerFile(), raw)), "")
	paths := []string{"plugins/bulkhead-plugin-word-count", "bundles/writers/plugins/bulkhead-plugin-word-count"}
	for i, path := range paths {
		f.wantError(config.WritePrivate(filepath.Join(f.Dirs.Data, path), []byte("#!/usr/games/word-count\n")), "")
		p, err := toolbox.At(filepath.Join(f.Dirs.Data, path), toolbox.User)
		f.wantError(err, "")
		p.Declaration = &protocol.Declaration{Permissions: []string{"read"}}
		if !f.Accepted(p) {
			t.Errorf("%s has lost its consent", path)
		}
		if p.Declaration.Permissions[0] = "run"; f.Accepted(p) {
			t.Errorf("%s has gained a permission", path)
		}
		f.wantError(f.Discard(t.Context(), p.Path), "")
		if left := f.ledger().Consents; len(left) != len(paths)-i-1 {
			t.Errorf("removing %s left %v", path, left)
		}
	}
}
