package guard

import (
	"slices"
	"strings"
)

// A wrapping says where a program that runs another has that other's words.
type wrapping struct {
	// verb is the subcommand that wraps, if only one does.
	verb string
	// valued lists the options that take a value.
	valued string
	// skip counts the operands before the command.
	skip int
}

func wrappingOf(name string) (wrapping, bool) {
	switch name {
	case "builtin", "command", "nohup", "setsid", "busybox", "unbuffer", "caffeinate", "bunx", "uvx":
		return wrapping{}, true
	case "env":
		return wrapping{valued: "-u --unset -C --chdir -S --split-string"}, true
	case "sudo", "doas":
		return wrapping{valued: "-u --user -g --group -h -p -C -D --chdir -R -T -U"}, true
	case "exec":
		return wrapping{valued: "-a"}, true
	case "nice", "ionice", "watch":
		return wrapping{valued: "-n -c --adjustment --class --interval"}, true
	case "time", "stdbuf", "strace":
		return wrapping{valued: "-o -e -i --output --format"}, true
	case "timeout":
		return wrapping{valued: "-s --signal -k --kill-after", skip: 1}, true
	case "flock":
		return wrapping{valued: "-w --timeout -E", skip: 1}, true
	case "chroot", "taskset", "chrt":
		return wrapping{skip: 1}, true
	case "xargs":
		return wrapping{valued: "-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file"}, true
	case "npx":
		return wrapping{valued: "-p --package"}, true
	case "uv", "poetry", "pipenv", "pdm", "conda", "micromamba":
		return wrapping{verb: "run", valued: "-n -p --name --python --with --project --extra --group"}, true
	case "bundle", "npm", "pnpm", "yarn":
		return wrapping{verb: "exec"}, true
	}
	return wrapping{}, false
}

func (j *judge) wrapper(name string, args []string) {
	w, ok := wrappingOf(name)
	if !ok || w.verb != "" && (len(args) == 0 || args[0] != w.verb) {
		return
	}
	if w.verb != "" {
		args = args[1:]
	}
	if name == "time" {
		w.valued += " -f"
	}
	a := leadingArgs(args, w.valued)
	inner := a.operands[min(w.skip, len(a.operands)):]
	switch {
	case name == "command" && a.has("-v", "-V"):
	case name == "command" || name == "builtin":
		j.inner(inner)
	default:
		j.apart(func() { j.unwrap(name, a, inner) })
	}
}

func (j *judge) unwrap(name string, a arguments, inner []string) {
	if name == "env" && a.has("-C") || a.has("--chdir") {
		j.cd(a.value("-C", "--chdir"))
	}
	switch {
	case name == "env" && a.has("-S", "--split-string"):
		j.embedded(a.value("-S", "--split-string") + " " + strings.Join(inner, " "))
	case name == "watch":
		j.embedded(strings.Join(inner, " "))
	case name == "flock" && len(inner) == 2 && oneOf(inner[0], "-c --command"):
		j.embedded(inner[1])
	case name == "xargs" && len(inner) > 0:
		item := unknown + "ITEM"
		if j.input == download {
			item = download
		}
		if j.input = ""; a.has("-I", "-i", "--replace") {
			j.inner(substitute(inner, append(strings.Fields(a.value("-I", "--replace")), "{}")[0], item))
		} else {
			j.inner(append(slices.Clip(inner), item))
		}
	default:
		j.inner(inner)
	}
}

func substitute(words []string, placeholder, item string) []string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = strings.ReplaceAll(word, placeholder, item)
	}
	return out
}

// inner judges the command that another one runs.
func (j *judge) inner(words []string) {
	if !j.spend(len(words)) {
		return
	}
	j.list(words)
	for len(words) > 0 && (words[0] == "-" || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	j.deeper(func() { j.run(words) })
}

// embedded judges text that a command hands to a shell.
func (j *judge) embedded(text string) {
	j.Unreadable = j.Unreadable || !known(text)
	j.script(text)
}

func (j *judge) refuseDownload() {
	j.refuse("this runs a download that nobody has read; save it to a file, read it, and then run that")
}

// interpreter follows a shell into its script, and keeps downloads from it and
// from other languages.
func (j *judge) interpreter(name string, args []string) {
	isShell := oneOf(name, "sh bash dash zsh ksh ash fish su source .")
	if !isShell && !oneOf(strings.TrimRight(name, "0123456789."), "python node ruby perl php") {
		return
	}
	a := leadingArgs(args, "-o -O --rcfile")
	if name == "su" {
		a = parseArgs(args, "-c --command -s")
		a.operands = []string{a.value("-c", "--command")}
	}
	program := append(slices.Clip(a.operands), "-")[0]
	piped := oneOf(program, "- /dev/stdin") || isShell && a.has("-s")
	switch {
	case !isShell && a.has("-m", "-n", "-p"), isShell && a.has("-n"), a.has("--version"):
	case isShell && a.has("-c", "--command"):
		j.apart(func() { j.embedded(program) })
	case !isShell && a.has("-c", "-e", "-r", "--eval"):
		if program == download {
			j.refuseDownload()
		}
	case piped && isShell:
		input := j.input
		j.apart(func() {
			j.input = ""
			j.embedded(input)
		})
	case piped && j.input == download, strings.Contains(program, "/dev/fd/"+download):
		j.refuseDownload()
	case isShell && strings.HasPrefix(program, "/dev/fd/"):
		j.Unreadable = true
	}
}

// packageTool notices installs, and the tools that set up git hooks.
func (j *judge) packageTool(name string, args []string) {
	verbs := "install uninstall reinstall add remove update upgrade"
	switch strings.TrimRight(name, "0123456789.") {
	case "python":
		if i := slices.Index(args, "-m"); i >= 0 && i+1 < len(args) && args[i+1] != "python" {
			j.packageTool(args[i+1], args[i+2:min(len(args), i+8)])
		}
		return
	case "pre-commit", "lefthook", "husky":
		j.protectRepository(slices.ContainsFunc(args, func(arg string) bool { return oneOf(arg, "install uninstall init") }))
		return
	case "npm", "pnpm", "yarn", "bun":
		verbs += " i ci rm un up"
	case "go":
		verbs = "install get"
	case "uv", "poetry", "pipenv", "pdm", "composer":
		verbs += " sync require"
	case "apt", "apt-get", "dnf", "yum", "zypper", "apk", "brew", "snap", "flatpak":
		verbs += " purge autoremove del"
	case "pip", "pipx", "conda", "mamba", "micromamba", "cargo", "gem", "bundle", "dotnet", "rustup":
	default:
		return
	}
	a := parseArgs(args, "-C --prefix --cwd --filter -w --workspace")
	operands := a.operands
	if len(operands) > 1 && oneOf(operands[0], "pip tool global") {
		operands = operands[1:]
	}
	if len(operands) > 0 && oneOf(operands[0], verbs) && !a.has("--dry-run", "--help") || name == "yarn" && len(args) == 0 {
		j.concern(installs)
	}
}
