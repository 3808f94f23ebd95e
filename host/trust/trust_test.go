package trust

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/config"
)

type project struct {
	*testing.T
	dirs config.Dirs
	root string
}

func newProject(t *testing.T) project {
	root, err := filepath.EvalSymlinks(t.TempDir())
	p := project{t, config.Dirs{State: t.TempDir()}, root}
	p.must(err)
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(name, text string) string {
	file := filepath.Join(p.root, name)
	p.must(os.MkdirAll(filepath.Dir(file), 0o700))
	p.must(os.WriteFile(file, []byte(text), 0o600))
	return file
}

func (p project) grant() {
	p.Helper()
	p.must(grantNow(p.dirs, p.root))
	p.want(true)
}

func (p project) want(trusted bool) Status {
	p.Helper()
	status, err := Check(p.dirs, p.root)
	p.must(err)
	if status.Trusted != trusted {
		p.Fatalf("got %+v, want trusted = %v", status, trusted)
	}
	return status
}

func TestTrustFollowsContent(t *testing.T) {
	p := newProject(t)
	p.write(".claude/settings.json", "not loaded")
	if p.want(false).HasProject {
		t.Error("there is nothing to trust")
	}
	p.write(".bulkhead/config.toml", "")
	if status := p.want(false); !status.HasProject || status.Changed {
		t.Errorf("got %+v", status)
	}
	for _, name := range []string{".bulkhead/config.toml", ".mcp.json", ".agents/skills/a/SKILL.md", ".claude/commands/b.md"} {
		p.grant()
		p.write("main.go", name)
		p.want(true)
		p.write(name, "new")
		if status := p.want(false); !status.Changed || !slices.Equal(status.Changes, []string{name}) {
			t.Errorf("%s: got %+v", name, status)
		}
	}
	p.grant()
	p.must(os.Remove(filepath.Join(p.root, ".mcp.json")))
	p.want(false)
	p.grant()
	p.must(Revoke(p.dirs, p.root))
	p.want(false)
}

func TestOfferTrustsOnlyWhatWasShown(t *testing.T) {
	p := newProject(t)
	p.write(".mcp.json", "shown")
	grant, err := Offer(p.dirs, p.root)
	p.must(err)
	p.write(".mcp.json", "swapped")
	p.must(grant())
	p.want(false)
}

func TestWorktreeSharesTrust(t *testing.T) {
	main, linked := newProject(t), newProject(t)
	linked.dirs = main.dirs
	main.write(".mcp.json", "same")
	linked.write(".mcp.json", "same")
	main.grant()
	link := linked.write(".git", "gitdir: "+filepath.Join(main.root, ".git", "worktrees", "w")+"\n")
	linked.want(false)
	main.write(".git/HEAD", "ref: refs/heads/main\n")
	main.write(".git/worktrees/w/gitdir", link+"\n")
	linked.want(true)
	linked.write(".mcp.json", "other")
	linked.want(false)
}

func TestDamagedAndNewerRecords(t *testing.T) {
	p := newProject(t)
	p.write(".mcp.json", "")
	file := filepath.Join(p.dirs.Project(p.root), grantFile)
	p.must(config.WritePrivate(file, []byte("{")))
	p.want(false)
	p.must(config.WritePrivate(file, []byte(`{"format":2,"files":[]}`)))
	if _, err := Check(p.dirs, p.root); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestCheckFolder(t *testing.T) {
	home := newProject(t).root
	root := filepath.VolumeName(home) + string(filepath.Separator)
	for folder, refused := range map[string]bool{home: true, root: true, filepath.Dir(home): true, filepath.Join(home, "p"): false, home + "2": false} {
		if err := CheckFolder(folder, home); (err != nil) != refused {
			t.Errorf("%s: got %v", folder, err)
		}
	}
}

// grantNow trusts a project as it is now.
func grantNow(dirs config.Dirs, workspace string) error {
	grant, err := Offer(dirs, workspace)
	if err != nil {
		return err
	}
	return grant()
}
