package brief

import (
	"encoding/json"
	"slices"
	"strings"
)

// useful ranks the commands worth naming. Others, such as deploy, are not.
var useful = []string{"test", "check", "build", "lint", "typecheck", "fmt", "format"}

func usefulness(command string) int {
	return slices.IndexFunc(useful, func(word string) bool { return strings.Contains(command, word) })
}

var kinds = []struct {
	name     string
	markers  []string
	commands func(*project) []string
}{
	{"Go", []string{"go.mod", "go.work"}, always("go test ./...")},
	{"Rust", []string{"Cargo.toml"}, always("cargo test")},
	{"Node", []string{"package.json"}, (*project).scripts},
	{"Python", []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"}, (*project).pytest},
	{"Maven", []string{"pom.xml"}, wrapped("mvnw", "mvn")},
	{"Gradle", []string{"build.gradle", "build.gradle.kts"}, wrapped("gradlew", "gradle")},
	{".NET", []string{"*.sln", "*.csproj"}, always("dotnet build")},
	{"CMake", []string{"CMakeLists.txt"}, always()},
	{"Ruby", []string{"Gemfile"}, always()},
	{"PHP", []string{"composer.json"}, always()},
}

func always(commands ...string) func(*project) []string {
	return func(*project) []string { return commands }
}

func wrapped(wrapper, program string) func(*project) []string {
	return func(p *project) []string {
		if p.find(wrapper) != "" {
			return []string{"./" + wrapper + " test"}
		}
		return []string{program + " test"}
	}
}

func (p *project) scripts() []string {
	var manifest struct{ Scripts map[string]string }
	if json.Unmarshal([]byte(p.read(p.find("package.json"))), &manifest) != nil {
		return nil
	}
	runner := "npm"
	if lock := p.find("pnpm-lock.yaml", "yarn.lock", "bun.lock*"); lock != "" {
		runner = lock[:strings.IndexAny(lock, "-.")]
	}
	var commands []string
	for _, name := range useful {
		// npm init writes a test script that only fails.
		if script := manifest.Scripts[name]; script != "" && !strings.Contains(script, "no test specified") {
			commands = append(commands, runner+" run "+name)
		}
	}
	return commands
}

func (p *project) pytest() []string {
	mentions := func(name string) bool { return strings.Contains(p.read(p.find(name)), "pytest") }
	if p.find("pytest.ini", "conftest.py") != "" || slices.ContainsFunc([]string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt"}, mentions) {
		return []string{"pytest"}
	}
	return nil
}

func (p *project) makeTargets() []string {
	var commands []string
	for line := range strings.Lines(p.read(p.find("GNUmakefile", "Makefile"))) {
		targets, rest, ok := strings.Cut(line, ":")
		if !ok || strings.HasPrefix(rest, "=") || strings.ContainsAny(targets, "=\t#") {
			continue
		}
		for target := range strings.FieldsSeq(targets) {
			if slices.Contains(useful, target) && !slices.Contains(commands, "make "+target) {
				commands = append(commands, "make "+target)
			}
		}
	}
	return commands
}
