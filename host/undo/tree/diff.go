package tree

import (
	"strings"

	"example.com/bulkhead/host/undo/blob"
)

// Top is the state of the workspace itself in a snapshot.
func Top(snapshot blob.ID) State { return State{Kind: Folder, ID: snapshot} }

// Diff lists what differs at and below d.Path. An unsaved folder counts as one
// path.
func (s *Scanner) Diff(d Delta) ([]Delta, error) {
	return s.diff(nil, d.Path, entry{State: d.Before}, entry{State: d.After})
}

func (s *Scanner) diff(out []Delta, rel string, a, b entry) ([]Delta, error) {
	if a.State == b.State || untouchedFile(a, b) {
		return out, nil
	}
	if a.Kind == Folder && b.Kind == Folder && a.Unsaved != b.Unsaved {
		if a.ID == (blob.ID{}) || b.ID == (blob.ID{}) { // One side is unreadable: only the modes compare.
			a.ID, b.ID = blob.ID{}, blob.ID{}
		}
		a.Unsaved, b.Unsaved = false, false
	}
	if !a.Same(b.State) || a.Unsaved && a.ID != b.ID && a.Inode == b.Inode {
		out = append(out, Delta{rel, a.State, b.State})
	}
	before, err := s.savedEntries(a.State)
	if err != nil {
		return nil, err
	}
	after, err := s.savedEntries(b.State)
	for err == nil && len(before)+len(after) > 0 {
		var x, y entry
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].name < after[0].name:
			x, before = before[0], before[1:]
		case len(before) == 0 || after[0].name < before[0].name:
			y, after = after[0], after[1:]
		default:
			x, y, before, after = before[0], after[0], before[1:], after[1:]
		}
		if x.State != y.State {
			out, err = s.diff(out, join(rel, max(x.name, y.name)), x, y)
		}
	}
	return out, err
}

// untouchedFile recognises a file that only crossed the line of what is saved.
func untouchedFile(a, b entry) bool {
	return a.Kind == File && b.Kind == File && a.Unsaved != b.Unsaved && a.stamp != 0 && a.stamp == b.stamp
}

func (s *Scanner) savedEntries(state State) ([]entry, error) {
	if state.Kind != Folder || state.Unsaved {
		return nil, nil
	}
	return s.list(state.ID)
}

// Unsaved lists what a snapshot does not hold, at or below rel.
func (s *Scanner) Unsaved(snapshot blob.ID, rel string) (found []string, err error) {
	at := Top(snapshot)
	for name := range strings.SplitSeq(rel, "/") {
		if name == "." {
			continue
		}
		if at.Kind != Folder {
			return nil, nil
		}
		entries, err := s.list(at.ID)
		if err != nil {
			return nil, err
		}
		at = find(entries, name).State
	}
	err = s.Visit(rel, at, func(rel string, state State) bool {
		if state.Unsaved {
			found = append(found, rel)
		}
		return !state.Unsaved
	})
	return found, err
}

// Visit calls visit for state and, while it returns true, for what lies below.
func (s *Scanner) Visit(rel string, state State, visit func(rel string, state State) bool) error {
	if !visit(rel, state) || state.Kind != Folder {
		return nil
	}
	entries, err := s.list(state.ID)
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.Visit(join(rel, entries[i].name), entries[i].State, visit)
	}
	return err
}
