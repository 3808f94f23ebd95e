package tui

import (
	"slices"
	"strings"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/style"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/workers"
)

const treeRows = 8

// crew is the workers that have been heard from in this turn.
type crew struct {
	// doing holds each one's latest call.
	doing map[string]string
	// records follow the session's when stale is set, once for each batch of events.
	records []workers.Record
	stale   bool
}

func (m *model) renderWorker(e event.Event) {
	c := &m.turn.crew
	if c.doing == nil {
		c.doing = map[string]string{}
	}
	switch e.Type {
	case event.WorkerChanged:
		c.doing[e.Worker], c.stale = "", true
		if state := workers.State(e.Text); !state.Active() {
			m.out.block(calls, style.Cut(workerMark(state)+style.Plain.Paint(" "+e.Worker)+style.Dim.Paint(" "+m.Host(e.Text)), m.width))
		}
	case event.Requested:
		c.doing[e.Worker], c.stale = "", true
	case event.Calling:
		c.doing[e.Worker], c.stale = terminal.Line(e.Call.Tool+" "+e.Call.Subject, m.width), true
	case event.Notice:
		m.out.note(style.Yellow, e.Worker+": "+e.Text)
	default:
	}
}

func (m *model) refreshCrew() {
	if c := &m.turn.crew; c.stale && m.turn.running {
		// Where the journal cannot be read, the turn itself says so.
		all, _ := m.chat.Workers()
		c.stale, c.records = false, slices.DeleteFunc(all, func(r workers.Record) bool {
			_, heard := c.doing[r.Name]
			return !heard || !r.State.Active()
		})
	}
}

func workerMark(state workers.State) string {
	switch state {
	case workers.Running:
		return style.Cyan.Paint("◇")
	case workers.Done, workers.Merged:
		return style.Green.Paint("◆")
	default:
		return style.Yellow.Paint("◆")
	}
}

// tree lists the workers that are still at it.
func (m *model) tree() []string {
	c := &m.turn.crew
	var rows []string
	for _, r := range c.records[:min(len(c.records), treeRows)] {
		facts := []string{m.N(r.Steps, "1 step", "%d steps"), c.doing[r.Name]}
		if r.State != workers.Running || len(m.questions) > 0 && m.questions[0].Worker == r.Name {
			facts[1] = m.T("waits for you")
		}
		about := strings.TrimSuffix(strings.Join(facts, " · "), " · ")
		rows = append(rows, style.Dim.Paint(chat.Branch(r))+workerMark(r.State)+" "+style.Plain.Paint(r.Name)+" "+style.Dim.Paint(about))
	}
	if hidden := len(c.records) - len(rows); hidden > 0 {
		rows = append(rows, style.Dim.Paint(m.T("… %d more; /workers opens one", hidden)))
	}
	return rows
}

// jobs lists the background jobs that are running.
func (m *model) jobs() []string {
	if m.chat == nil {
		return nil
	}
	var rows []string
	for _, job := range m.chat.Jobs() {
		if job.Running {
			rows = append(rows, style.Blue.Paint("◌ "+m.T("job %d", job.Number))+style.Dim.Paint(" · "+m.since(job.Started)+" · "+terminal.Line(job.Command, m.width)))
		}
	}
	return rows
}
