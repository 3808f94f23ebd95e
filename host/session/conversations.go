package session

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/history"
)

// Conversations lists those with the person in the workspace at dir or, if that is
// empty, in every workspace. The latest comes first.
func Conversations(dir string) (all []history.Summary, err error) {
	stateDirs, err := stateDirsOf(dir)
	for _, stateDir := range stateDirs {
		summaries, listErr := historyIn(stateDir).WithPerson()
		err = cmp.Or(err, listErr)
		for _, summary := range summaries {
			if summary.Workspace = cmp.Or(dir, summary.Workspace); summary.Workspace != "" {
				all = append(all, summary)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b history.Summary) int { return b.Updated.Compare(a.Updated) })
	return all, err
}

func stateDirsOf(dir string) (stateDirs []string, err error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	if dir != "" {
		if dir, err = filepath.EvalSymlinks(dir); err == nil {
			stateDirs = []string{dirs.Project(dir)}
		}
	} else {
		parent := filepath.Dir(dirs.Project(""))
		var entries []fs.DirEntry
		entries, err = os.ReadDir(parent)
		for _, entry := range entries {
			if entry.IsDir() {
				stateDirs = append(stateDirs, filepath.Join(parent, entry.Name()))
			}
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return stateDirs, err
}
