package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"example.com/bulkhead/plugins/internal/plural"
)

// Groups holds paths under headings such as "Not checked (binary)".
type Groups map[string][]string

// Add puts a path under a heading.
func (g Groups) Add(heading, file string) { g[heading] = append(g[heading], file) }

// Lines gives each heading one line, within about room bytes in all. Every file
// is named or counted.
func (g Groups) Lines(room int) []string {
	headings := slices.SortedFunc(maps.Keys(g), func(a, b string) int {
		return cmp.Or(len(g[a])-len(g[b]), strings.Compare(a, b))
	})
	var lines []string
	// Short lists come first, so that long ones get the room that they leave.
	for i, heading := range headings {
		line := heading + ": " + list(g[heading], room/(len(headings)-i)-len(heading)-len(": \n"))
		lines, room = append(lines, line), room-len(line)-1
	}
	return lines
}

// maxFolders bounds the levels that are tried.
const maxFolders = 32

// list names paths if they fit, and otherwise counts them by ever higher folders.
func list(paths []string, room int) string {
	paths = slices.Sorted(slices.Values(paths))
	deepest := 0
	for _, p := range paths {
		deepest = max(deepest, strings.Count(p, "/"))
	}
	items := fold(paths, deepest+1)
	for depth := min(deepest, maxFolders); depth > 0 && !fits(items, room); depth-- {
		folded := fold(paths, depth)
		if len(folded) == 1 {
			break // some names say more than a lone count
		}
		items = folded
	}
	if fits(items, room) {
		return join(items)
	}
	slices.SortStableFunc(items, func(a, b item) int { return b.files - a.files })
	room -= len(fmt.Sprintf(" and %d more", len(paths)))
	shown := sort.Search(len(items), func(i int) bool { return !fits(items[:i+1], room) })
	left := len(paths)
	for _, item := range items[:shown] {
		left -= item.files
	}
	if shown == 0 {
		return plural.Of(left, "file")
	}
	return fmt.Sprintf("%s and %d more", join(items[:shown]), left)
}

// fits spares the joining of far too many items.
func fits(items []item, room int) bool { return len(items) <= room && len(join(items)) <= room }

// item is a file, or a folder that stands for several.
type item struct {
	path  string
	files int
}

// split returns the item's folder and how it is written there.
func (i item) split() (folder, name string) {
	folder, _ = path.Split(strings.TrimSuffix(i.path, "/"))
	if name = Name(i.path[len(folder):]); strings.HasSuffix(i.path, "/") {
		name += fmt.Sprintf(" (%d)", i.files)
	}
	return folder, name
}

// fold cuts sorted paths to their first depth parts.
func fold(paths []string, depth int) (items []item) {
	for _, p := range paths {
		p = leading(p, depth)
		if len(items) == 0 || items[len(items)-1].path != p {
			items = append(items, item{path: p})
		}
		items[len(items)-1].files++
	}
	return items
}

func leading(p string, parts int) string {
	for i := range len(p) {
		if p[i] == '/' {
			if parts--; parts == 0 {
				return p[:i+1]
			}
		}
	}
	return p
}

// join names each folder once, as in "a.png, docs/{b.png, c.png}".
func join(items []item) string {
	names := map[string][]string{}
	for _, item := range items {
		folder, name := item.split()
		names[folder] = append(names[folder], name)
	}
	var parts []string
	for _, folder := range slices.Sorted(maps.Keys(names)) {
		part := strings.Join(names[folder], ", ")
		if folder != "" && len(names[folder]) > 1 {
			part = "{" + part + "}"
		}
		parts = append(parts, Name(folder)+part)
	}
	return strings.Join(parts, ", ")
}

// Name quotes a path that could pass for several, or for a line of its own.
func Name(file string) string {
	if strings.ContainsFunc(file, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(file)
	}
	return file
}
