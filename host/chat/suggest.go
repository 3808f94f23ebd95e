package chat

import (
	"path"
	"slices"
	"strings"
)

// Suggestion is a way to finish the last word of a line.
type Suggestion struct {
	// Text replaces that word.
	Text, About string
}

// Suggest finishes a command, its argument or an @path. Those that begin as typed
// come first, and then those that only contain it.
func (c *Chat) Suggest(line string) []Suggestion {
	before, word := SplitLast(line)
	var all []Suggestion
	var stem string
	listed := c.folder.Swap(nil)
	switch {
	case strings.HasPrefix(word, "@"):
		dir, _ := path.Split(word[1:])
		if stem = "@" + dir; listed == nil || listed.stem != stem {
			listed = c.list(dir)
		}
		c.folder.Store(listed)
		if all = listed.entries; word == stem {
			all = slices.DeleteFunc(slices.Clone(all), func(s Suggestion) bool { return s.Text[len(stem)] == '.' })
		}
	case before == "" && strings.HasPrefix(word, "/"):
		stem = "/"
		for _, cmd := range c.commands() {
			all = append(all, Suggestion{"/" + cmd.name, cmd.summary})
		}
	default:
		if cmd, argument, _ := c.parse(before); argument == "" {
			for _, value := range cmd.values {
				all = append(all, Suggestion{Text: value})
			}
		}
	}
	return matching(all, len(stem), strings.ToLower(word[len(stem):]))
}

// folder is what can follow a stem such as "@src/". A large one is too slow to read at every key.
type folder struct {
	stem    string
	entries []Suggestion
}

func (c *Chat) list(dir string) *folder {
	listed := &folder{stem: "@" + dir}
	for _, name := range c.Attachable(dir) {
		listed.entries = append(listed.entries, Suggestion{Text: listed.stem + name})
	}
	return listed
}

func matching(all []Suggestion, stem int, typed string) []Suggestion {
	var exact, starting, containing []Suggestion
	for _, s := range all {
		switch name := strings.ToLower(s.Text[stem:]); {
		case name == typed:
			exact = append(exact, s)
		case strings.HasPrefix(name, typed):
			starting = append(starting, s)
		case strings.Contains(name, typed):
			containing = append(containing, s)
		}
	}
	return slices.Concat(exact, starting, containing)
}

// SplitLast parts a line before its last word, which is empty after a space.
func SplitLast(line string) (before, word string) {
	i := strings.LastIndexAny(line, " \n") + 1
	return line[:i], line[i:]
}
