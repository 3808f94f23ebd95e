//go:build linux

package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const loopbackGoTest = `package demo

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestServer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := http.Get(server.URL); err != nil || !doublestar.ValidatePattern("**") {
		t.Fatal(err)
	}
}
`

const loopbackNodeTest = `const server = require("http").createServer((_, reply) => reply.end("node passed"));
server.listen(0, () => require("http").get("http://localhost:" + server.address().port, {agent: false}, reply => {
  reply.pipe(process.stdout);
  server.close();
}));
`

const loopbackPythonTest = `import os, socket

def test_server(tmp_path):
    (tmp_path / "file").touch(0o600)
    os.openpty()
    with socket.create_server(("", 0)) as server:
        socket.create_connection(("localhost", server.getsockname()[1])).close()
`

// usersToolchains keeps the real installations and downloads in reach of a world
// that has a home folder of its own.
func usersToolchains(t *testing.T) []string {
	home, _ := os.UserHomeDir()
	out, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	modules, builds, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	// The binaries under test were built with this flag, so the cache is warm for it.
	env := []string{"GOMODCACHE=" + modules, "GOCACHE=" + builds, "GOFLAGS=-vet=off"}
	for name, folder := range map[string]string{"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "PYTHONUSERBASE": ".local"} {
		env = append(env, name+"="+cmp.Or(os.Getenv(name), filepath.Join(home, folder)))
	}
	return env
}

func TestOrdinaryWorkNeedsNoQuestion(t *testing.T) {
	ours := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(moduleDir, name))
		return string(content)
	}
	for line, project := range map[string]struct {
		files
		want string
	}{
		"go test":  {files{"go.mod": ours("go.mod"), "go.sum": ours("go.sum"), "demo_test.go": loopbackGoTest}, "PASS"},
		"npm test": {files{"package.json": `{"scripts": {"test": "node test.js"}}`, "test.js": loopbackNodeTest}, "node passed"},
		"pytest":   {files{"test_demo.py": loopbackPythonTest}, "1 passed"},
		"cargo test --lib": {files{
			"Cargo.toml": "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }\n",
		}, "1 passed"},
		"make -j2": {files{"Makefile": "check: demo\n\t./demo\n", "demo.c": "#include <stdio.h>\nint main(void) { puts(\"c passed\"); }\n"}, "c passed"},
	} {
		t.Run(line, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(line)[0]); err != nil {
				t.Skip(err)
			}
			w := newWorld(t, project.files, bash(line))
			w.env = append(w.env, usersToolchains(t)...)
			w.run("x").ok().confined()
			w.wantResults(project.want)
			lacks(t, w.results()[0], sandboxBlocked, "exit code")
		})
	}
}

func TestTheUsersCachesCannotBePoisoned(t *testing.T) {
	w := newWorld(t, nil, bash("for d in .cache/go-build go/pkg/mod .cargo/registry .npm; do echo x >> ~/$d/entry; done 2>&-; echo kept > $GOCACHE-marker"))
	caches := []string{".cache/go-build", "go/pkg/mod", ".cargo/registry", ".npm"}
	for _, cache := range caches {
		w.write(filepath.Join(w.home, cache, "entry"), "")
	}
	w.run("x").ok().confined()
	for _, cache := range caches {
		w.wantFile(filepath.Join(w.home, cache, "entry"), "")
	}
	w.server.Add(bash("cat $GOCACHE-marker"))
	w.run("x").ok()
	w.wantResults("kept")
}
