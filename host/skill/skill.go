// Package skill finds the skills and slash commands that people keep in folders
// named .bulkhead, .agents and .claude.
package skill

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// folders are searched in this order, and a later name replaces an earlier one.
var folders = []string{".claude", ".agents", ".bulkhead"}

// Item is a skill or a command. Finding one does not read it.
type Item struct {
	Name string
	// Path is a command's file or a skill's folder.
	Path  string
	Skill bool
}

// Library is what some folders hold, by name.
type Library struct {
	Skills, Commands []Item
}

// Find looks in each base folder, such as the home folder and then a trusted project.
func Find(bases ...string) Library {
	skills, commands := map[string]Item{}, map[string]Item{}
	for _, base := range bases {
		for _, folder := range folders {
			dir := filepath.Join(base, folder, "skills")
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if name := entry.Name(); !entry.Type().IsRegular() && !strings.HasPrefix(name, ".") {
					skills[strings.ToLower(name)] = Item{Name: name, Path: filepath.Join(dir, name), Skill: true}
				}
			}
			findCommands(filepath.Join(base, folder, "commands"), commands)
		}
	}
	return Library{Skills: sorted(skills), Commands: sorted(commands)}
}

// findCommands names a command in a subfolder as folder:name.
func findCommands(dir string, found map[string]Item) {
	// A folder that cannot be read has no commands.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(rel), ".md") {
			name := strings.ReplaceAll(rel[:len(rel)-len(".md")], "/", ":")
			found[strings.ToLower(name)] = Item{Name: name, Path: filepath.Join(dir, rel)}
		}
		return nil
	})
}

func sorted(items map[string]Item) []Item {
	return slices.SortedFunc(maps.Values(items), func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
}

func named(items []Item, name string) (Item, bool) {
	if i := slices.IndexFunc(items, func(item Item) bool { return strings.EqualFold(item.Name, name) }); i >= 0 {
		return items[i], true
	}
	return Item{}, false
}
