package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/bulkhead/sdk/paths"
)

func (j *judge) git(args []string) {
	global := leadingArgs(args, "-C -c --git-dir --work-tree --namespace")
	if len(global.operands) == 0 {
		return
	}
	verb, rest := global.operands[0], global.operands[1:]
	// An alias can stand for any command.
	if !known(verb) || slices.ContainsFunc(args[:len(args)-len(rest)], func(arg string) bool { return strings.HasPrefix(arg, "alias.") }) {
		j.Unreadable = true
	}
	j.apart(func() {
		if global.has("-C") {
			j.cd(global.value("-C"))
		}
		a := parseArgs(rest, "-m --message -e --exclude -o --push-option --file --type --default --source")
		if a.has("--help") {
			return
		}
		j.gitHistory(verb, a)
		j.gitFiles(verb, a)
		j.protectRepository(changesGitConfig(verb, a))
		j.Tracks = j.Tracks || oneOf(verb, "branch checkout switch worktree submodule")
	})
}

func (a arguments) first() string {
	return append(slices.Clip(a.operands), "")[0]
}

func (j *judge) gitHistory(verb string, a arguments) {
	changes := false
	switch verb {
	case "push":
		changes = !a.has("-n", "--dry-run")
		plus := slices.ContainsFunc(a.operands, func(ref string) bool { return strings.HasPrefix(ref, "+") })
		if changes && (plus || a.has("-f", "--force", "--mirror")) {
			j.refuse("a forced push can destroy other people's commits; push without force, or leave it to the user")
		}
	case "commit", "merge", "rebase", "cherry-pick", "revert", "am", "pull", "filter-branch", "filter-repo", "update-ref", "prune":
		changes = !a.has("--dry-run")
	case "reset":
		changes = a.has("--hard", "--soft", "--mixed", "--keep") || len(a.operands) == 1 && a.first() != "HEAD" && !exists(j.resolve(a.first()))
	case "branch", "tag":
		changes = a.has("-d", "-D", "--delete", "-f", "--force", "-M")
	case "stash", "reflog":
		changes = oneOf(a.first(), "drop clear expire delete")
	case "gc":
		changes = a.has("--prune")
	}
	if changes {
		j.concern(rewrites)
	}
}

func (j *judge) gitFiles(verb string, a arguments) {
	switch {
	case verb == "clean" && !a.has("-n", "--dry-run"):
		j.remove(j.cleaned(a), false)
	case verb == "rm" && !a.has("--cached", "-n", "--dry-run"):
		j.remove(a.operands, false)
	case verb == "reset" && a.has("--hard"),
		verb == "restore" && (!a.has("--staged", "-S") || a.has("--worktree", "-W")),
		oneOf(verb, "checkout switch") && a.has("-f", "--force", "--discard-changes"):
		j.concern(discards)
	case verb == "checkout" && !a.has("-b", "-B"):
		if slices.ContainsFunc(a.operands, func(word string) bool { return exists(j.resolve(word)) }) {
			j.concern(discards)
		}
	case verb == "worktree" && a.first() == "remove":
		j.concern(deletes)
	}
}

// cleaned lists what git clean would remove. Only git knows what is tracked.
func (j *judge) cleaned(a arguments) (words []string) {
	if j.dir == "" {
		return nil
	}
	if j.place.Git != nil && known(strings.Join(a.operands, "")) && j.spend(budget/20) {
		// The second -f takes in nested repositories, in case the line has it too.
		args := []string{"clean", "-n", "-ff"}
		args = append(args, slices.DeleteFunc([]string{"-d", "-x", "-X"}, func(flag string) bool { return !a.has(flag) })...)
		if pattern := a.value("-e", "--exclude"); pattern != "" {
			args = append(args, "--exclude="+pattern)
		}
		if output, err := j.place.Git(j.dir, slices.Concat(args, []string{"--"}, a.operands)...); err == nil {
			return wouldRemove(output)
		}
	}
	if len(a.operands) > 0 && !slices.Contains(a.operands, ".") {
		return a.operands
	}
	entries, _ := os.ReadDir(j.dir) // What cannot be listed cannot be cleaned.
	for _, entry := range entries {
		if !oneOf(entry.Name(), ".git .bulkhead") {
			words = append(words, entry.Name())
		}
	}
	return words
}

func wouldRemove(output string) (words []string) {
	for line := range strings.Lines(output) {
		if word, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove "); ok {
			if unquoted, err := strconv.Unquote(word); err == nil && word[0] == '"' {
				word = unquoted
			}
			words = append(words, filepath.Clean(word))
		}
	}
	return words
}

func changesGitConfig(verb string, a arguments) bool {
	switch verb {
	case "config":
		if a.has("--global", "--system", "-f", "--file") {
			return false
		}
		reads := a.has("--get", "--get-all", "--get-regexp", "--get-urlmatch") || oneOf(a.first(), "get list")
		return !reads && (len(a.operands) > 1 || a.has("--unset", "--unset-all", "--remove-section", "-e", "--edit") || a.first() == "edit")
	case "remote":
		return oneOf(a.first(), "add remove rm rename set-url set-branches")
	case "submodule":
		return oneOf(a.first(), "deinit sync set-url")
	case "push":
		return a.has("-u", "--set-upstream")
	case "lfs":
		return a.first() == "install"
	}
	return false
}

// protectRepository notes a change to the settings or hooks of the current
// folder's repository. One in a folder that the line makes is a scratch one.
func (j *judge) protectRepository(changes bool) {
	if _, inside := paths.Within(j.place.Workspace, j.dir); changes && inside && exists(j.dir) {
		j.Protected = true
	}
}
