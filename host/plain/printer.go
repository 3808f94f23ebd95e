// Package plain renders events as lines of text, for `run`, pipes and terminals
// that can do no more.
package plain

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/terminal"
)

const lineWidth = 200

// Printer writes the answer to Out, and everything else to Progress.
type Printer struct {
	Out, Progress io.Writer
	// Live streams all of the model's text to Out, for a person who is watching.
	Live bool
	phrase.Language

	mu sync.Mutex
	// aside is a reply that is held until it is known not to be the answer.
	aside   string
	midLine bool
}

// Print is an event.Sink.
func (p *Printer) Print(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch own := e.Worker == ""; {
	case e.Type == event.Text && own && p.Live:
		fmt.Fprint(p.Out, terminal.Safe(e.Text))
		p.midLine = !strings.HasSuffix(e.Text, "\n")
	case e.Type == event.Replied && own && !p.Live:
		p.flush()
		p.aside = strings.TrimSpace(e.Text)
	case e.Type == event.Ended && own:
		p.end(e.Outcome)
	default:
		if line := p.progress(e); line != "" {
			p.flush()
			if !own {
				line = "[" + e.Worker + "] " + line
			}
			fmt.Fprintln(p.Progress, terminal.Safe(line))
		}
	}
}

func (p *Printer) flush() {
	if p.midLine {
		fmt.Fprintln(p.Out)
	}
	if p.aside != "" {
		fmt.Fprintln(p.Progress, terminal.Safe(p.aside))
	}
	p.midLine, p.aside = false, ""
}

func (p *Printer) progress(e event.Event) string {
	switch e.Type {
	case event.Calling:
		return "→ " + terminal.Line(e.Call.Tool+" "+e.Call.Subject, lineWidth)
	case event.Called:
		if e.Call.Failed {
			return "  ✗ " + terminal.Line(e.Text, lineWidth)
		} else if e.Call.Pin != "" {
			return e.Text
		}
	case event.Changed:
		var files []string
		for _, file := range e.Files {
			files = append(files, p.Host(file.Kind)+" "+file.Path)
		}
		return "  " + p.List(files)
	case event.Retrying:
		return p.T("Trying again: %s", e.Text)
	case event.Compacted:
		return p.T("Compacted the conversation to %d of %d tokens.", e.Context.Used, e.Context.Window)
	case event.Notice, event.WorkerChanged:
		return e.Text
	default:
	}
	return ""
}

func (p *Printer) end(o *event.Outcome) {
	p.aside = ""
	p.flush()
	if o.Text != "" && !p.Live {
		fmt.Fprintln(p.Out, terminal.Safe(o.Text))
	}
	if o.Steps > 0 {
		summary := p.T("Steps: %d. Time: %.1f s. Tokens: %d in (%d cached), %d out.", o.Steps, o.Seconds, o.Usage.Input, o.Usage.Cached, o.Usage.Output)
		if len(o.Files) > 0 {
			summary += " " + p.T("Changed: %s.", p.List(o.Files))
		}
		fmt.Fprintln(p.Progress, terminal.Safe(summary))
	}
	if o.Problem != "" {
		fmt.Fprintln(p.Progress, "bulkhead:", terminal.Safe(o.Problem))
	}
}

// JSON returns a sink that writes each event as a line.
func JSON(out io.Writer) event.Sink {
	var mu sync.Mutex
	return func(e event.Event) {
		mu.Lock()
		defer mu.Unlock()
		// A reader that has gone away must not cost the turn its work.
		_ = terminal.WriteJSON(out, e)
	}
}
