package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Groups holds paths under headings such as "Not checked (binary)".
type Groups map[string][]string

// Add puts a path under a heading.
func (g Groups) Add(heading, path string) { g[heading] = append(g[heading], path) }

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

// maxFolders is the deepest level at which files are still named rather than counted.
const maxFolders = 32

// list names paths if they fit, and otherwise counts them by ever higher folders.
func list(paths []string, room int) string {
	paths = slices.Sorted(slices.Values(paths))
	deepest := 0
	for _, p := range paths {
		deepest = max(deepest, strings.Count(p, "/"))
	}
	var items []item
	for depth := min(deepest, maxFolders) + 1; depth > 0; depth-- {
		if items = fold(paths, depth); len(join(items)) <= room {
			return join(items)
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return b.files - a.files })
	shown, left := 0, len(paths)
	for room -= len("and 1000000 more"); shown < len(items); shown++ {
		if room -= len(items[shown].String()) + len(", "); room < 0 {
			break
		}
		left -= items[shown].files
	}
	if shown == 0 {
		return Count(left, "file")
	}
	return fmt.Sprintf("%s and %d more", join(items[:shown]), left)
}

// item is a file, or a folder that stands for several.
type item struct {
	path  string
	files int
}

func (i item) String() string {
	if strings.HasSuffix(i.path, "/") {
		return fmt.Sprintf("%s (%d)", Name(i.path), i.files)
	}
	return Name(i.path)
}

// fold cuts sorted paths to their first depth parts.
func fold(paths []string, depth int) (items []item) {
	for _, p := range paths {
		parts := strings.SplitAfterN(p, "/", depth+1)
		p = strings.Join(parts[:min(depth, len(parts))], "")
		if len(items) == 0 || items[len(items)-1].path != p {
			items = append(items, item{path: p})
		}
		items[len(items)-1].files++
	}
	return items
}

func join(items []item) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.String()
	}
	return strings.Join(names, ", ")
}

// Name quotes a path that could pass for several, or for a line of its own.
func Name(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(path)
	}
	return path
}

// Count writes a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Clip shortens text to about n bytes, between characters.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, n)], "") + "…"
}
