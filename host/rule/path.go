package rule

import (
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// pathGlobs reads a pattern as .gitignore would: a bare name matches at any
// depth, and a leading slash means the workspace. It may also mean the root of
// the file system, so that reading is kept too.
func pathGlobs(pattern string) ([]string, error) {
	if pattern == "" {
		return []string{"**"}, nil
	}
	pattern = strings.ReplaceAll(pattern, `\`, "/")
	glob := path.Clean(pattern)
	switch {
	case !doublestar.ValidatePattern(glob):
		return nil, errors.New("has a broken pattern; close each [ and {")
	case glob == ".." || strings.HasPrefix(glob, "../"):
		return nil, errors.New("leads out of the workspace; start it with / or ~/")
	case glob == "." || glob == "/":
		return []string{"**"}, nil
	case strings.HasPrefix(pattern, "//"):
		return []string{glob}, nil
	case path.IsAbs(glob):
		return []string{glob[1:], glob}, nil
	case !strings.Contains(strings.TrimRight(pattern, "/"), "/") && glob != "~":
		return []string{"**/" + glob}, nil
	}
	return []string{glob}, nil
}

func isAbsolute(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// In returns the set as it applies in one workspace: ~ is expanded, and
// absolute patterns that reach into the workspace also match relative paths.
func (s Set) In(workspace, home string) Set {
	place := func(rules []rule) []rule {
		rules = slices.Clone(rules)
		for i, r := range rules {
			rules[i].globs = nil
			for _, glob := range r.globs {
				if glob == "~" || strings.HasPrefix(glob, "~/") {
					glob = filepath.ToSlash(home) + glob[1:]
				}
				rules[i].globs = append(append(rules[i].globs, glob), below(glob, filepath.ToSlash(workspace))...)
			}
		}
		return rules
	}
	return Set{allow: place(s.allow), deny: place(s.deny)}
}

// below is what is left of an absolute glob inside dir, if it reaches there.
func below(glob, dir string) []string {
	if !isAbsolute(glob) {
		return nil
	}
	parts := strings.Split(glob, "/")
	for folder := range strings.SplitSeq(dir, "/") {
		if len(parts) == 0 || parts[0] == "**" {
			break
		}
		if parts[0] != folder && !doublestar.MatchUnvalidated(parts[0], folder) {
			return nil
		}
		parts = parts[1:]
	}
	if len(parts) == 0 {
		return []string{"**"}
	}
	return []string{strings.Join(parts, "/")}
}

// Hidden lists the paths that no tool may read, as doublestar globs relative to
// the workspace. A folder that matches hides all that is in it.
func (s Set) Hidden() []string {
	var hidden []string
	for _, glob := range s.denied(Read) {
		if !isAbsolute(glob) && !strings.HasPrefix(glob, "~/") {
			hidden = append(hidden, anyCase(glob))
		}
	}
	return hidden
}

// HiddenAnywhere lists the absolute globs that no tool may read. Call [Set.In] first.
func (s Set) HiddenAnywhere() []string {
	return slices.DeleteFunc(s.denied(Read), func(glob string) bool { return !isAbsolute(glob) })
}

// Unwritable lists the globs of the deny rules about writing, for [Binds].
func (s Set) Unwritable() []string { return s.denied(Write) }

// Binds reports whether globs keep a program from changing a path, named as for
// [Set.Path]. Git's own files count only for a glob that names .git, or else *.lock
// would stop every commit.
func Binds(globs []string, name string) bool {
	inGit := func(name string) bool { return strings.Contains("/"+name+"/", "/.git/") }
	return slices.ContainsFunc(globs, func(glob string) bool { return reaches(glob, name) && (inGit(glob) || !inGit(name)) })
}

func (s Set) denied(effect string) (globs []string) {
	for _, r := range s.deny {
		if r.effect == effect {
			globs = append(globs, r.globs...)
		}
	}
	return globs
}

// Path judges the effect [Read] or [Write] on a path. The path has forward slashes
// and is relative to the workspace, or absolute if it lies outside. What may not be
// read may not be written either.
func (s Set) Path(effect, name string) Decision {
	name = path.Clean(name)
	covers := func(r rule) bool {
		return slices.ContainsFunc(r.globs, func(glob string) bool { return reaches(glob, name) })
	}
	return s.decide(
		func(r rule) bool { return (r.effect == Read || r.effect == effect) && covers(r) },
		func(r rule) bool { return r.effect == effect && covers(r) },
	)
}

// reaches reports whether a glob matches a path or a folder above it.
func reaches(glob, name string) bool {
	if isAbsolute(glob) != isAbsolute(name) {
		return false
	}
	glob = anyCase(glob)
	for ; name != path.Dir(name); name = path.Dir(name) {
		if doublestar.MatchUnvalidated(glob, name) {
			return true
		}
	}
	return false
}

// anyCase makes a glob blind to letter case on the systems whose files are.
func anyCase(glob string) string {
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		return glob
	}
	var out strings.Builder
	inClass := false
	for _, r := range glob {
		inClass = r == '[' || inClass && r != ']'
		if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper && !inClass {
			out.WriteString(string([]rune{'[', lower, upper, ']'}))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
