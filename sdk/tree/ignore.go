package tree

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/sdk/text"
)

// maxIgnoreFile is far above any ignore file that people write.
const maxIgnoreFile = 4 << 20

// rule is one line of an ignore file.
type rule struct {
	glob     string
	negated  bool
	dirsOnly bool
	anchored bool // the glob matches a path from the file's folder, not a name
	// Most globs are a name or *.suffix, which need no glob matcher.
	plain, suffix bool
}

// rules are those of one folder, linked to those of the folders above it.
type rules struct {
	above  *rules
	prefix string
	list   []rule
}

// ignoreFiles are a folder's sources of rules, weakest first.
var ignoreFiles = [...]string{".git/info/exclude", ".gitignore", ".ignore"}

// below adds the rules of the folder at abs, whose entries start with prefix.
// has spares the system calls for files that a listing did not show.
func (r *rules) below(abs, prefix string, has func(name string) bool) *rules {
	var list []rule
	for _, name := range ignoreFiles {
		if top, _, _ := strings.Cut(name, "/"); has(top) {
			list = append(list, readRules(filepath.Join(abs, name))...)
		}
	}
	if len(list) == 0 {
		return r
	}
	return &rules{above: r, prefix: prefix, list: list}
}

// readRules, like Git, takes an unreadable file or a link for an empty file.
func readRules(abs string) (list []rule) {
	if info, err := os.Lstat(abs); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return nil
	}
	content, _ := os.ReadFile(abs)
	lines, _, _ := text.Decode(content)
	for line := range strings.Lines(lines) {
		if r, ok := parseRule(strings.TrimRight(line, "\r\n")); ok {
			list = append(list, r)
		}
	}
	return list
}

func parseRule(line string) (r rule, ok bool) {
	glob := strings.TrimRight(line, " ")
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	glob, r.negated = strings.CutPrefix(glob, "!")
	glob, r.dirsOnly = strings.CutSuffix(glob, "/")
	r.anchored = strings.Contains(glob, "/")
	glob = strings.TrimPrefix(glob, "/")
	// To Git, braces are ordinary and a/** does not match a itself.
	glob = strings.ReplaceAll(strings.ReplaceAll(glob, "{", `\{`), "}", `\}`)
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	r.glob = glob
	if tail, starred := strings.CutPrefix(glob, "*"); !strings.ContainsAny(tail, `*?[\`) {
		r.plain, r.suffix = !starred, starred && !r.anchored
	}
	return r, glob != "" && line[0] != '#' && doublestar.ValidatePattern(glob)
}

func (r *rule) matches(subject string) bool {
	switch {
	case r.plain:
		return subject == r.glob
	case r.suffix:
		return strings.HasSuffix(subject, r.glob[1:])
	}
	return doublestar.MatchUnvalidated(r.glob, subject)
}

// ignore lets the last matching line of the deepest folder decide.
func (r *rules) ignore(rel string, isDir bool) bool {
	name := path.Base(rel)
	for ; r != nil; r = r.above {
		for _, line := range slices.Backward(r.list) {
			subject := name
			if line.anchored {
				subject = rel[len(r.prefix):]
			}
			if (isDir || !line.dirsOnly) && line.matches(subject) {
				return !line.negated
			}
		}
	}
	return false
}

// isHistory reports whether a name belongs to version control. Nobody expects
// those folders in a search, so they are not even counted.
func isHistory(name string) bool {
	return name == ".git" || name == ".hg" || name == ".svn" || name == ".jj"
}

// isAgentState reports whether a name is where a coding agent keeps transcripts,
// caches or copies of the project, all of which would echo in every search.
func isAgentState(name string) bool {
	switch name {
	case ".claude", ".cline", ".codex", ".continue", ".crush", ".cursor", ".gemini", ".goose", ".kilocode",
		".opencode", ".qwen", ".roo", ".serena", ".specstory", ".windsurf",
		".aider.chat.history.md", ".aider.input.history":
		return true
	}
	return strings.HasPrefix(name, ".aider.tags.cache")
}
