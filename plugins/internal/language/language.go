// Package language tells which language a file is written in.
package language

import (
	"path"
	"slices"
	"strings"
)

// Language is the name of a language as people write it.
type Language string

// The languages that Outline or Verify can read.
const (
	Unknown    Language = ""
	Go         Language = "Go"
	JavaScript Language = "JavaScript"
	TypeScript Language = "TypeScript"
	TSX        Language = "TSX"
	Python     Language = "Python"
	Java       Language = "Java"
	Kotlin     Language = "Kotlin"
	Rust       Language = "Rust"
	CSharp     Language = "C#"
	C          Language = "C/C++"
	Shell      Language = "shell"
	Markdown   Language = "Markdown"
	HTML       Language = "HTML"
	CSS        Language = "CSS"
	JSON       Language = "JSON"
	YAML       Language = "YAML"
	TOML       Language = "TOML"
)

// ByName goes by the extension, in any letter case.
func ByName(name string) Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return Go
	case ".js", ".jsx", ".mjs", ".cjs":
		return JavaScript
	case ".ts", ".mts", ".cts":
		return TypeScript
	case ".tsx":
		return TSX
	case ".py", ".pyi", ".pyw":
		return Python
	case ".java":
		return Java
	case ".kt", ".kts":
		return Kotlin
	case ".rs":
		return Rust
	case ".cs":
		return CSharp
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++":
		return C
	case ".sh", ".bash":
		return Shell
	case ".md", ".markdown":
		return Markdown
	case ".html", ".htm":
		return HTML
	case ".css":
		return CSS
	case ".json", ".jsonc", ".webmanifest":
		return JSON
	case ".yaml", ".yml":
		return YAML
	case ".toml":
		return TOML
	}
	return Unknown
}

// ByShebang goes by the interpreter that a script's first line names. It
// reports false if there is no such line.
func ByShebang(text string) (Language, bool) {
	line, _, _ := strings.Cut(text, "\n")
	line, ok := strings.CutPrefix(line, "#!")
	if !ok {
		return Unknown, false
	}
	for word := range strings.FieldsSeq(line) {
		switch strings.TrimRight(path.Base(word), "0123456789.") {
		case "sh", "bash", "dash":
			return Shell, true
		case "python":
			return Python, true
		case "node":
			return JavaScript, true
		}
	}
	return Unknown, true
}

// IsCode reports whether l is a programming language, not one for documents or data.
func (l Language) IsCode() bool {
	return !slices.Contains([]Language{Unknown, Markdown, HTML, CSS, JSON, YAML, TOML}, l)
}
