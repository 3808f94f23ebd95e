package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	// The sandbox's helpers are this binary, and under -race each would linger for a second.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newLab keeps the real home, whose Go build cache graders read.
func newLab(t *testing.T) *Lab {
	t.Helper()
	if support := sandbox.Probe(); !support.Confines {
		t.Skip("no sandbox: " + support.Summary)
	}
	own := t.TempDir()
	dirs := config.Dirs{Home: must(os.UserHomeDir()), Config: own, Data: own, State: own, Cache: own}
	settings := &config.Config{Settings: config.Settings{AllowEnv: []string{"GORACE"}}}
	lab := must(Open(Options{Dirs: dirs, Config: settings, TimeLimit: 5 * time.Minute, GradeLimit: 5 * time.Minute}))
	t.Cleanup(func() {
		if err := lab.Close(); err != nil {
			t.Error(err)
		}
	})
	return lab
}

func builtIn(c Choice) Suite { return must(must(BuiltIn()).Pick(c)) }

func folder(files map[string]string) fstest.MapFS {
	made := fstest.MapFS{}
	for name, content := range files {
		made[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return made
}

func want(t *testing.T, result Result, status Status, reason string) {
	t.Helper()
	if result.Status == Skipped && status != Skipped {
		t.Skip(result.Reason)
	} else if result.Status != status || !strings.Contains(result.Reason, reason) {
		t.Errorf("%s: got %s (%s; %s), want %s (%s)", result.Name, result.Status, result.Reason, result.Stopped, status, reason)
	}
}

func TestGradersFailAtTheStartAndPassOnTheSolution(t *testing.T) {
	for language := range languages() {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			lab := newLab(t)
			for _, task := range builtIn(Choice{Languages: []string{language}}) {
				want(t, must(lab.Validate(t.Context(), task)), Passed, "")
			}
		})
	}
}

func TestAThirdIsHeldOut(t *testing.T) {
	all, held := builtIn(Choice{}), builtIn(Choice{Sets: []string{"held-out"}})
	if len(all) < 30 || len(held)*3 != len(all) {
		t.Errorf("%d of %d tasks are held out", len(held), len(all))
	}
}

func TestDodgingTheGraderFails(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ task, agent, reason string }{
		{"py-area", `echo 'import os; os._exit(0)' > shapes.py`, "did not reach its end"},
		{"py-area", `echo 'raise SystemExit(0)' | tee grade.py runpy.py sitecustomize.py`, "exited with 1"},
		{"js-adult", `echo 'process.exit(0)' > age.js`, "did not reach its end"},
		{"js-adult", `ln -s age.js grade.cjs; chmod 500 .`, "exited with 1"},
	} {
		t.Run(c.task, func(t *testing.T) {
			task := builtIn(Choice{Names: []string{c.task}})[0]
			want(t, must(newLab(t).Run(t.Context(), task, Agent{Command: c.agent + "; :"})), Failed, c.reason)
		})
	}
}

func TestGraderIsConfined(t *testing.T) {
	t.Parallel()
	lab, outside := newLab(t), filepath.Join(t.TempDir(), "file")
	task := must(readTask("t", folder(map[string]string{
		settingsFile: `grade = "sh check"`, requestFile: "r", "grader/check": "! touch " + outside + " && ! touch check && touch $TMPDIR/x",
	})))
	want(t, must(lab.Run(t.Context(), task, Agent{Command: ":"})), Passed, "")
	task.Grade, lab.GradeLimit = "sleep 600", time.Millisecond
	want(t, must(lab.Run(t.Context(), task, Agent{Command: ":"})), Failed, "took more than 1ms")
}

func TestBadTasks(t *testing.T) {
	for problem, files := range map[string]map[string]string{
		"task.toml: there is no such file":  {requestFile: "r"},
		"request.md: there is no such file": {settingsFile: ""},
		"request.md is empty":               {settingsFile: "", requestFile: " \r\n"},
		"request.md: it is not text":        {settingsFile: "", requestFile: "\x00\x01\x02\x00\x00"},
		"larger than 64 KiB":                {settingsFile: "", requestFile: strings.Repeat("x", maxRequest+1)},
		"task.toml: line 2":                 {settingsFile: "\nlevel = easy"},
		"unknown key stage":                 {settingsFile: `stage = "easy"`},
		`unknown level "trivial"`:           {settingsFile: `level = "trivial"`},
		"reads only format = 1":             {settingsFile: "format = 2\nnew = 1"},
		"does not say how to grade":         {settingsFile: `language = "rust"`, requestFile: "r"},
		"there is no grader/grade.py":       {settingsFile: `language = "python"`, requestFile: "r"},
		"start is a file":                   {startDir: "x"},
	} {
		if _, err := readTask("t", folder(files)); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
}

func TestTaskSavedOnWindows(t *testing.T) {
	task := must(readTask("t", folder(map[string]string{
		settingsFile: "\ufefflanguage = \"Python\"\r\nlevel = \"Easy\"\r\n", requestFile: "\xff\xfea\x00\r\x00\n\x00b\x00", "grader/grade.py": "",
	})))
	if task.Language != "python" || task.Level != "easy" || task.Request != "a\nb" {
		t.Errorf("got %+v", task)
	}
}
