package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// The design's rules on who may import whom, tests included.
func TestImportRules(t *testing.T) {
	t.Parallel()
	const module = "example.com/bulkhead/"
	forbidden := map[string][]string{
		"host":    {module + "plugins"},
		"plugins": {module + "host", module + "config", module + "sdk/protocol", "google.golang.org/grpc", "github.com/hashicorp/go-plugin"},
		"sdk":     {module + "host", module + "config", module + "plugins"},
		"config":  {module + "host", module + "plugins"},
	}
	// Outside the gate's own machinery, nothing in the host changes the workspace.
	mayOpenWorkspace := " host/gate host/undo host/session host/workspace "

	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}} | {{join .TestImports " "}} {{join .XTestImports " "}}`, "./...")
	cmd.Dir = moduleDir
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		imports := strings.Fields(line)
		name := strings.TrimPrefix(imports[0], module)
		parts := append(strings.Split(name, "/"), "")
		if _, known := forbidden[parts[0]]; !known {
			t.Errorf("%s is outside host, plugins, sdk and config", name)
		}
		for _, imported := range imports[1:] {
			for _, prefix := range forbidden[parts[0]] {
				if strings.HasPrefix(imported, prefix) {
					t.Errorf("%s imports %s", name, imported)
				}
			}
		}
		source, _, _ := strings.Cut(line, "|")
		if strings.Contains(source, " "+module+"host/workspace ") && !strings.Contains(mayOpenWorkspace, " host/"+parts[1]+" ") {
			t.Errorf("%s can write to the workspace past the gate", name)
		}
	}
}
