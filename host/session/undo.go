package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/terminal"
	"example.com/bulkhead/host/undo"
	"example.com/bulkhead/host/workers"
)

// Undone is what an undo or a redo did. It is valid beside an error too.
type Undone struct {
	undo.Result
	Redo bool `json:"redo,omitempty"`
	// Notes say which conversations could not follow the files.
	Notes []string `json:"notes,omitempty"`
}

// UndoTurns takes back turns: their files, their part of the conversation, or both.
func (p *Project) UndoTurns(ctx context.Context, scope undo.Scope) (Undone, error) {
	return p.undoTurns(ctx, scope, nil)
}

// RedoTurns takes back the workspace's last undo.
func (p *Project) RedoTurns(ctx context.Context) (Undone, error) { return p.redoTurns(ctx, "", nil) }

// DiffTurns shows what the turns in scope changed.
func (p *Project) DiffTurns(ctx context.Context, scope undo.Scope) (undo.Diff, error) {
	return p.Undo.Diff(ctx, scope)
}

// UndoTurns takes back turns of the current conversation or, while that has had
// none, of the workspace. Log shows the result. Call it between turns.
func (s *Session) UndoTurns(ctx context.Context, scope undo.Scope) (Undone, error) {
	scope.Conversation = s.savedConversation()
	return s.undoTurns(ctx, scope, s.Log())
}

// RedoTurns takes back the last UndoTurns.
func (s *Session) RedoTurns(ctx context.Context) (Undone, error) {
	return s.redoTurns(ctx, s.savedConversation(), s.Log())
}

// DiffTurns shows what UndoTurns would take back. It is safe to call at any time.
func (s *Session) DiffTurns(ctx context.Context, scope undo.Scope) (undo.Diff, error) {
	scope.Conversation = s.savedConversation()
	return s.Project.DiffTurns(ctx, scope)
}

func (s *Session) savedConversation() string {
	if id := s.Log().ID(); s.isSaved(id) {
		return id
	}
	return ""
}

func (p *Project) isSaved(conversation string) bool {
	_, err := os.Stat(p.History.Path(conversation))
	return !errors.Is(err, fs.ErrNotExist)
}

func (p *Project) undoTurns(ctx context.Context, scope undo.Scope, current *history.Log) (Undone, error) {
	// Or a running job would have restored hooks and settings put back again.
	defer p.Processes.AcceptChanges()
	result, err := p.Undo.Undo(ctx, scope)
	done := Undone{Result: result}
	return done, errors.Join(err, p.follow(&done, current), p.followMerges(done))
}

func (p *Project) redoTurns(ctx context.Context, conversation string, current *history.Log) (Undone, error) {
	defer p.Processes.AcceptChanges()
	result, err := p.Undo.Redo(ctx, conversation)
	done := Undone{Result: result, Redo: true}
	return done, errors.Join(err, p.follow(&done, current), p.followMerges(done))
}

// followMerges keeps workers' states true. Their merges move only if the repository did.
func (p *Project) followMerges(done Undone) (err error) {
	moved := slices.ContainsFunc(done.Restored, func(c undo.Change) bool { return c.Path == ".git" }) &&
		!slices.ContainsFunc(done.LeftAlone, func(l undo.Left) bool { return l.Path == ".git" })
	for _, turn := range done.Turns {
		if moved && turn.Parts&undo.Files != 0 {
			err = errors.Join(err, workers.JournalOf(p.StateDir, turn.Conversation).Follow(turn.Turn, done.Redo))
		}
	}
	return err
}

// follow rewinds or restores the conversations of the turns that were dealt with, each
// at one go, since that reads all of it. current, if it is one of them, is changed in place.
func (p *Project) follow(done *Undone, current *history.Log) (err error) {
	turns := map[string][]int{}
	for _, turn := range done.Turns {
		if turn.Parts&undo.Conversation != 0 && p.isSaved(turn.Conversation) {
			turns[turn.Conversation] = append(turns[turn.Conversation], turn.Turn)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(turns)) {
		log, followed := current, len(turns[id])
		if log == nil || log.ID() != id {
			if log, err = p.History.Open(id); err != nil {
				return err
			}
		}
		if done.Redo {
			followed, err = log.Restore(followed)
		} else {
			err = log.Rewind(turns[id]...)
		}
		if err != nil {
			return fmt.Errorf("conversation %s did not follow the files: %w", id, err)
		}
		for _, turn := range turns[id][followed:] {
			done.Notes = append(done.Notes, fmt.Sprintf("Conversation %s has gone on since, so turn %d was not put back into it.", id, turn))
		}
	}
	return nil
}

// Text words the result for a person. It is safe to print to a terminal.
func (u Undone) Text() string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(strings.ReplaceAll(terminal.Safe(fmt.Sprintf(format, args...)), "\n", "␊") + "\n")
	}
	verb := map[bool]string{false: "Undid", true: "Redid"}[u.Redo]
	parts := map[undo.Parts]string{undo.Files: " (files only)", undo.Conversation: " (conversation only)"}
	for _, turn := range u.Turns {
		line("%s “%s”%s", verb, terminal.Line(turn.Prompt, 70), parts[turn.Parts])
	}
	merged, kinds := map[string]bool{}, map[undo.Kind]string{undo.Deleted: "removed", undo.Created: "restored", undo.Modified: "restored"}
	for _, path := range u.Merged {
		merged[path] = true
	}
	for _, change := range u.Restored {
		if merged[change.Path] {
			line("  %-10s  %s, keeping your changes", "merged", change.Path)
		} else {
			line("  %-10s  %s", kinds[change.Kind], change.Path)
		}
	}
	for _, path := range u.Skipped {
		line("  %-10s  %s: dependency and build folders are not saved", "skipped", path)
	}
	for _, left := range u.LeftAlone {
		line("  %-10s  %s: %s", "left alone", left.Path, left.Reason)
		if left.Earlier != "" {
			line("  %-10s  the version to go back to is %s", "", left.Earlier)
		}
	}
	if len(u.Turns) > 0 && len(u.Restored) == 0 {
		line("No file changed.")
	}
	if len(u.Strays) > 0 {
		line("Changed by a background job or by you, and left in place: %s", strings.Join(u.Strays, ", "))
	}
	if len(u.Kept) > 0 {
		line("Changed while a command ran, so possibly by you: %s", firstPaths(u.Kept))
		line("Copies are kept in %s", u.KeptIn)
	}
	for _, note := range u.Notes {
		line("%s", note)
	}
	return text.String()
}

// firstPaths shortens a list whose paths have each had a line already.
func firstPaths(paths []string) string {
	const most = 20
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
