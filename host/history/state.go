package history

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"example.com/bulkhead/host/model"
)

// maxSteps is more than any summary has room for.
const maxSteps = 200

// State is a conversation as it stands, after rewinds and compactions.
type State struct {
	Prefix Prefix
	// Messages are in the model's window.
	Messages []model.Message

	// The rest outlives compaction.
	Requests []Request
	// Notes and Pins hold the latest text of each topic.
	Notes, Pins map[string]string
	// Steps are the labels of the latest calls.
	Steps []string
	// Files lists every path that changed, the latest last.
	Files   []string
	Summary string
	// Finished is the last turn that ended as done, and Changed the last that changed files.
	Finished, Changed int

	files map[string]*knowledge
	// unread is what the results since the model's last reply show.
	unread []*knowledge
	stored map[string][]byte
}

// Request is something that the person said.
type Request struct {
	Turn int
	Text string
	// Message is the whole of what carried it, with notes and attachments.
	Message model.Message
	// Answer is the model's last word in that turn, if it finished.
	Answer string
}

// knowledge is what the model knows of one content of a file.
type knowledge struct {
	hash  []byte
	whole bool
	// read is every range shown; inWindow only those since the last compaction.
	read, inWindow []span
}

type span struct{ first, last int }

func newState() State {
	return State{Notes: map[string]string{}, Pins: map[string]string{}, files: map[string]*knowledge{}, stored: map[string][]byte{}}
}

func (s *State) apply(r Record) {
	switch {
	case r.Prefix != nil:
		s.Prefix = *r.Prefix
		maps.Copy(s.Notes, r.Prefix.Notes)
	case r.Entry != nil:
		s.add(r.Turn, r.Entry)
	case r.Seen != nil:
		s.see(r.Seen)
	case r.Stored != nil:
		s.stored[r.Stored.Key] = r.Stored.Data
	case r.Compaction != nil:
		s.compact(r.Compaction)
	case r.End != nil && r.End.Reason == done:
		s.Finished = r.Turn
	}
}

func (s *State) compact(c *Compaction) {
	// A result that is cut before the model has read it gives no right to overwrite.
	if !slices.Equal(lastResults(s.Messages), lastResults(c.Messages)) {
		for _, k := range s.unread {
			k.read, k.whole = nil, false
		}
	}
	s.Messages, s.Summary = slices.Clone(c.Messages), cmp.Or(c.Summary, s.Summary)
	for _, k := range s.files {
		k.inWindow = nil
	}
}

// lastResults returns the texts of the results since the model's last reply.
func lastResults(messages []model.Message) (texts []string) {
	for _, m := range slices.Backward(messages) {
		if m.Role == model.Assistant {
			break
		}
		if m.Role == model.Result {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func (s *State) add(turn int, e *Entry) {
	s.Messages = append(s.Messages, e.Message)
	maps.Copy(s.Notes, e.Notes)
	if e.Said != "" {
		s.Requests = append(s.Requests, Request{Turn: turn, Text: e.Said, Message: e.Message})
	}
	if e.Role == model.Assistant {
		s.unread = nil
	}
	if e.Role == model.Assistant && len(e.Calls) == 0 && len(s.Requests) > 0 {
		s.Requests[len(s.Requests)-1].Answer = e.Text
	}
	if e.Pin != "" {
		s.Pins[e.Pin] = e.Text
	}
	if e.Label != "" {
		s.Steps = append(s.Steps[max(0, len(s.Steps)-maxSteps):], e.Label)
	}
	if len(e.Files) > 0 {
		s.Changed = turn
		fresh := make(map[string]bool, len(e.Files))
		for _, path := range e.Files {
			fresh[path] = true
		}
		s.Files = append(slices.DeleteFunc(s.Files, func(path string) bool { return fresh[path] }), e.Files...)
	}
}

func (s *State) see(seen *Seen) {
	k := s.files[seen.Path]
	if k == nil || !bytes.Equal(k.hash, seen.Hash) {
		k = &knowledge{hash: seen.Hash}
		s.files[seen.Path] = k
	}
	if seen.Last > 0 {
		k.read = append(k.read, span{seen.First, seen.Last})
		k.inWindow = append(k.inWindow, span{seen.First, seen.Last})
		s.unread = append(s.unread, k)
	}
	k.whole = k.whole || covers(k.read, span{1, seen.Total})
}

func covers(spans []span, want span) bool {
	next := want.first
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return a.first - b.first }) {
		if s.first <= next {
			next = max(next, s.last+1)
		}
	}
	return next > want.last
}

// Unanswered returns the calls of the last reply that have no result, as when
// the host was killed between them.
func (s *State) Unanswered() []model.Call {
	answered := 0
	for _, m := range slices.Backward(s.Messages) {
		if m.Role != model.Result {
			return m.Calls[min(answered, len(m.Calls)):]
		}
		answered++
	}
	return nil
}
