package syntax

import (
	"strings"
	"unicode"
)

// Fold drops the case and the separators of a name, so that filePath,
// File-Path and file_path are the same.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Names finds real names by their folded spelling. One that two share finds none.
type Names map[string]string

// Add makes spelling lead to name.
func (n Names) Add(spelling, name string) {
	key := Fold(spelling)
	if old, taken := n[key]; taken && old != name {
		name = ""
	}
	n[key] = name
}

// Find returns the name that a spelling leads to in the first table that has it.
func Find(spelling string, tables ...Names) string {
	key := Fold(spelling)
	for _, table := range tables {
		if name, ok := table[key]; ok {
			return name
		}
	}
	return ""
}
