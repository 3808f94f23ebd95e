// Package eval measures how well an agent does on small coding tasks, each with a
// grader that the agent does not see.
package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/bulkhead/sdk/text"
)

// The parts of a task's folder.
const (
	settingsFile = "task.toml"
	requestFile  = "request.md"
	startDir     = "start"
	graderDir    = "grader"
	solutionDir  = "solution"
)

const (
	format = 1
	// maxRequest is a power of two that Linux still passes as one argument.
	maxRequest  = 64 << 10
	maxTaskSize = 256 << 20
)

// Levels lists the levels from the easiest up.
func Levels() []string { return []string{"easy", "medium", "hard"} }

// Task is a request, the files that it starts from, and a grader.
type Task struct {
	Name     string `toml:"-" json:"task"`
	Language string `toml:"language" json:"language,omitempty"`
	Level    string `toml:"level" json:"level"`
	// HeldOut marks a task that prompts and tools are not tuned on.
	HeldOut bool   `toml:"held_out" json:"held_out"`
	Request string `toml:"-" json:"-"`
	// Grade is a shell line, and Needs the programs that it takes.
	Grade string   `toml:"grade" json:"-"`
	Needs []string `toml:"needs" json:"-"`

	files fs.FS
	// dir is where the task is on disk, unless it is built in.
	dir string
}

// language is how a task is graded unless it says otherwise.
type language struct{ program, grader, command string }

// languages has commands that run the grader's file alone, so that no test,
// module or setting that the agent left is loaded in its place.
func languages() map[string]language {
	return map[string]language{
		"go":         {"go", "grade/grade_test.go", "GOWORK=off go test -count=1 -vet=off -v grade/grade_test.go"},
		"javascript": {"node", "grade.cjs", "node grade.cjs"},
		"python":     {"python3", "grade.py", `python3 -ISB -c 'import os, runpy, sys; sys.path.append(os.getcwd()); runpy.run_path("grade.py", run_name="__main__")'`},
	}
}

func readTask(name string, files fs.FS) (*Task, error) {
	t := &Task{Name: name, files: files}
	if err := checkFiles(files); err != nil {
		return nil, err
	}
	if err := t.readSettings(); err != nil {
		return nil, fmt.Errorf("%s: %w", settingsFile, err)
	}
	var err error
	if t.Request, err = readText(files, requestFile); err != nil {
		return nil, fmt.Errorf("%s: %w", requestFile, err)
	} else if t.Request == "" {
		return nil, fmt.Errorf("%s is empty; write the request in it", requestFile)
	}
	return t, t.findGrader()
}

// checkFiles refuses links, since what they lead to would not be hidden.
func checkFiles(files fs.FS) error {
	var size int64
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is a link or a special file; put an ordinary file in its place", name)
		case name == startDir || name == graderDir || name == solutionDir:
			return fmt.Errorf("%s is a file; make it a folder of files", name)
		}
		if size += info.Size(); size > maxTaskSize {
			return fmt.Errorf("it holds more than %d MiB; leave out dependencies and build output", maxTaskSize>>20)
		}
		return nil
	})
}

func readText(files fs.FS, name string) (string, error) {
	content, err := fs.ReadFile(files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no such file; a task needs %s, %s and %s/", settingsFile, requestFile, graderDir)
	case err != nil:
		return "", err
	case len(content) > maxRequest:
		return "", fmt.Errorf("it is larger than %d KiB; put long material in %s/", maxRequest>>10, startDir)
	}
	decoded, _, err := text.Decode(content)
	if err != nil {
		return "", errors.New("it is not text; save it as UTF-8")
	}
	return strings.TrimRight(strings.ReplaceAll(decoded, "\r\n", "\n"), " \t\n"), nil
}

func (t *Task) readSettings() error {
	content, err := readText(t.files, settingsFile)
	if err != nil {
		return err
	}
	settings := struct {
		*Task
		Format int `toml:"format"`
	}{t, format}
	err = toml.NewDecoder(strings.NewReader(content)).DisallowUnknownFields().Decode(&settings)
	if settings.Format != format {
		return fmt.Errorf("this Bulkhead reads only format = %d; upgrade it", format)
	} else if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return fmt.Errorf("unknown key %s; the keys are language, level, held_out, grade and needs", strings.Join(unknown.Errors[0].Key(), "."))
	} else if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	} else if err != nil {
		return err
	}
	t.Language, t.Level = strings.ToLower(t.Language), strings.ToLower(cmp.Or(t.Level, "medium"))
	if !slices.Contains(Levels(), t.Level) {
		return fmt.Errorf("unknown level %q; use one of %s", t.Level, strings.Join(Levels(), ", "))
	}
	return nil
}

func (t *Task) findGrader() error {
	if t.Grade != "" {
		return nil
	}
	usual, known := languages()[t.Language]
	if !known {
		return fmt.Errorf("%s does not say how to grade; set grade to a command, or language to one of %s",
			settingsFile, strings.Join(slices.Sorted(maps.Keys(languages())), ", "))
	}
	if !t.has(graderDir + "/" + usual.grader) {
		return fmt.Errorf("there is no %s/%s; write it, or set grade in %s to a command", graderDir, usual.grader, settingsFile)
	}
	t.Grade, t.Needs = usual.command, append(t.Needs, usual.program)
	return nil
}

func (t *Task) has(name string) bool {
	_, err := fs.Stat(t.files, name)
	return err == nil
}

// missing says why the task cannot run on this machine, or nothing.
func (t *Task) missing() string {
	for _, program := range t.Needs {
		if _, err := exec.LookPath(program); err != nil {
			return program + " is not on the PATH"
		}
	}
	return ""
}
