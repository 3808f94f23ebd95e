package eval

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/terminal"
)

// Report prints each result to Out as it comes, and the totals at the end.
type Report struct {
	Out, Progress io.Writer
	JSON          bool
	// Live has progress rewrite one line, for a person who is watching.
	Live bool
	// Tasks are those that are meant to run.
	Tasks Suite

	results []Result
	step    int
}

// Begin says that the next task has started.
func (r *Report) Begin() {
	if r.Live {
		r.status("")
	} else {
		fmt.Fprintln(r.Progress, r.position())
	}
}

// Watch is an event.Sink that shows what the agent is doing.
func (r *Report) Watch(e event.Event) {
	switch {
	case !r.Live || e.Worker != "":
	case e.Type == event.Requested:
		r.step = e.Step
		r.status(fmt.Sprintf("step %d", r.step))
	case e.Type == event.Calling:
		r.status(fmt.Sprintf("step %d: %s %s", r.step, e.Call.Tool, e.Call.Subject))
	}
}

func (r *Report) position() string {
	return fmt.Sprintf("[%d/%d] %s", len(r.results)+1, len(r.Tasks), terminal.Line(r.Tasks[len(r.results)].Name, 100))
}

func (r *Report) status(doing string) {
	r.clear()
	fmt.Fprint(r.Progress, terminal.Line(r.position()+" "+doing, 60))
}

func (r *Report) clear() {
	if r.Live {
		fmt.Fprint(r.Progress, "\r\x1b[K")
	}
}

// Add prints a result.
func (r *Report) Add(result Result) error {
	r.clear()
	if r.results = append(r.results, result); r.JSON {
		return terminal.WriteJSON(r.Out, struct {
			Type string `json:"type"`
			Result
		}{"task", result})
	}
	if len(r.results) == 1 {
		fmt.Fprintln(r.Out, r.row("TASK", "RESULT", "STEPS", "READ", "REUSED", "WRITTEN", "SECONDS", ""))
	}
	return r.print(result.Name, string(result.Status), result.Work, result.Seconds, cmp.Or(result.Stopped, result.Reason))
}

// End prints the totals of what has run, and returns the one over all tasks.
func (r *Report) End() (Total, error) {
	r.clear()
	groups := map[string]*Total{"all": {}}
	for _, result := range r.results {
		for _, name := range []string{"all", result.Level, result.Set()} {
			groups[name] = cmp.Or(groups[name], &Total{})
			groups[name].Add(result)
		}
	}
	all, notRun := *groups["all"], len(r.Tasks)-len(r.results)
	if r.JSON {
		delete(groups, "all")
		return all, terminal.WriteJSON(r.Out, struct {
			Type string `json:"type"`
			Total
			NotRun int               `json:"not_run"`
			Groups map[string]*Total `json:"groups"`
		}{"total", all, notRun, groups})
	}
	if len(r.results) == 0 {
		return all, nil
	}
	_, err := fmt.Fprintln(r.Out)
	for _, name := range append(Levels(), "tuning", "held-out", "all") {
		if t := groups[name]; t != nil && (name == "all" || t.count() < all.count()) {
			err = cmp.Or(err, r.print(name, fmt.Sprintf("%d/%d", t.Passed, t.Passed+t.Failed), t.Work, t.Seconds, t.note()))
		}
	}
	if notRun > 0 {
		fmt.Fprintf(r.Out, "Not run: %d of %d.\n", notRun, len(r.Tasks))
	}
	return all, err
}

func (t *Total) count() int { return t.Passed + t.Failed + t.Skipped }

func (t *Total) note() string {
	var parts []string
	if t.SecondsPerPass > 0 {
		parts = append(parts, fmt.Sprintf("%.1f s a pass", t.SecondsPerPass))
	}
	if t.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped", t.Skipped))
	}
	return strings.Join(parts, ", ")
}

func (r *Report) print(name, status string, work *Work, seconds float64, note string) error {
	cells := []any{name, status, "-", "-", "-", "-", fmt.Sprintf("%.1f", seconds), terminal.Line(note, 120)}
	if work != nil {
		copy(cells[2:], []any{work.Steps, work.Usage.Input - work.Usage.Cached, work.Usage.Cached, work.Usage.Output})
	}
	_, err := fmt.Fprintln(r.Out, r.row(cells...))
	return err
}

// row has fixed widths, since it is printed before the later rows are known.
func (r *Report) row(cells ...any) string {
	width := len("held-out")
	for _, task := range r.Tasks {
		width = max(width, len(task.Name))
	}
	line := fmt.Sprintf("%-*s  %-6s %5v %7v %7v %7v %8s  %s", append([]any{width}, cells...)...)
	return terminal.Safe(strings.TrimRight(line, " "))
}
