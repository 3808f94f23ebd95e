package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/sandbox/plan"
)

// planJail turns a Jail into paths.
func (r *Runner) planJail(p *launch, c Command) error {
	p.Mode, p.Env = plan.Plugin, c.Env
	if c.Jail.SocketDir != "" {
		p.Temp = resolve(c.Jail.SocketDir)
	}
	needs := []string{
		p.Path, "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/etc/ld.so.cache",
		"/usr/share/zoneinfo", "/etc/localtime", "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
	}
	if words := shebang(p.Path); words != nil {
		interpreter, err := findInterpreter(words)
		if err != nil {
			return fmt.Errorf("cannot run %s: %w", p.Path, err)
		}
		p.Path, p.Argv = interpreter[0], slices.Concat(interpreter, []string{p.Path}, p.Argv[1:])
		// Node.js does not start without the last two.
		needs = slices.Concat(needs, installation(p.Path), installation(resolve(p.Path)), []string{"/etc/ssl/openssl.cnf", "/usr/share/nodejs"})
	}
	hidden := resolveAll(c.Jail.Hide)
	p.Read = slices.Concat(resolveAll(needs), outside(resolveAll(c.Jail.Read), hidden))
	p.Hide = slices.Concat(except(credentials(r.dirs), p.Read), private(r.dirs), []string{"/dev", "/proc"}, hidden)
	return nil
}

// shebang returns the words after #!, or nil if the file is not a script.
func shebang(path string) []string {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 256))
	line, _, _ := strings.Cut(string(start), "\n")
	if rest, ok := strings.CutPrefix(line, "#!"); ok && strings.TrimSpace(rest) != "" {
		return strings.Fields(rest)
	}
	return nil
}

// findInterpreter does the work of env, since a plugin cannot start a second
// program. For the same reason it passes over version managers' shim scripts.
func findInterpreter(words []string) ([]string, error) {
	candidates := words[:1]
	if filepath.Base(words[0]) == "env" {
		words = slices.DeleteFunc(words[1:], func(word string) bool { return word == "-S" })
		if len(words) == 0 {
			return nil, errors.New("its #! line names no interpreter")
		}
		candidates = nil
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			candidates = append(candidates, filepath.Join(dir, words[0]))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(path) && shebang(path) == nil {
			return append([]string{path}, words[1:]...), nil
		}
	}
	return nil, fmt.Errorf("its interpreter %s is missing or is itself a script; put the real one's full path in the #! line", words[0])
}

// installation lists an interpreter with its libraries, or a virtual environment.
func installation(interpreter string) []string {
	prefix := filepath.Dir(filepath.Dir(interpreter))
	return []string{interpreter, filepath.Join(prefix, "lib"), filepath.Join(prefix, "lib64"), filepath.Join(prefix, "pyvenv.cfg")}
}
