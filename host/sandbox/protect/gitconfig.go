package protect

import (
	"bytes"
	"regexp"
	"sync"
)

// These patterns admit settings only in the plain form that git itself writes:
// no continued lines, and nothing after a section's name. Whatever else git
// would accept is not harmless as far as we know.
var (
	sectionLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\[([a-z]+)(?: "[^"\\\n]*")?\]\n$`)
	})
	harmlessLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:core\t(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|precomposeunicode|autocrlf)` +
			`|extensions\t(objectformat|refstorage)|user\t(name|email)|init\tdefaultbranch|commit\tgpgsign` +
			`|remote\t(url|fetch)|branch\t(remote|merge)) = [^\\\n]*\n$`)
	})
	// tracking matches the section of a branch or of a submodule. The first names a remote,
	// and cannot hold an address in its place. The second holds only what .gitmodules can say,
	// so neither a program to update with nor a transport helper.
	tracking = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:\[branch "[^"\\\n]*"\]\n(?:\t(?:remote = [\w.-]+|(?:merge|vscode-merge-base) = [^\\\n]*)\n)+` +
			`|\[submodule "[^"\\\n]*"\]\n(?:\t(?:active = true|update = (?:checkout|rebase|merge|none)|url = (?::?[\w@/.~%+ -])+)\n)+)(\[|\z)`)
	})
)

// harmlessSettings keeps the lines that cannot make git run a program.
func harmlessSettings(config []byte) []byte {
	var kept []byte
	section := ""
	for line := range bytes.Lines(config) {
		if match := sectionLine().FindSubmatch(line); match != nil {
			section = string(match[1])
			kept = append(kept, line...)
		} else if line[0] == '\t' && harmlessLine().MatchString(section+string(line)) {
			kept = append(kept, line...)
		}
	}
	return kept
}

// sameButForTracking passes over which remote branch each branch follows, and where
// submodules come from. Ordinary git commands note those, a person's beside a job too.
func sameButForTracking(was, now []byte) bool {
	return now != nil && !bytes.Equal(was, now) && bytes.Equal(withoutTracking(was), withoutTracking(now))
}

func withoutTracking(config []byte) []byte {
	// A match takes the bracket of the next section, so neighbours need a second pass.
	for range 2 {
		config = tracking().ReplaceAll(config, []byte("$1"))
	}
	return config
}
