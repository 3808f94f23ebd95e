// Package brief reads what a model should know about a project before its first
// step. It looks only at the top of the workspace and runs nothing.
package brief

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/sdk/text"
)

// Limits on what is read; the prompt has room for far less.
const (
	maxFile    = 256 << 10
	maxEntries = 2000
)

// Brief describes a project.
type Brief struct {
	// Kinds are such as "Go" and "Node".
	Kinds  []string
	Branch string
	// Commands are those that the project really defines, the most useful first.
	Commands []string
	// Entries are at the top of the workspace. Folders come first and end in "/".
	Entries []string
}

// project reads files without leaving the workspace, whatever links it holds.
type project struct {
	root    *os.Root
	hides   func(name string) bool
	entries []fs.DirEntry
}

func open(workspace string, hides func(string) bool) (*project, error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, err
	}
	p := &project{root: root, hides: hides}
	if dir, err := root.Open("."); err == nil {
		p.entries, _ = dir.ReadDir(maxEntries)
		dir.Close()
	}
	p.entries = slices.DeleteFunc(p.entries, func(e fs.DirEntry) bool { return hides(e.Name()) })
	slices.SortFunc(p.entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return p, nil
}

// find returns the real name of the first of these entries, in any letter case.
func (p *project) find(patterns ...string) string {
	for _, pattern := range patterns {
		for _, e := range p.entries {
			if ok, _ := filepath.Match(strings.ToLower(pattern), strings.ToLower(e.Name())); ok {
				return e.Name()
			}
		}
	}
	return ""
}

// read returns a file's text, or nothing if it has none.
func (p *project) read(name string) string {
	if info, err := p.root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if target, err := p.root.Readlink(name); err == nil && p.hides(filepath.ToSlash(filepath.Clean(target))) {
		return ""
	}
	file, err := p.root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxFile))
	decoded, _, _ := text.Decode(content)
	return strings.ReplaceAll(decoded, "\r\n", "\n")
}

// Read describes the workspace, leaving out the paths that hides reports.
func Read(workspace string, hides func(string) bool) Brief {
	p, err := open(workspace, hides)
	if err != nil {
		return Brief{}
	}
	defer p.root.Close()
	b := Brief{Branch: p.branch(), Commands: p.makeTargets()}
	for _, kind := range kinds {
		if p.find(kind.markers...) != "" {
			b.Kinds = append(b.Kinds, kind.name)
			b.Commands = append(b.Commands, kind.commands(p)...)
		}
	}
	slices.SortStableFunc(b.Commands, func(a, b string) int { return usefulness(a) - usefulness(b) })
	var files []string
	for _, e := range p.entries {
		switch {
		case strings.HasPrefix(e.Name(), "."):
		case e.IsDir():
			b.Entries = append(b.Entries, e.Name()+"/")
		default:
			files = append(files, e.Name())
		}
	}
	b.Entries = append(b.Entries, files...)
	return b
}

// Rules returns the name and text of AGENTS.md or, failing that, CLAUDE.md.
func Rules(workspace string, hides func(string) bool) (name, rules string) {
	p, err := open(workspace, hides)
	if err != nil {
		return "", ""
	}
	defer p.root.Close()
	for _, candidate := range []string{"AGENTS.md", "CLAUDE.md"} {
		name = p.find(candidate)
		if rules = strings.TrimSpace(p.read(name)); rules != "" {
			return name, rules
		}
	}
	return "", ""
}

// branch also follows the .git file of a linked worktree. Only a branch name is
// taken from what that points to.
func (p *project) branch() string {
	head := p.read(".git/HEAD")
	if dir, ok := strings.CutPrefix(strings.TrimSpace(p.read(".git")), "gitdir: "); ok {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.root.Name(), dir)
		}
		if root, err := os.OpenRoot(dir); err == nil {
			defer root.Close()
			head = (&project{root: root, hides: p.hides}).read("HEAD")
		}
	}
	if branch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/"); ok && !strings.ContainsAny(branch, " \n") {
		return branch
	}
	return ""
}
