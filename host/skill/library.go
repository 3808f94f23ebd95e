package skill

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"example.com/bulkhead/host/tokens"
)

const (
	// descriptionSize is about how many tokens a described skill takes.
	descriptionSize = 40
	maxDescription  = 160
	maxSuggestions  = 12
	maxFilesListed  = 20
)

// Listing tells the model of the skills in about room tokens: with descriptions if
// there are few, or else by name alone, which needs no file to be read.
func (l Library) Listing(room int) (listing string, problems []error) {
	var entries []string
	describe, separator, unlisted := len(l.Skills)*descriptionSize <= room, ", ", 0
	for _, item := range l.Skills {
		entry := item.Name
		if describe {
			d, err := item.Read()
			if err != nil {
				problems = append(problems, fmt.Errorf("the skill %s is not loaded: %w", item.Name, err))
			}
			if entry, separator = fmt.Sprintf("%s: %.*s", item.Name, maxDescription, d.Description), "\n"; err != nil || d.UserOnly {
				continue
			}
		}
		if room -= tokens.Text(entry) + 1; room < 0 {
			unlisted++
		} else {
			entries = append(entries, entry)
		}
	}
	if unlisted > 0 {
		entries = append(entries, fmt.Sprintf("and %d more; ask for any word to search them", unlisted))
	}
	if len(entries) == 0 {
		return "", problems
	}
	return "Skills to load when one fits:\n" + strings.Join(entries, separator), problems
}

// Instructions returns a skill for the model, or with SKILL/FILE one of its files.
func (l Library) Instructions(name string) (string, error) {
	name, file, _ := strings.Cut(strings.Trim(name, "/ "), "/")
	item, ok := named(l.Skills, name)
	if !ok {
		return "", l.suggest(name)
	}
	d, err := item.Read()
	if err != nil {
		return "", fmt.Errorf("the skill is broken, so work without it: %w", err)
	}
	if d.UserOnly {
		return "", fmt.Errorf("only the user can start the skill %s", item.Name)
	}
	root, err := os.OpenRoot(item.Path)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if file != "" {
		return readText(root.Stat, root.Open, file)
	}
	var files []string
	_ = fs.WalkDir(root.FS(), ".", func(rel string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(files) == maxFilesListed:
			return fs.SkipAll
		case entry.IsDir() && rel != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && !strings.EqualFold(rel, "SKILL.md"):
			files = append(files, item.Name+"/"+rel)
		}
		return nil
	})
	if len(files) > 0 {
		d.Body += fmt.Sprintf("\n\n[The skill's folder is %s. Load its files like a skill: %s]", item.Path, strings.Join(files, ", "))
	}
	return d.Body, nil
}

// suggest is the error for an unknown name: the skills that have most of its words.
func (l Library) suggest(name string) error {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var lines []string
	best := 0
	for _, item := range l.Skills {
		d, err := item.Read()
		line := fmt.Sprintf("%s: %.*s", item.Name, maxDescription, d.Description)
		about := strings.ToLower(item.Name + " " + d.Description)
		matches := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(about, word) }))
		switch {
		case err != nil || d.UserOnly:
		case matches > best:
			best, lines = matches, []string{line}
		case matches == best:
			lines = append(lines, line)
		}
	}
	if more := len(lines) - maxSuggestions; more > 0 {
		lines = append(lines[:maxSuggestions], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("there is no skill named %q. The nearest are:\n%s", name, strings.Join(lines, "\n"))
}

// Expand turns "/name arguments" into the request that the command or skill of that
// name stands for. Any other line comes back as it is.
func (l Library) Expand(line string) (string, error) {
	words := strings.Fields(line)
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return line, nil
	}
	item, ok := named(slices.Concat(l.Commands, l.Skills), words[0][1:])
	if !ok {
		return line, nil
	}
	d, err := item.Read()
	return expand(d.Body, strings.TrimSpace(strings.TrimSpace(line)[len(words[0]):])), err
}
