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
	// tracking names a remote, and cannot hold an address in its place.
	tracking = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\[branch "[^"\\\n]*"\]\n(\t(remote = [\w.-]+|(merge|vscode-merge-base) = [^\\\n]*)\n)+(\[|\z)`)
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

// sameButForTracking passes over which remote branch each branch follows. That
// is what people change from another terminal while a job runs.
func sameButForTracking(was, now []byte) bool {
	return now != nil && !bytes.Equal(was, now) && bytes.Equal(withoutTracking(was), withoutTracking(now))
}

func withoutTracking(config []byte) []byte {
	// A match takes the bracket of the next section, so neighbours need a second pass.
	for range 2 {
		config = tracking().ReplaceAll(config, []byte("$4"))
	}
	return config
}
