package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

func TestRealFilesystemServer(t *testing.T) {
	program := installed(t, "mcp-server-filesystem")
	w := newWorld(t, files{"kept.txt": "before"})
	w.configure(patientStart + fmt.Sprintf("[mcp.fs]\ncommand = %q\nargs = [%q, %q]\nwrite = true\n", program, w.dir, w.outside))
	write := func(path string) args { return args{"path": path, "content": "after"} }
	w.server.Add(call("mcp__fs__write_file", write(w.outside+"/out.txt")), call("mcp__fs__write_file", write(w.path("new.txt"))),
		call("mcp__fs__write_file", write(w.path("kept.txt"))), call("mcp__fs__read_text_file", args{"path": w.path("kept.txt")}))
	w.run("go").ok()
	w.wantResults(fmt.Sprintf("allow_write = [%q] under [mcp.fs]", w.outside), "Successfully", "Successfully", "after")
	if got := w.results()[3]; got != "after" || w.exists(w.outside+"/out.txt") {
		t.Errorf("read %q, or wrote outside the grant", got)
	}
	w.wantFile("new.txt", "after")
	w.bulkhead("undo").ok()
	if w.wantFile("kept.txt", "before"); w.exists("new.txt") {
		t.Error("undo left what the server made")
	}
}

func TestRealEverythingServer(t *testing.T) {
	program := installed(t, "mcp-server-everything")
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t, nil, call("mcp__s__get-sum", args{"a": 2, "b": 3}), call("mcp__s__get-tiny-image", args{}),
				call("mcp__s__get-structured-content", args{"location": "Chicago"}), call("mcp__s__get-resource-reference", args{}),
				call("mcp__s__get-resource-links", args{"count": 1}), call("mcp__s__get-roots-list", args{}),
				call("mcp__s__trigger-long-running-operation", args{"duration": 0.4, "steps": 4}))
			server := fmt.Sprintf("command = %q\n", program)
			if transport == "http" {
				server = fmt.Sprintf("url = \"http://%s/mcp\"\n", w.serveEverything(program))
			}
			w.configure(patientStart + "[mcp.s]\n" + server)
			contains(t, w.run("--json", "go").ok().stdout, `"1/4"`)
			w.wantResults("is 5", "logo", `"temperature"`, "plaintext resource", "[Link: demo://", "file://"+w.dir, "completed")
			contains(t, w.lastRequest().Body, "data:image/png;base64,iVBOR")
			if n := strings.Count(w.results()[2], "temperature"); n != 1 {
				t.Errorf("the structured content came %d times", n)
			}
		})
	}
}

// serveEverything keeps the server on loopback, which it has no option for.
func (w *world) serveEverything(program string) (address string) {
	w.write(w.outside+"/loopback.cjs", `const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (_, ready) {
  return listen.call(this, 0, "127.0.0.1", () => {
    require("fs").writeFileSync(__dirname + "/address", "127.0.0.1:" + this.address().port);
    ready();
  });
};`)
	cmd := exec.CommandContext(w.t.Context(), "node", "--require", w.outside+"/loopback.cjs", program, "streamableHttp")
	w.must(cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
	w.until("the server listens", func() bool { return w.exists(w.outside+"/address") && w.read(w.outside+"/address") != "" })
	return w.read(w.outside + "/address")
}

// The launchers download a package that runs the test server, from a registry of the test's own.
func TestMCPLaunchersNameTheGrantThatTheyLack(t *testing.T) {
	for launcher, c := range map[string]struct{ args, variable string }{
		"npx": {`["-y", "tiny"]`, "npm_config_registry"},
		"uvx": {`["tiny"]`, "UV_DEFAULT_INDEX"},
	} {
		t.Run(launcher, func(t *testing.T) {
			installed(t, launcher)
			w := newWorld(t, nil)
			registry := tinyRegistry(t, testServer(t, "mcp-server"))
			w.write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"s": {"command": %q, "args": %s, "env": {%q: "http://%s"}}}}`, launcher, c.args, c.variable, registry))
			w.configure(patientStart)
			w.bulkhead("trust", "--yes").ok()
			grant := fmt.Sprintf("allow_hosts = [\"localhost:%d\"]", registry.(*net.TCPAddr).Port)
			w.run("go").exits(0, grant+" under [mcp.s]")

			w.configure(patientStart + "[mcp.s]\n" + grant)
			w.server.Add(served("count", ""))
			w.run("go").ok()
			w.wantResults("count 1")
		})
	}
}

func tinyRegistry(t *testing.T, server string) net.Addr {
	const wheelName = "tiny-1.0-py3-none-any.whl"
	script := "#!/bin/sh\nexec " + server + "\n"
	var tarball, wheel bytes.Buffer
	compressor := gzip.NewWriter(&tarball)
	packer := tar.NewWriter(compressor)
	for name, content := range (files{"package.json": `{"name": "tiny", "version": "1.0.0", "bin": "run"}`, "run": script}) {
		_ = packer.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(content))})
		_, _ = io.WriteString(packer, content)
	}
	zipper := zip.NewWriter(&wheel)
	for name, content := range (files{
		"tiny.py":                             fmt.Sprintf("import os\ndef main(): os.execv(%q, ['tiny'])\n", server),
		"tiny-1.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
		"tiny-1.0.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"tiny-1.0.dist-info/entry_points.txt": "[console_scripts]\ntiny = tiny:main\n",
		"tiny-1.0.dist-info/RECORD":           "",
	}) {
		file, _ := zipper.Create(name)
		_, _ = io.WriteString(file, content)
	}
	packer.Close()
	compressor.Close()
	zipper.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := files{
			"/tiny":         `{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "tiny", "version": "1.0.0", "bin": {"tiny": "run"}, "dist": {"tarball": "http://` + r.Host + `/tiny.tgz"}}}}`,
			"/tiny.tgz":     tarball.String(),
			"/tiny/":        `<html><a href="/` + wheelName + `">` + wheelName + `</a>`,
			"/" + wheelName: wheel.String(),
		}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, page)
	}))
	t.Cleanup(registry.Close)
	return registry.Listener.Addr()
}
