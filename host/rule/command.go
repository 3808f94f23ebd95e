package rule

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Commands judges the simple commands of one line, as the guard lists them, for
// whichever tool runs it. It denies if any is denied, and allows only if all are allowed.
func (s Set) Commands(tool string, commands []string) Decision {
	var line Decision
	unlisted := false
	for _, command := range commands {
		words := plainWords(command)
		d := s.decide(
			func(r rule) bool { return (r.effect == Run || r.names(tool)) && forbids(r.pattern, words) },
			func(r rule) bool { return r.effect == Run && covers(r.pattern, words) },
		)
		switch {
		case d.Kind == Deny:
			return d
		case d.Kind == Allow:
			line = d
		case len(words) == 0 || !slices.Contains([]string{"cd", "pwd", "true", "false", ":"}, words[0]):
			unlisted = true
		}
	}
	if unlisted {
		return Decision{}
	}
	return line
}

// plainWords drops quotes and spacing, which say nothing about what runs.
func plainWords(command string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ReplaceAll(command, `"`, ""), "'", ""))
}

func commandPattern(pattern string) (string, error) {
	if slices.ContainsFunc(strings.Fields(pattern), func(word string) bool { return word == "|" || word == "&&" || word == "||" }) {
		return "", errors.New("spans several commands; write one rule for each")
	}
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}
	return strings.Join(plainWords(pattern), " "), nil
}

// covers lets "ls *" match a bare ls too.
func covers(pattern string, words []string) bool {
	text := strings.Join(words, " ")
	return pattern == "" || match(pattern, text) || strings.HasSuffix(pattern, " *") && match(pattern, text+" ")
}

// maxLeadingOptions bounds the search for a subcommand.
const maxLeadingOptions = 32

// forbids is wider than covers: further arguments, variables in front, the
// program's folder and options before a subcommand do not get round a deny rule.
func forbids(pattern string, words []string) bool {
	hit := func(words []string) bool { return covers(pattern, words) || covers(pattern+" *", words) }
	if hit(words) {
		return true
	}
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	program, args := []string{path.Base(words[0])}, words[1:]
	for i := range min(len(args)+1, maxLeadingOptions) {
		if hit(slices.Concat(program, args[i:])) {
			return true
		}
		if i < len(args) && !isOption(args[i]) && (i == 0 || !isOption(args[i-1])) {
			break
		}
	}
	return hit(words)
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }
