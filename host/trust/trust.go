// Package trust remembers which projects a person has let load their own
// settings, plugins, skills and commands. Trust is tied to that content and is
// kept outside the project.
package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox/protect"
	"example.com/bulkhead/sdk/paths"
)

const (
	format    = 1
	grantFile = "trust.json"
)

// Status is where a workspace stands.
type Status struct {
	// HasProject is false when there is nothing to trust.
	HasProject bool `json:"has_project"`
	Trusted    bool `json:"trusted"`
	// Changed means that it was trusted with other content.
	Changed bool `json:"changed"`
	// Files are what trust covers, relative to the workspace.
	Files []string `json:"files"`
	// Changes are the files that were added, changed or removed since the grant.
	Changes []string `json:"changes,omitempty"`
	// Problem says why the project cannot be trusted as it is.
	Problem string `json:"problem,omitempty"`

	// sums maps each file to its checksum, once they have been hashed.
	sums map[string]string
}

// Check compares a workspace, given as a resolved absolute path, with what was
// trusted. A linked git worktree shares the trust of its main one while the
// content is the same. Nothing that a project holds makes Check fail.
func Check(dirs config.Dirs, workspace string) (Status, error) {
	status, err := CheckCopy(dirs, workspace, workspace)
	if err != nil || !status.HasProject || status.Trusted {
		return status, err
	}
	if main := protect.MainWorktree(workspace); main != "" {
		if shared, err := CheckCopy(dirs, workspace, main); err != nil || shared.Trusted {
			return shared, err
		}
	}
	return status, nil
}

// CheckCopy compares a workspace with what was trusted in original, of which
// the caller knows it to be a copy.
func CheckCopy(dirs config.Dirs, workspace, original string) (Status, error) {
	status := list(workspace)
	if !status.HasProject {
		return status, nil
	}
	granted, err := load(filepath.Join(dirs.Project(original), grantFile))
	if err != nil || granted == nil {
		return status, err
	}
	status.hash(dirs, workspace)
	all := maps.Clone(granted)
	maps.Copy(all, status.sums)
	status.Changes = slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		return granted[name] == status.sums[name]
	})
	status.Trusted = status.Problem == "" && len(status.Changes) == 0
	status.Changed = !status.Trusted
	return status, nil
}

// Offer fixes the content of a project before it is shown to a person. The
// function that it returns trusts that content and no later one.
func Offer(dirs config.Dirs, workspace string) (grant func() error, err error) {
	status := list(workspace)
	if status.hash(dirs, workspace); status.Problem != "" {
		return nil, fmt.Errorf("cannot trust this project: %s", status.Problem)
	}
	return func() error { return save(filepath.Join(dirs.Project(workspace), grantFile), status.sums) }, nil
}

// Revoke takes trust back. It is no error if there was none.
func Revoke(dirs config.Dirs, workspace string) error {
	return os.RemoveAll(filepath.Join(dirs.Project(workspace), grantFile))
}

// CheckFolder refuses a workspace that would put the user's whole home within
// the reach of tools.
func CheckFolder(workspace, home string) error {
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	rel, holdsHome := paths.Within(workspace, home)
	what := "holds your home folder"
	switch {
	case workspace == filepath.Dir(workspace):
		what = "is the root of the file system"
	case rel == ".":
		what = "is your home folder"
	case !holdsHome:
		return nil
	}
	return fmt.Errorf("%s %s, so tools could change any file of yours and undo would have to copy them all; "+
		"start in a project's folder", workspace, what)
}

type record struct {
	Format int               `json:"format"`
	Files  map[string]string `json:"files"`
}

// load returns nil for a missing or damaged record, which the next save replaces.
func load(file string) (map[string]string, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var r record
	err = json.Unmarshal(text, &r)
	if r.Format > format {
		return nil, fmt.Errorf("%s is from a newer Bulkhead; upgrade, or run `bulkhead trust --revoke`", file)
	}
	if err != nil {
		return nil, nil
	}
	return r.Files, nil
}

func save(file string, files map[string]string) error {
	text, err := json.Marshal(record{format, files})
	if err != nil {
		return err
	}
	return config.WritePrivate(file, text)
}
