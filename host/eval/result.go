package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/model"
)

// Status is how a task came out.
type Status string

// The statuses.
const (
	Passed  Status = "pass"
	Failed  Status = "fail"
	Skipped Status = "skip"
)

// Work is what an attempt cost. It is known only of Bulkhead.
type Work struct {
	Steps int         `json:"steps"`
	Usage model.Usage `json:"usage"`
}

// Result is one task's outcome.
type Result struct {
	*Task
	Status Status `json:"status"`
	// Reason says why the task failed or was skipped.
	Reason string `json:"reason,omitempty"`
	// Stopped says why the agent did not finish. Its work may still pass.
	Stopped string `json:"stopped,omitempty"`
	*Work
	// Seconds is the agent's time, without the grader's.
	Seconds float64 `json:"seconds"`
}

// Total sums up results.
type Total struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	*Work
	Seconds float64 `json:"seconds"`
	// SecondsPerPass includes the time spent on failures.
	SecondsPerPass float64 `json:"seconds_per_pass,omitempty"`
}

// Add counts a result.
func (t *Total) Add(r Result) {
	switch r.Status {
	case Passed:
		t.Passed++
	case Failed:
		t.Failed++
	case Skipped:
		t.Skipped++
	}
	if r.Work != nil {
		if t.Work == nil {
			t.Work = &Work{}
		}
		t.Steps, t.Usage = t.Steps+r.Steps, t.Usage.Add(r.Usage)
	}
	t.Seconds = seconds(time.Duration((t.Seconds + r.Seconds) * float64(time.Second)))
	if t.Passed > 0 {
		t.SecondsPerPass = seconds(time.Duration(t.Seconds / float64(t.Passed) * float64(time.Second)))
	}
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

// MakeKeep makes the folder for Options.Keep, and returns its real path. One that
// holds anything is refused, so that runs are neither mixed nor overwritten.
func MakeKeep(dir string) (string, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; name a new folder to keep the results in", dir)
	}
	dir, err := filepath.Abs(dir)
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// keep saves the logs, and the ordinary files as they were graded.
func (l *Lab) keep(task *Task, logs map[string]string) error {
	if l.Keep == "" {
		return nil
	}
	dir, files := filepath.Join(l.Keep, task.Name), os.DirFS(l.grader.workspace)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return nil // The agent may have made it unreadable.
		}
		return config.WritePrivate(filepath.Join(dir, "files", name), content)
	})
	for name, log := range logs {
		err = errors.Join(err, config.WritePrivate(filepath.Join(dir, name), []byte(log)))
	}
	return err
}
