// Package guard reads a command line as shell syntax and says what it visibly
// does. It refuses the few commands that nobody wants. It explains, and cannot
// see into programs: the sandbox enforces.
package guard

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLine is above what Linux lets one argument hold.
	maxLine = 256 << 10
	// maxDepth bounds scripts in scripts, and wrappers around wrappers.
	maxDepth = 16
	// budget bounds the words and folder entries looked at for one line.
	budget = 200_000
)

// Place is where a line would run. Its paths are absolute, with links resolved.
type Place struct {
	Workspace, Home string
	// Git, if set, runs git in a read-only sandbox with LC_ALL=C, and returns
	// its output. Without it, git clean counts as removing all that it could.
	Git func(dir string, args ...string) (string, error)
}

// Verdict is what a line visibly does. Its paths are absolute.
type Verdict struct {
	// Refusal says why the line must not run, and what to do instead.
	Refusal string
	// Unreadable means that it cannot be parsed, or that what it runs cannot be known.
	Unreadable bool
	// Commands holds every simple command, unquoted. A wrapper such as env, sudo,
	// xargs or sh -c is listed, and so is what it runs.
	Commands []string
	// Writes means that it redirects output into a file.
	Writes bool
	// Concerns are its deletions, installs and changes to git history.
	Concerns []string
	// Removes are the existing paths that it removes or overwrites.
	Removes []string
	// Changes are all the paths that it creates, changes or removes.
	Changes []string
	// Names are the existing paths that it mentions and may read.
	Names []string
	// Protected means that it changes .git/config, .git/hooks or .bulkhead.
	Protected bool
	// Tracks means that git may note in .git/config what a branch follows, or where a
	// submodule comes from.
	Tracks bool
}

// A judge follows one line.
type judge struct {
	Verdict
	shell
	place Place
	depth int
	spent int
	// downloads counts the commands so far that fetch from the web.
	downloads int
	// fetched holds the substitutions whose output is a download.
	fetched map[syntax.Node]bool
}

// Judge reads a line of bash. It runs nothing and changes nothing.
func Judge(line string, place Place) (verdict Verdict) {
	j := &judge{place: place, fetched: map[syntax.Node]bool{}}
	j.dir = place.Workspace
	j.vars = map[string]string{"HOME": place.Home}
	defer func() {
		// The expander panics on some patterns that bash accepts.
		j.Unreadable = recover() != nil || j.Unreadable
		for _, list := range []*[]string{&j.Commands, &j.Concerns, &j.Removes, &j.Changes, &j.Names} {
			*list = unique(*list)
		}
		verdict = j.Verdict
	}()
	j.script(line)
	return verdict
}

func unique(list []string) []string {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// spend reports whether there is budget left for n more units of work.
func (j *judge) spend(n int) bool {
	j.spent += n
	j.Unreadable = j.Unreadable || j.spent > budget
	return j.spent <= budget
}

func (j *judge) refuse(format string, args ...any) {
	if j.Refusal == "" {
		j.Refusal = fmt.Sprintf(format, args...)
	}
}

// The reasons why the confirm level asks.
const (
	deletes  = "deletes files"
	installs = "installs or removes packages"
	rewrites = "changes git history"
	discards = "discards uncommitted work"
)

func (j *judge) concern(what string) {
	j.Concerns = append(j.Concerns, what)
}

// deeper runs read one level down, unless that is too deep.
func (j *judge) deeper(read func()) {
	if j.depth >= maxDepth {
		j.Unreadable = true
		return
	}
	j.depth++
	read()
	j.depth--
}

// script also judges what comes before a syntax error, as bash runs that much.
func (j *judge) script(text string) {
	if len(text) > maxLine || !j.spend(len(text)/16) {
		j.Unreadable = true
		return
	}
	j.deeper(func() {
		for stmt, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(strings.ToValidUTF8(text, "\uFFFD"))}) {
			if err != nil {
				j.Unreadable = true
			} else {
				j.walk(stmt)
			}
		}
	})
}

// shallow ends a parse that has gone too deep. The parser sets no bound on nesting, and
// a line of nothing but brackets would overflow the stack, which ends the program.
type shallow struct{ io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	const mostFrames = 5000
	if runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("nested too deeply")
	}
	return s.Reader.Read(p)
}

// run judges one simple command, given as its expanded words.
func (j *judge) run(words []string) {
	if len(words) == 0 {
		return
	}
	name, args := filepath.Base(words[0]), words[1:]
	if strings.Contains(words[0], download) {
		j.refuseDownload()
	}
	j.Unreadable = j.Unreadable || !known(name)
	j.mention(name, args)
	switch name {
	case "curl", "wget":
		j.downloads++
	case "git":
		j.git(args)
	case "find":
		j.find(args)
	default:
		j.builtin(name, args)
		j.interpreter(name, args)
		j.wrapper(name, args)
		j.fileTool(name, args)
		j.packageTool(name, args)
	}
}

// list adds a command as rules see it.
func (j *judge) list(words []string) {
	if len(words) > 0 {
		text := strings.ReplaceAll(strings.Join(words, " "), download, "$(...)")
		j.Commands = append(j.Commands, strings.ReplaceAll(text, unknown, "$"))
	}
}
