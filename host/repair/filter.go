package repair

import (
	"strings"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair/markup"
)

// Filter holds back what may be call markup while a reply streams. The text that
// it lets through is the text of the [Outcome], but for white space at the ends.
type Filter struct {
	repairer        *Repairer
	emit            func(model.Delta)
	text, reasoning *markup.Scanner
}

// Filter returns a filter that passes on to emit what people should see.
func (r *Repairer) Filter(emit func(model.Delta)) *Filter {
	return &Filter{repairer: r, emit: emit, text: r.scanner(), reasoning: r.scanner()}
}

// Write takes the next piece of the reply.
func (f *Filter) Write(d model.Delta) {
	switch {
	case d.Retry != "":
		*f = *f.repairer.Filter(f.emit)
		f.emit(d)
	case d.Reasoning != "":
		f.step(f.reasoning, func() { f.reasoning.Write(d.Reasoning) })
	case d.Text != "":
		f.step(f.reasoning, f.reasoning.Close)
		// A call written as text can take minutes, and people should see that it grows.
		if !f.step(f.text, func() { f.text.Write(d.Text) }) && strings.TrimSpace(d.Text) != "" {
			f.emit(model.Delta{Arguments: d.Text})
		}
	default:
		f.emit(d)
	}
}

// Flush ends the reply, and passes on what was held back and is not markup.
func (f *Filter) Flush() {
	f.step(f.reasoning, f.reasoning.Close)
	f.step(f.text, f.text.Close)
}

// step advances a scanner and emits what that set free, if anything.
func (f *Filter) step(s *markup.Scanner, advance func()) (emitted bool) {
	prose, reasoning := s.Prose.Len(), s.Reasoning.Len()
	advance()
	freed := model.Delta{Text: since(&s.Prose, prose)}
	if s == f.reasoning {
		freed = model.Delta{Reasoning: freed.Text}
	}
	for _, d := range []model.Delta{{Reasoning: since(&s.Reasoning, reasoning)}, freed} {
		if d != (model.Delta{}) {
			f.emit(d)
			emitted = true
		}
	}
	return emitted
}

func since(b *strings.Builder, offset int) string { return b.String()[offset:] }
