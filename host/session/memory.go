package session

import (
	"context"
	"slices"

	"example.com/bulkhead/host/brief"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/memory"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/skill"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// Notes is the file of the project's notes.
func (p *Project) Notes() memory.Notes { return memory.NotesIn(p.StateDir) }

// Library finds the user's skills and slash commands, and the project's if it is trusted.
func (p *Project) Library() skill.Library {
	if p.Trust().Trusted {
		return skill.Find(p.Dirs.Home, p.Root.Dir())
	}
	return skill.Find(p.Dirs.Home)
}

// Recall searches the project's notes and conversations, leaving out the messages in window.
func (p *Project) Recall(ctx context.Context, query string, limit int, window []model.Message) (best []memory.Passage, total int, err error) {
	notes, err := p.Notes().Read()
	if err != nil {
		return nil, 0, err
	}
	return memory.Recall(ctx, p.History, notes, query, limit, window)
}

// keeper is the project as the gate's memory.
type keeper struct{ project *Project }

func (k keeper) Remember(text string) error { return k.project.Notes().Add(text) }

func (k keeper) Skill(name string) (string, error) { return k.project.Library().Instructions(name) }

func (k keeper) Recall(ctx context.Context, query string, limit int, asking *history.Log) (*protocol.Memories, error) {
	best, total, err := k.project.Recall(ctx, query, limit, asking.State().Messages)
	found := &protocol.Memories{Total: uint32(total)}
	for _, passage := range best {
		found.Memories = append(found.Memories, &protocol.Memory{Source: passage.Source, Text: passage.Text})
	}
	return found, err
}

// loadsSkills keeps the prompt from listing skills that no tool on offer can load.
func loadsSkills(tool toolbox.Tool) bool {
	return slices.ContainsFunc(tool.GetOfferedWhen(), func(c *protocol.Condition) bool { return slices.Contains(c.GetNeeds(), "skills") })
}

// standingNotes are the instructions that come from files. They are read as each
// turn begins; one that has changed is appended to the conversation.
func (st *seat) standingNotes() prompt.Notes {
	s, window := st.session, st.link.client.Info().Window
	name, rules := brief.Rules(s.Root.Dir(), s.gate.Hides)
	rules, cut := prompt.RulesNote(name, s.Secrets.Mask(rules), window)
	if cut {
		s.noticeOnce(name + " takes more than an eighth of the window, so the model gets only its start and end.")
	}
	notes, err := s.Notes().Read()
	if err != nil {
		s.noticeOnce(err.Error())
	}
	standing := prompt.Notes{"the project's rules": rules, "past conversations": s.Secrets.Mask(memory.Prompt(notes, min(window/16, 2000)))}
	if slices.ContainsFunc(st.kit.Tools, loadsSkills) {
		listing, problems := st.library().Listing(min(window/32, 2000))
		for _, problem := range problems {
			s.noticeOnce(problem.Error())
		}
		standing["skills"] = s.Secrets.Mask(listing)
	}
	return standing
}
