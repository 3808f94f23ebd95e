package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/bulkhead/host/undo/tree"
)

// Parts are the two things that a turn consists of.
type Parts uint8

// The store takes back Files. For Conversation it only keeps account: the caller
// rewinds it.
const (
	Files Parts = 1 << iota
	Conversation
	Both = Files | Conversation
)

// Scope selects turns, from the newest.
type Scope struct {
	// Turns is how many. Zero means one.
	Turns int
	// Conversation, unless empty, leaves out the turns of all others.
	Conversation string
	// Parts is what to take back. Zero means Both.
	Parts Parts
}

// The errors for a scope that selects no turn.
var (
	ErrNothingToUndo = errors.New("there is no turn to undo in this workspace")
	ErrNothingToRedo = errors.New("there is nothing to redo: redo follows an undo, before the next turn")
)

// Covered is a turn, and the parts of it that an undo or a redo dealt with.
type Covered struct {
	TurnInfo
	Parts Parts `json:"-"`
}

// Left is a path that could not be taken back.
type Left struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Earlier is a copy of the file as it was before the turn, if there is one.
	Earlier string `json:"earlier,omitempty"`
}

// Result says what an undo or a redo did. It is valid beside an error too.
type Result struct {
	// Turns are in the order in which they were dealt with.
	Turns []Covered `json:"turns"`
	// Restored is what this undo or redo did to the workspace.
	Restored []Change `json:"restored,omitempty"`
	// Merged are restored files that kept the user's own changes.
	Merged    []string `json:"merged,omitempty"`
	LeftAlone []Left   `json:"left_alone,omitempty"`
	// Skipped are dependency and build folders, which stay as they are.
	Skipped []string `json:"skipped,omitempty"`
	// Kept are files that changed while a command ran, and so could hold a save of
	// the user's. What they held before this undo is in the folder KeptIn.
	Kept   []string `json:"kept,omitempty"`
	KeptIn string   `json:"kept_in,omitempty"`
	// Strays were changed by a background job or by the user, and stay as they are.
	Strays []string `json:"strays,omitempty"`
}

// Undo takes back the newest turns that are not undone yet.
func (s *Store) Undo(ctx context.Context, scope Scope) (Result, error) {
	at := time.Now()
	return s.restore(ctx, func() ([]*journal, error) { return s.newest(scope) }, func(j *journal) record {
		return record{Undone: &undoing{At: at, Parts: scope.parts() &^ j.undone()}}
	})
}

// Redo takes back the last undo, of one conversation or, given "", of any.
func (s *Store) Redo(ctx context.Context, conversation string) (Result, error) {
	return s.restore(ctx, func() ([]*journal, error) { return s.lastUndone(conversation) }, func(j *journal) record {
		return record{Redone: new(j.lastUndoing())}
	})
}

func (scope Scope) parts() Parts {
	if scope.Parts == 0 {
		return Both
	}
	return scope.Parts
}

func (j *journal) lastUndoing() undoing { return j.undoings[len(j.undoings)-1] }

func (s *Store) newest(scope Scope) (turns []*journal, err error) {
	err = s.eachJournal(scope.Conversation, func(j *journal) bool {
		if scope.parts()&^j.undone() != 0 {
			turns = append(turns, j)
		}
		return len(turns) < max(scope.Turns, 1)
	})
	if err == nil && len(turns) == 0 {
		err = ErrNothingToUndo
	}
	return turns, err
}

// lastUndone returns the turns of the last undo, oldest first.
func (s *Store) lastUndone(conversation string) (turns []*journal, err error) {
	var last time.Time
	err = s.eachJournal(conversation, func(j *journal) bool {
		if j.undone() == 0 {
			return false
		}
		if turns = append(turns, j); j.lastUndoing().At.After(last) {
			last = j.lastUndoing().At
		}
		return true
	})
	if errors.Is(err, errDamaged) && len(turns) > 0 {
		err = nil // It lies before the turns that were undone.
	} else if err == nil && len(turns) == 0 {
		err = ErrNothingToRedo
	}
	slices.Reverse(turns)
	return slices.DeleteFunc(turns, func(j *journal) bool { return !j.lastUndoing().At.Equal(last) }), err
}

// restore takes back the changes of the chosen turns, and ends each journal with
// the record that outcome gives.
func (s *Store) restore(ctx context.Context, choose func() ([]*journal, error), outcome func(*journal) record) (Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var result Result
	var done []change
	err := s.reading(ctx, func() error {
		if open, _ := s.numbers(markerSuffix); len(open) > 0 {
			return errBusy
		}
		turns, err := choose()
		for i := 0; err == nil && i < len(turns); i++ {
			var steps []change
			steps, err = s.restoreTurn(ctx, turns[i], outcome(turns[i]), &result)
			done = append(done, steps...)
		}
		return err
	})
	result.Restored = summarise(done).Changes
	result.Merged, result.Skipped = sortedSet(result.Merged), sortedSet(result.Skipped)
	result.Kept, result.Strays = sortedSet(result.Kept), sortedSet(result.Strays)
	return result, explain(err)
}

// reading runs act on journals that are up to date, and keeps them so.
func (s *Store) reading(ctx context.Context, act func() error) error {
	return s.holding(ctx, func() error {
		if s.jobs && len(s.open) == 0 {
			_ = s.settle(ctx, nil, tree.Doubts{}) // It only names strays.
		}
		return s.withJournal(ctx, func() error {
			if _, err := s.blobs.Refresh(); err != nil {
				return err
			}
			return act()
		})
	})
}

// restoreTurn deals with one turn, wholly or not at all, and returns what it changed.
func (s *Store) restoreTurn(ctx context.Context, j *journal, outcome record, result *Result) (done []change, err error) {
	m, err := mark(j.base)
	if err != nil {
		return nil, err
	}
	defer m.release(j)
	parts, attempt := outcome.undoing().Parts, *result
	if parts&Files != 0 {
		done, err = s.restoreFiles(ctx, j, &outcome, &attempt)
	}
	if outcome.Done = true; err == nil {
		err = s.record(j, outcome)
	}
	if err != nil && j.restoring != nil {
		if again := s.rollBack(context.WithoutCancel(ctx), j); again != nil {
			return nil, fmt.Errorf("a turn is half restored, and will be put back at the next start: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	*result = attempt
	result.Turns = append(result.Turns, Covered{j.info, parts})
	return done, nil
}

func (s *Store) restoreFiles(ctx context.Context, j *journal, outcome *record, result *Result) (done []change, err error) {
	p, first, ended := s.newPlan(ctx, result), len(result.LeftAlone), modified(j.base+journalSuffix)
	unreferenced, err := p.reverseTurn(j)
	if err == nil && outcome.Undone != nil {
		err = p.keepCopies()
		result.Strays = append(result.Strays, j.strays...)
		for _, name := range j.unrecorded {
			p.leave(name, notRecordedReason(name))
		}
	}
	if err == nil && len(p.steps) > 0 {
		err = s.record(j, record{Restoring: deltasOf(p.steps)})
	}
	if err == nil {
		done, err = p.carryOut()
	}
	if err == nil {
		p.relink(done, ended)
		err = p.offerEarlier(j, result.LeftAlone[first:])
	}
	for _, c := range slices.Concat(done, unreferenced) {
		if c.observed {
			outcome.Observed = append(outcome.Observed, c.Delta)
		} else {
			outcome.Certain = append(outcome.Certain, c.Delta)
		}
	}
	s.noteEdits(deltasOf(done))
	return done, err
}

func deltasOf(changes []change) []tree.Delta {
	deltas := make([]tree.Delta, len(changes))
	for i, c := range changes {
		deltas[i] = c.Delta
	}
	return deltas
}
