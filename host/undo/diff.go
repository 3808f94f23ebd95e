package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/undo/gitstate"
	"example.com/bulkhead/host/undo/merge"
	"example.com/bulkhead/host/undo/tree"
)

// Diff is what some turns changed, without the user's changes in between.
type Diff struct {
	// Turns are newest first.
	Turns []TurnInfo
	Files []FileDiff
}

// FileDiff is the change of one path.
type FileDiff struct {
	Change
	// Patch is a unified diff, or a line on why there is none. It holds the file's
	// own bytes, so it is not safe to print to a terminal as it is.
	Patch string `json:"patch"`
}

// Patch joins the patches of all the files.
func (d Diff) Patch() string {
	var all strings.Builder
	for _, file := range d.Files {
		all.WriteString(file.Patch)
	}
	return all.String()
}

// Diff shows the changes that Undo would take back.
func (s *Store) Diff(ctx context.Context, scope Scope) (diff Diff, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	scope.Parts = Files
	err = s.reading(ctx, func() error {
		turns, err := s.newest(scope)
		if err != nil {
			return err
		}
		var changes []change
		for _, j := range slices.Backward(turns) {
			diff.Turns, changes = slices.Insert(diff.Turns, 0, j.info), append(changes, j.changes...)
		}
		diff.Files, err = s.fileDiffs(ctx, chains(changes))
		return err
	})
	return diff, explain(err)
}

func (s *Store) fileDiffs(ctx context.Context, all []chain) (files []FileDiff, err error) {
	for _, c := range listChanges(nets(all)) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		i, _ := slices.BinarySearchFunc(all, c.Path, byPath)
		file := FileDiff{Change: c}
		if gitstate.Dir(c.Path) != "" {
			file.Patch = fmt.Sprintf("Git state in %s %s\n", quote(c.Path), c.Kind)
		} else if file.Patch, err = s.patches(all[i]); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *Store) patches(c chain) (string, error) {
	var out strings.Builder
	for _, d := range c.links {
		texts, ok, err := s.texts(d.Before, d.After)
		switch {
		case errors.Is(err, blob.ErrMissing):
			fmt.Fprintf(&out, "%s %s; %s\n", quote(d.Path), kindOf(d), copyMissing)
		case err != nil:
			return "", err
		case d.Before.Kind != tree.File && d.Before.Kind != tree.Link && d.After.Kind != tree.File && d.After.Kind != tree.Link:
			fmt.Fprintf(&out, "Folder %s %s\n", quote(d.Path), kindOf(d))
		case !ok:
			fmt.Fprintf(&out, "Binary or large file %s %s (%d to %d bytes)\n", quote(d.Path), kindOf(d), d.Before.Size, d.After.Size)
		default:
			hunks, err := udiff.ToUnified(label("a/", d.Path, d.Before), label("b/", d.Path, d.After),
				texts[0], merge.Edits(texts[0], texts[1]), udiff.DefaultContextLines)
			if err != nil {
				return "", err
			}
			out.WriteString(header(d) + hunks)
		}
	}
	return out.String(), nil
}

// header follows git, whose format has room for modes and links.
func header(d tree.Delta) string {
	head := fmt.Sprintf("diff --git %s %s\n", quote("a/"+d.Path), quote("b/"+d.Path))
	switch before, after := gitMode(d.Before), gitMode(d.After); {
	case d.Before.Kind == tree.Absent:
		head += fmt.Sprintf("new file mode %o\n", after)
	case d.After.Kind == tree.Absent:
		head += fmt.Sprintf("deleted file mode %o\n", before)
	case before != after:
		head += fmt.Sprintf("old mode %o\nnew mode %o\n", before, after)
	}
	return head
}

func gitMode(state tree.State) uint32 {
	return [...]uint32{tree.File: 0o100000, tree.Folder: 0o40000, tree.Link: 0o120000, tree.Special: 0}[state.Kind] | uint32(state.Mode.Perm())
}

func label(prefix, rel string, state tree.State) string {
	if state.Kind == tree.Absent {
		return "/dev/null"
	}
	return quote(prefix + rel)
}

// quote keeps a name on one line, and leaves an ordinary one alone.
func quote(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
