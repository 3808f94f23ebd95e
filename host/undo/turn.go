package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/tree"
)

// TurnInfo identifies a turn.
type TurnInfo struct {
	Conversation string `json:"conversation"`
	Turn         int    `json:"turn"`
	Prompt       string `json:"prompt"`
}

// CommandInfo describes a command that is about to run.
type CommandInfo struct {
	// Names are the workspace paths that the line mentions. Those that are files
	// are read again afterwards, whatever their times say.
	Names []string
}

// Turn records one turn. It is safe for concurrent use, and workers that outlive
// the turn may go on using it after End.
type Turn struct {
	store   *Store
	info    TurnInfo
	journal *journal // Nil until the first effect.
	marker  *marker  // Set while the turn is open for effects.
	audit   *audit   // The latest, if any.

	running     int
	ranCommands bool
	ended       bool
}

// Begin starts a turn. It is cheap.
func (s *Store) Begin(info TurnInfo) *Turn {
	const maxPrompt = 200
	info.Prompt = fmt.Sprintf("%.*s", maxPrompt, info.Prompt)
	s.mu.Lock()
	warmedAt := s.warmedAt
	s.mu.Unlock()
	// Check every file once a turn, while the model reads the prompt.
	if time.Since(warmedAt) > time.Second {
		if s.scanner.Distrust(); s.scanner.Watching() && !warmedAt.IsZero() {
			s.Warm()
		}
	}
	return &Turn{store: s, info: info}
}

// open readies the turn for an effect.
func (t *Turn) open(ctx context.Context) error {
	s := t.store
	if t.marker != nil {
		return t.finishEdit(ctx)
	}
	if err := s.hold(ctx); err != nil {
		return err
	}
	if err := s.withJournal(ctx, t.openJournal); err != nil {
		s.release()
		return err
	}
	go t.marker.beat()
	s.open = append(s.open, t)
	if s.jobs {
		_ = s.settle(ctx, nil, tree.Doubts{}) // It only names strays; a command checks for itself.
	}
	s.latest = t
	return nil
}

func (t *Turn) openJournal() (err error) {
	var earlier *journal
	if t.journal != nil { // It has ended, and may have been undone or dropped since.
		if earlier, err = readJournal(t.journal.base, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if earlier != nil && earlier.undone() == 0 {
		t.journal = earlier
	} else if err := t.newJournal(); err != nil {
		return err
	}
	t.marker, err = mark(t.journal.base)
	return err
}

func (t *Turn) newJournal() error {
	j, err := t.store.nextJournal()
	if err == nil {
		err = j.add(record{Turn: &t.info})
	}
	if err == nil {
		t.journal = j
	}
	return err
}

// closeIfIdle lets go of a turn that has ended and runs nothing.
func (t *Turn) closeIfIdle() {
	if s := t.store; t.ended && t.running == 0 && t.marker != nil {
		t.marker.release(t.journal)
		t.marker = nil
		s.open = slices.DeleteFunc(s.open, func(o *Turn) bool { return o == t })
		s.release()
	}
}

// Command is called before a command starts, which it must not if that fails.
// Call finish once the command has ended. Commands may overlap.
func (t *Turn) Command(ctx context.Context, info CommandInfo) (finish func() (Report, error), err error) {
	s := t.store
	s.mu.Lock()
	defer s.mu.Unlock()
	defer t.closeIfIdle()
	t.dropAudit()
	if err = t.open(ctx); err == nil {
		err = s.settle(ctx, t, tree.Doubts{})
	}
	if err == nil && t.journal.watching != s.base {
		err = t.journal.add(record{Watching: &s.base})
	}
	if err != nil {
		return nil, fmt.Errorf("the command was not run, because the workspace could not be saved for undo: %w", explain(err))
	}
	t.running++
	t.ranCommands = true
	first, outer := len(t.journal.changes), gitstate.Outer(s.root.Dir())
	position := gitstate.Position(outer)
	return sync.OnceValues(func() (Report, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer t.closeIfIdle()
		t.running--
		// A cancelled command has changed files too.
		err := s.settle(context.WithoutCancel(ctx), t, tree.Doubts{Files: info.Names})
		report := summarise(t.journal.changes[first:])
		if gitstate.Position(outer) != position {
			report.Lost = append(report.Lost, outer)
			err = errors.Join(err, t.journal.add(record{Unrecorded: []string{outer}}))
		}
		return report, notRecorded(err)
	}), nil
}

// Changed lists the turn's changes so far.
func (t *Turn) Changed() []Change {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if t.journal == nil {
		return nil
	}
	return summarise(t.journal.changes).Changes
}

// Drop ends a turn without a record, if it has had no effect, and reports whether
// it did.
func (t *Turn) Drop() bool {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	t.ended = t.ended || t.journal == nil
	return t.journal == nil
}

// End finishes the turn. One that changed nothing is recorded too, because undo
// also rewinds the conversation.
func (t *Turn) End() (Report, error) {
	s, ctx := t.store, context.Background()
	s.mu.Lock()
	defer s.mu.Unlock()
	t.ended = true
	if t.journal == nil {
		return Report{}, notRecorded(s.locked(ctx, t.newJournal))
	}
	var err error
	if t.marker != nil {
		err = t.lastLook(ctx)
		t.closeIfIdle()
		_ = s.tidy(ctx) // It loses nothing when it fails, and is tried again next turn.
	}
	report := summarise(t.journal.changes)
	report.Lost = sortedSet(append(report.Lost, t.journal.unrecorded...))
	return report, notRecorded(err)
}

// lastLook records what is still outstanding, and what commands changed without
// raising a notification.
func (t *Turn) lastLook(ctx context.Context) error {
	s := t.store
	if s.jobsTurn == t {
		s.jobsTurn = nil
	}
	if err := t.finishEdit(ctx); err != nil || !t.ranCommands && !s.jobs {
		return err
	}
	unnoticed := t.finishAudit()
	if err := s.settle(ctx, t, tree.Doubts{}); err != nil {
		return err
	}
	if len(unnoticed.Folders) > 0 {
		t.journal.watching = s.base // The user's changes raised notifications, and are settled.
		if err := s.settle(ctx, t, unnoticed); err != nil {
			return err
		}
	}
	if s.base != (blob.ID{}) {
		_ = s.remember(ctx, s.base) // It only speeds up the next start.
	}
	return nil
}

func notRecorded(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the changes are not recorded for undo yet: %w", explain(err))
}
