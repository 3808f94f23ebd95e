package session

import (
	"example.com/bulkhead/host/brief"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/prompt"
)

// memory is what the session keeps across conversations; so far nothing.
type memory struct{}

func (s *Session) openMemory() gate.Memory { return nil }

func (s *Session) hasSkills() bool { return false }

// standingNotes are the instructions that come from files. They are read as each
// turn begins; one that has changed is appended to the conversation.
func (s *Session) standingNotes(window int) prompt.Notes {
	name, rules := brief.Rules(s.Root.Dir(), s.gate.Hides)
	note, cut := prompt.RulesNote(name, s.Secrets.Mask(rules), window)
	if cut {
		s.noticeOnce(name + " takes more than an eighth of the window, so the model gets only its start and end.")
	}
	return prompt.Notes{"the project's rules": note}
}
