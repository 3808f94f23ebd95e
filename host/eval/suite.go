package eval

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// packed has each built-in task's folder as one archive, which keeps its go.mod
// and its faulty sources away from the go command.
//
//go:embed tasks/*.txtar
var packed embed.FS

// Suite is a list of tasks, easiest first.
type Suite []*Task

// BuiltIn returns the tasks that come with Bulkhead.
func BuiltIn() (Suite, error) {
	entries, err := packed.ReadDir("tasks")
	if err != nil {
		return nil, err
	}
	var suite Suite
	for _, entry := range entries {
		task, err := unpack(entry.Name())
		if err != nil {
			return nil, fmt.Errorf("task %s: %w", entry.Name(), err)
		}
		suite = append(suite, task)
	}
	return suite.sorted(), nil
}

func unpack(name string) (*Task, error) {
	content, err := packed.ReadFile(path.Join("tasks", name))
	if err != nil {
		return nil, err
	}
	files, err := txtar.FS(txtar.Parse(content))
	if err != nil {
		return nil, err
	}
	return readTask(strings.TrimSuffix(name, ".txtar"), files)
}

// Load reads a task's folder, or a folder of them, and reports every bad one.
func Load(dir string) (Suite, error) {
	dirs, err := taskDirs(dir)
	if err != nil {
		return nil, err
	}
	var suite Suite
	var problems []error
	for _, dir := range dirs {
		task, err := readTask(filepath.Base(dir), os.DirFS(dir))
		if err == nil {
			task.dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("task %s: %w", dir, err))
			continue
		}
		suite = append(suite, task)
	}
	return suite.sorted(), errors.Join(problems...)
}

func taskDirs(dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder of tasks: %w", err)
	}
	var dirs []string
	for _, entry := range entries {
		name := entry.Name()
		if name == settingsFile || name == requestFile {
			return []string{dir}, nil
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() && !strings.HasPrefix(name, ".") {
			dirs = append(dirs, filepath.Join(dir, name))
		}
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("%s holds no task; a task is a folder with %s, %s and %s/", dir, settingsFile, requestFile, graderDir)
	}
	return dirs, nil
}

func (s Suite) sorted() Suite {
	slices.SortStableFunc(s, func(a, b *Task) int {
		return cmp.Compare(slices.Index(Levels(), a.Level), slices.Index(Levels(), b.Level))
	})
	return s
}

// Places lists where the tasks can be read on disk: their folders, and the
// history of any repository that they are in.
func (s Suite) Places() []string {
	var places []string
	for _, task := range s {
		if task.dir == "" {
			continue
		}
		places = append(places, task.dir)
		for dir := task.dir; dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
			if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
				places = append(places, filepath.Join(dir, ".git"))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(places)))
}

// Set is "held-out" or "tuning".
func (t *Task) Set() string {
	if t.HeldOut {
		return "held-out"
	}
	return "tuning"
}

// Choice picks the tasks that match something in each list that is not empty.
// Any entry may be a pattern such as py-*.
type Choice struct{ Names, Languages, Levels, Sets []string }

// Pick fails on a word that matches no task, since that is a slip.
func (s Suite) Pick(c Choice) (Suite, error) {
	picked := slices.Clone(s)
	for _, by := range []struct {
		what     string
		patterns []string
		of       func(*Task) string
	}{
		{"name", c.Names, func(t *Task) string { return t.Name }},
		{"language", c.Languages, func(t *Task) string { return t.Language }},
		{"level", c.Levels, func(t *Task) string { return t.Level }},
		{"set", c.Sets, (*Task).Set},
	} {
		for _, pattern := range by.patterns {
			if !slices.ContainsFunc(s, func(t *Task) bool { return matches(by.of(t), pattern) }) {
				return nil, fmt.Errorf("no task has the %s %q; --list shows them all", by.what, pattern)
			}
		}
		picked = slices.DeleteFunc(picked, func(t *Task) bool { return len(by.patterns) > 0 && !matches(by.of(t), by.patterns...) })
	}
	if len(picked) == 0 {
		return nil, errors.New("no task matches all of that; --list shows them all")
	}
	return picked, nil
}

func matches(word string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(word)) // A broken pattern may be a name.
		return matched || pattern == word
	})
}
