package lsp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/lsp/internal/client"
)

// maxMentions bounds the places that a server is asked about, one by one.
const maxMentions = 400

// target is one of the things that bear a name.
type target struct {
	// Location is its definition, and use a place in the workspace that means it.
	client.Location
	use client.Location
	// owner is the type or function that it is declared in, if any.
	owner string
	// span is its declaration, or else the line of its name.
	span  client.Range
	local bool
}

// targets finds what the name can mean: in the files that the call pointed to, else
// among the project's declarations, else wherever it is written.
func (q *question) targets(ctx context.Context) (found []target, err error) {
	if len(q.within) > 0 {
		found, err = q.meant(ctx, q.within)
	}
	if len(found) == 0 && err == nil {
		found, err = q.declared(ctx)
	}
	if len(found) == 0 && err == nil {
		found, err = q.meant(ctx, q.handed())
	}
	slices.SortFunc(found, func(a, b target) int { return compare(a.Location, b.Location) })
	return found, err
}

func compare(a, b client.Location) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line, a.Character-b.Character)
}

func (q *question) declared(ctx context.Context) (found []target, err error) {
	for _, doc := range q.handed() {
		declarations, err := q.declarations(ctx, doc.Abs)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(declarations, func(t target) bool { return !q.name.fits(t) })...)
	}
	// A local variable counts only where nothing else has the name.
	if outer := slices.DeleteFunc(slices.Clone(found), func(t target) bool { return t.local }); len(outer) > 0 {
		return outer, nil
	}
	return found, nil
}

// fits takes a package or a module for an owner too.
func (n name) fits(t target) bool {
	module := strings.TrimSuffix(filepath.Base(t.Path), filepath.Ext(t.Path))
	return n.owner == "" || n.owner == t.owner || t.owner == "" && (n.owner == module || n.owner == filepath.Base(filepath.Dir(t.Path)))
}

// declarations lists those of the word in one file.
func (q *question) declarations(ctx context.Context, path string) (found []target, err error) {
	symbols, err := q.client.Symbols(ctx, path)
	var walk func(symbols []client.Symbol, owner string, local bool)
	walk = func(symbols []client.Symbol, owner string, local bool) {
		for _, symbol := range symbols {
			n, _ := parseName(symbol.Name)
			if at := (client.Location{Path: path, Position: symbol.SelectionRange.Start}); n.word == q.name.word && !symbol.IsExtension() {
				found = append(found, target{Location: at, use: at, owner: cmp.Or(n.owner, owner), span: symbol.Range, local: local})
			}
			walk(symbol.Children, n.word, local || symbol.IsFunction())
		}
	}
	walk(symbols, "", false)
	return found, unlessRefused(err)
}

// unlessRefused passes over a place that the server can make nothing of, such as a comment.
func unlessRefused(err error) error {
	if errors.As(err, new(client.Refusal)) {
		return nil
	}
	return err
}

// meant asks what each mention in some files stands for.
func (q *question) meant(ctx context.Context, docs []source.Document) (found []target, err error) {
	seen := map[client.Location]bool{}
	for _, m := range q.likeliest(docs) {
		q.open(m.doc)
		definitions, err := q.client.Definitions(ctx, m.Location)
		if unlessRefused(err) != nil {
			return nil, err
		}
		for _, at := range definitions {
			if seen[at] {
				continue
			}
			t, err := q.describe(ctx, at)
			if err != nil {
				return nil, err
			}
			if t.use, seen[at] = m.Location, true; m.owned || q.name.fits(t) {
				found = append(found, t)
			}
		}
	}
	return found, nil
}

// likeliest lists the mentions in docs, first those with the owner written out.
func (q *question) likeliest(docs []source.Document) []mention {
	var owned, others []mention
	for _, doc := range docs {
		for m := range q.name.mentions(doc) {
			if m.owned {
				owned = append(owned, m)
			} else {
				others = append(others, m)
			}
		}
	}
	all := slices.Concat(owned, others)
	q.unasked = max(0, len(all)-maxMentions)
	return all[:len(all)-q.unasked]
}

func (q *question) describe(ctx context.Context, at client.Location) (target, error) {
	declarations, err := q.declarations(ctx, at.Path)
	for _, t := range declarations {
		if t.Location == at {
			return t, nil
		}
	}
	return target{Location: at, span: client.Range{Start: at.Position, End: at.Position}}, err
}
