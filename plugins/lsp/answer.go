package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/lsp/internal/client"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	maxLine = 200
	// maxBody is how many lines of a definition are shown.
	maxBody = 40
	// maxNamesakes is how many things of one name have their uses listed.
	maxNamesakes = 4
)

// definitions shows one definition with its code, or lists several.
func definitions(ctx context.Context, q *question, targets []target) (string, error) {
	if len(targets) > 1 {
		return q.choices(targets), nil
	}
	t := targets[0]
	lines := q.read(t.Path)
	if q.hidden(t.Path) {
		return q.place(t.Location), nil
	}
	if lines == nil {
		about := text.Clip(strings.TrimSpace(q.client.Hover(ctx, t.use)), min(q.room/2, 5*maxLine))
		return strings.TrimSpace(q.place(t.Location) + "\n" + about), nil
	}
	first, last := max(0, min(t.span.Start.Line, t.Line)), min(max(t.span.End.Line, t.Line), len(lines)-1)
	said := q.place(t.Location)
	for n := first; n <= last; n++ {
		line := fmt.Sprintf("\n%d\t%s", n+1, text.Clip(lines[n], maxLine))
		if n-first == maxBody || len(said)+len(line) > q.room {
			return fmt.Sprintf("%s\n[It goes on to line %d; Read with offset %d.]", said, last+1, n+1), nil
		}
		said += line
	}
	return said, nil
}

func (q *question) choices(targets []target) string {
	lines := make([]string, len(targets))
	for i, t := range targets {
		lines[i] = q.heading(t)
	}
	return fmt.Sprintf("%d things are called %s; choose with Type.name or file_path:\n%s", len(targets), q.name, fit(lines, q.room))
}

// references lists the uses of each thing that bears the name, apart.
func references(ctx context.Context, q *question, targets []target) (string, error) {
	if len(targets) > maxNamesakes {
		return q.choices(targets), nil
	}
	var groups []string
	for _, t := range targets {
		if i := slices.IndexFunc(q.mentioning, func(doc source.Document) bool { return doc.Abs == t.use.Path }); i >= 0 {
			q.open(q.mentioning[i])
		}
		uses, err := q.client.References(ctx, t.use)
		if err != nil {
			return "", err
		}
		groups = append(groups, q.group(t, uses, q.room/len(targets)))
	}
	return strings.Join(groups, "\n\n"), nil
}

func (q *question) group(t target, uses []client.Location, room int) string {
	slices.SortFunc(uses, compare)
	uses = slices.DeleteFunc(slices.Compact(uses), func(at client.Location) bool { return at == t.Location })
	heading := fmt.Sprintf("%s of %s", plural.Of(len(uses), "use"), q.heading(t))
	// Build tags, templates and reflection all keep uses from a server.
	if others := len(q.mentioning) - 1; len(uses) == 0 && others > 0 {
		return fmt.Sprintf("%s\n[The word is also in %s; Grep shows where.]", heading, plural.Of(others, "other file"))
	}
	var lines []string
	for _, at := range uses {
		lines = append(lines, q.quote(at))
	}
	return strings.TrimSpace(heading + "\n" + fit(slices.Compact(lines), room-len(heading)))
}

func (q *question) heading(t target) string {
	return fmt.Sprintf("%s at %s", name{q.name.word, t.owner}, q.quote(t.Location))
}

func (q *question) quote(at client.Location) string {
	return strings.TrimSuffix(q.place(at)+": "+text.Clip(lineAt(q.read(at.Path), at.Line), maxLine), ": ")
}

func (q *question) hidden(path string) bool {
	return q.call.Hides(q.call.Relative(path))
}

func (q *question) place(at client.Location) string {
	if q.hidden(at.Path) {
		return "a hidden file"
	}
	return fmt.Sprintf("%s:%d", source.Name(q.call.Relative(at.Path)), at.Line+1)
}

// read returns nil for a file that the plugin may not read, such as a library's.
func (q *question) read(path string) []string {
	lines, ok := q.lines[path]
	if !ok {
		if file, _, err := tree.Stat(q.call, path); err == nil {
			if doc, _ := source.Load(file); doc.Text != "" {
				lines = doc.Lines()
			}
		}
		q.lines[path] = lines
	}
	return lines
}

// fit joins as many lines as there is room for, and counts the rest.
func fit(lines []string, room int) string {
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			lines = append(lines[:i], fmt.Sprintf("[%d more lines; Grep with a path shows them.]", len(lines)-i))
			break
		}
	}
	return strings.Join(lines, "\n")
}
