package verify

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const maxManifest = 1 << 20

// project reads the files at the top of the workspace.
type project struct{ call *sdk.Call }

// testCommand names the usual way to run the project's tests, or is empty. It is
// always text of ours, never a line from the project.
func testCommand(call *sdk.Call) string {
	p := project{call}
	switch {
	case strings.Contains("\n"+p.read("Makefile"), "\ntest:"):
		return "make test"
	case p.has("go.mod"):
		return "go test ./..."
	case p.has("Cargo.toml"):
		return "cargo test"
	case p.hasTestScript():
		return p.packageManager() + " test"
	case p.has("gradlew"):
		return "./gradlew test"
	case p.has("build.gradle", "build.gradle.kts"):
		return "gradle test"
	case p.has("mvnw"):
		return "./mvnw test"
	case p.has("pom.xml"):
		return "mvn test"
	case p.has("pytest.ini", "conftest.py") || strings.Contains(p.read("pyproject.toml")+p.read("requirements.txt"), "pytest"):
		return "pytest"
	case p.has("manage.py"):
		return "python manage.py test"
	case p.hasDotnetProject():
		return "dotnet test"
	}
	return ""
}

func (p project) file(name string) (tree.File, bool) {
	file, info, err := tree.Stat(p.call, name)
	return file, err == nil && !info.IsDir()
}

func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := p.file(name)
		return ok
	})
}

// read takes a file that it cannot read for an empty one.
func (p project) read(name string) string {
	file, ok := p.file(name)
	if !ok {
		return ""
	}
	content, _ := source.Head(file, maxManifest)
	decoded, _, _ := text.Decode(content)
	return decoded
}

func (p project) hasTestScript() bool {
	var manifest struct{ Scripts struct{ Test string } }
	err := json.Unmarshal([]byte(p.read("package.json")), &manifest)
	// npm init writes a script that only says that there are no tests.
	return err == nil && manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
}

func (p project) packageManager() string {
	switch {
	case p.has("pnpm-lock.yaml"):
		return "pnpm"
	case p.has("yarn.lock"):
		return "yarn"
	case p.has("bun.lock", "bun.lockb"):
		return "bun run"
	}
	return "npm"
}

func (p project) hasDotnetProject() bool {
	entries, _ := os.ReadDir(p.call.Workspace)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasSuffix(e.Name(), ".sln") || strings.HasSuffix(e.Name(), ".csproj")
	})
}
