package undo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/tree"
)

// Each turn has a journal: a numbered file of records, one to a line. Whatever is
// about to change the workspace is announced there first. While a process works
// on a turn it locks a marker beside the journal, so an unlocked marker means a crash.
const (
	journalSuffix = ".jsonl"
	markerSuffix  = ".open"
)

// A record has one purpose, and only the fields for that. All paths travel as
// deltas, which keep names that are not UTF-8.
type record struct {
	Turn *TurnInfo `json:"turn,omitempty"`

	// Editing announces an edit with the states before it; Writing has the paths
	// as the edit named them.
	Editing []tree.Delta `json:"editing,omitempty"`
	Writing []tree.Delta `json:"writing,omitempty"`
	// Watching announces a command with the snapshot before it. Zero ends that.
	Watching *blob.ID `json:"watching,omitempty"`
	// Restoring announces an undo or a redo with its steps.
	Restoring []tree.Delta `json:"restoring,omitempty"`

	// Done answers Editing or Restoring.
	Done bool `json:"done,omitempty"`
	// Certain are changes known to be the agent's; Observed happened during its commands.
	Certain  []tree.Delta `json:"certain,omitempty"`
	Observed []tree.Delta `json:"observed,omitempty"`
	// Strays may be a background job's or the user's.
	Strays []tree.Delta `json:"strays,omitempty"`
	// Marks hold, as After.ID, the mark of each git folder that changed.
	Marks []tree.Delta `json:"marks,omitempty"`
	// Unrecorded names what changed without a record of how.
	Unrecorded []string `json:"unrecorded,omitempty"`

	// After Undone or Redone with Files, the record's changes replace the turn's:
	// they are what the next redo or undo takes back.
	Undone *undoing `json:"undone,omitempty"`
	Redone *undoing `json:"redone,omitempty"`
}

func (r record) undoing() *undoing { return cmp.Or(r.Undone, r.Redone) }

// undoing is one undo. All the turns that it covered share its time.
type undoing struct {
	At    time.Time `json:"at"`
	Parts Parts     `json:"parts"`
}

// change is a delta and how far it can be trusted to be the agent's.
type change struct {
	tree.Delta
	observed bool
}

// journal is a turn, as far as its records tell.
type journal struct {
	base       string // The path without a suffix.
	info       TurnInfo
	changes    []change
	strays     []string
	marks      map[string]blob.ID
	unrecorded []string
	undoings   []undoing

	editing, writing, restoring []tree.Delta
	watching                    blob.ID
}

func (j *journal) apply(r record) {
	if r.Turn != nil {
		j.info = *r.Turn
	}
	if r.Watching != nil {
		j.watching = *r.Watching
	}
	if r.Done || r.Editing != nil || r.Restoring != nil {
		j.editing, j.writing, j.restoring = r.Editing, r.Writing, r.Restoring
	}
	if r.Undone != nil {
		j.undoings = append(j.undoings, *r.Undone)
	} else if r.Redone != nil && len(j.undoings) > 0 {
		j.undoings = j.undoings[:len(j.undoings)-1]
	}
	if u := r.undoing(); u != nil && u.Parts&Files != 0 {
		j.changes = nil
	}
	for _, d := range r.Certain {
		j.changes = append(j.changes, change{d, false})
	}
	for _, d := range r.Observed {
		j.changes = append(j.changes, change{d, true})
	}
	for _, d := range r.Strays {
		j.strays = append(j.strays, displayPath(d.Path))
	}
	for _, d := range r.Marks {
		if j.marks == nil {
			j.marks = map[string]blob.ID{}
		}
		j.marks[d.Path] = d.After.ID
	}
	j.unrecorded = append(j.unrecorded, r.Unrecorded...)
}

// undone returns the parts of the turn that are taken back at present.
func (j *journal) undone() (parts Parts) {
	for _, u := range j.undoings {
		parts |= u.Parts
	}
	return parts
}

// add appends a record, whole or not at all.
func (j *journal) add(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_APPEND
	if r.Turn != nil {
		flags |= os.O_CREATE | os.O_EXCL
	}
	f, err := os.OpenFile(j.base+journalSuffix, flags, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if _, err := f.Write(append(line, '\n')); err != nil {
		return errors.Join(err, os.Truncate(f.Name(), info.Size()))
	}
	j.apply(r)
	return nil
}

var errDamaged = errors.New("is damaged; delete it to reach the turns before it")

// readJournal ignores a last line that was cut short. With mend, it removes it.
func readJournal(base string, mend bool) (*journal, error) {
	name := base + journalSuffix
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	whole := bytes.LastIndexByte(data, '\n') + 1
	if mend && whole < len(data) {
		if err := os.Truncate(name, int64(whole)); err != nil {
			return nil, err
		}
	}
	j := &journal{base: base}
	for line := range bytes.Lines(data[:whole]) {
		var r record
		if json.Unmarshal(line, &r) != nil {
			return nil, fmt.Errorf("the undo record %s %w", name, errDamaged)
		}
		j.apply(r)
	}
	return j, nil
}

// numbers lists the turns that have a file with this suffix, newest first.
func (s *Store) numbers(suffix string) ([]int, error) {
	files, err := os.ReadDir(s.path(turnsDir))
	var numbers []int
	for _, f := range slices.Backward(files) {
		if n, err := strconv.Atoi(strings.TrimSuffix(f.Name(), suffix)); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

func (s *Store) journalBase(number int) string { return s.path(turnsDir, fmt.Sprintf("%09d", number)) }

// nextJournal names a new journal. It needs the journal's lock.
func (s *Store) nextJournal() (*journal, error) {
	numbers, err := s.numbers(journalSuffix)
	return &journal{base: s.journalBase(append(numbers, 0)[0] + 1)}, err
}

// eachJournal calls visit, newest turn first, for as long as it returns true. A
// conversation other than "" selects that one's turns.
func (s *Store) eachJournal(conversation string, visit func(*journal) bool) error {
	numbers, err := s.numbers(journalSuffix)
	for _, n := range numbers {
		j, err := readJournal(s.journalBase(n), false)
		if err != nil {
			return err
		}
		if j.info != (TurnInfo{}) && (conversation == "" || conversation == j.info.Conversation) && !visit(j) {
			break
		}
	}
	return err
}

// settled reports whether every announcement has its answer.
func (j *journal) settled() bool {
	return j.editing == nil && j.restoring == nil && j.watching == blob.ID{}
}
