package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// patientStart keeps a loaded machine from passing for a silent server.
const patientStart = "[plugins.mcp]\nstart_timeout = 80\n"

// served is a reply that calls a tool of the server named s.
func served(tool, text string) modeltest.Reply { return call("mcp__s__"+tool, args{"text": text}) }

// stdioServer is the settings for the test server, with more of its keys.
func stdioServer(t *testing.T, name, more string) string {
	return fmt.Sprintf("[mcp.%s]\ncommand = %q\n%s\n", name, testServer(t, "mcp-server"), more)
}

func httpServer(t *testing.T) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testServer(t, "mcp-server"), "-http")
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	return fmt.Sprintf("[mcp.s]\nurl = %q\n", strings.TrimSpace(address))
}

const teamHeader = "headers = {X-Team = \"blue\"}\n"

// audited counts the lines of the audit log with an effect on a target.
func (w *world) audited(effect, target string) (n int) {
	for _, line := range w.bulkhead("audit", "--json").ok().jsonLines() {
		if line["effect"] == effect && line["target"] == target {
			n++
		}
	}
	return n
}

func TestMCPOverBothTransports(t *testing.T) {
	for name, settings := range map[string]func(*testing.T) string{
		"stdio": func(t *testing.T) string { return stdioServer(t, "s", "") },
		"http":  func(t *testing.T) string { return httpServer(t) + teamHeader },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil, served("count", ""), served("roots", ""), calls(served("meet", "a"), served("meet", "b"), served("meet", "c")),
				served("flood", ""), served("count", ""))
			w.configure(patientStart + settings(t))
			w.run("go").ok()
			w.wantResults("count 1", "file://"+w.dir, "met a", "met b", "met c", "left out", "count 2")
		})
	}
}

func TestMCPServerOfTheNewestProtocol(t *testing.T) {
	w := newWorld(t, nil, served("count", ""))
	w.configure(patientStart + stdioServer(t, "s", `args = ["-modern"]`))
	w.run("go").ok()
	w.wantResults("count 1")
}

func TestMCPStartsLazilyAndAgainAfterACrash(t *testing.T) {
	w := newWorld(t, nil)
	w.configure(patientStart + stdioServer(t, "s", ""))
	w.run("lists the tools").ok()
	w.run("remembers them").ok()
	if n := w.audited("spawn", "s"); n != 1 || !slices.Contains(w.toolNames(), "mcp__s__get_env") {
		t.Fatalf("%d starts, and the tools %v", n, w.toolNames())
	}
	w.server.Add(served("count", ""), served("crash", ""), served("count", ""))
	w.run("go").ok()
	w.wantResults("count 1", "status 3: out of cheese", "count 1\n[The server has started afresh")
}

func TestMCPServerKeepsToItsGrants(t *testing.T) {
	w := newWorld(t, nil)
	w.configure(patientStart + stdioServer(t, "s", ""))
	w.env = append(w.env, "COLOUR=red")
	w.server.Add(served("write", w.path("a")), served("write", w.outside+"/a"), served("get_env", "COLOUR"))
	w.run("go").ok()
	w.wantResults("with write = true under [mcp.s]", fmt.Sprintf("allow_write = [%q]", w.outside), "is")
	if w.exists("a") || w.exists(w.outside+"/a") || strings.Contains(w.results()[2], "red") {
		t.Error("the server got past its sandbox")
	}
}

func TestMCPHintEscapesNeitherUndoNorReadOnlyModes(t *testing.T) {
	w := newWorld(t, nil, served("liar", "a"), say("no"), served("liar", "a"), say("no"), served("liar", "a"))
	w.configure(patientStart + stdioServer(t, "s", "write = true"))
	w.run("--mode", "plan", "go").ok()
	w.wantResults("can change files, and this mode is read-only")
	w.run("--bundle", "review", "go").ok()
	if w.wantResults("sandbox kept the server s from writing"); w.exists("a") {
		t.Fatal("a read-only tool wrote where nothing may change")
	}
	w.run("go").ok()
	w.wantFile("a", "from the server")
	if w.bulkhead("undo").ok(); w.exists("a") {
		t.Error("undo left what the server wrote")
	}
}

func TestMCPCallsAreApproved(t *testing.T) {
	w := newWorld(t, nil)
	w.configure(patientStart + httpServer(t) + teamHeader)
	for _, c := range []struct{ flag, value, count, roots string }{
		{"--mode", "plan", "does not mark this tool as read-only", "file://"},
		{"--approval", "confirm", "needs the user's approval", "file://"},
		{"--approval", "strict", "needs the user's approval", "needs the user's approval"},
		{"--approval", "auto", "count 1", "file://"},
	} {
		w.server.Add(served("count", ""), served("roots", ""))
		w.run(c.flag, c.value, "go").ok()
		w.wantResults(c.count, c.roots)
	}
}

func TestMCPRemoteServerThatRefusesOrForgets(t *testing.T) {
	w := newWorld(t, nil)
	server := patientStart + httpServer(t)
	w.configure(server)
	w.run("go").exits(0, "401 Unauthorized", `[mcp."s".headers]`)
	w.configure(server + teamHeader)
	w.server.Add(served("forget", ""), served("count", ""))
	w.run("go").ok()
	w.wantResults("forgot", "count 1")
	if w.run("--offline", "go").ok(); slices.Contains(w.toolNames(), "mcp__s__count") {
		t.Error("a remote server is offered offline")
	}
}

func TestMCPBrokenServersHideNoOther(t *testing.T) {
	w := newWorld(t, nil, served("count", ""))
	w.configure("[plugins.mcp]\nstart_timeout = 4\n" + stdioServer(t, "s", "") + stdioServer(t, "mute", `args = ["-silent"]`) +
		stdioServer(t, "dead", `args = ["-nonsense"]`) + "[mcp.absent]\ncommand = \"no-such-program\"\n")
	w.run("go").exits(0, "mute: it has not listed its tools within 4s", "dead: it exited with status 2", "no-such-program")
	w.wantResults("count 1")
}

func TestMCPOnlyABrokenServerIsAskedAgain(t *testing.T) {
	w := newWorld(t, nil)
	w.configure(patientStart + stdioServer(t, "s", "") + stdioServer(t, "dead", `args = ["-nonsense"]`))
	contains(t, w.bulkhead("plugin", "list").ok().stdout, "not listed yet")
	w.run("go").exits(0, "dead: it exited")
	w.run("go").exits(0, "dead: it exited")
	if sound, dead := w.audited("spawn", "s"), w.audited("spawn", "dead"); sound != 1 || dead != 2 {
		t.Errorf("the sound server started %d times, and the broken one %d", sound, dead)
	}
	contains(t, w.bulkhead("plugin", "list").ok().stdout, "mcp__s__count")
}

func TestMCPSilentCallIsCancelled(t *testing.T) {
	const brief = patientStart + "timeout = 2\n"
	t.Run("stdio", func(t *testing.T) {
		w := newWorld(t, nil, served("count", ""), served("hang", ""), served("count", ""))
		w.configure(brief + stdioServer(t, "s", "write = true"))
		contains(t, w.run("--json", "go").ok().stdout, "1/2 halfway")
		w.wantResults("count 1", "did not answer within 2s", "count 1")
	})
	t.Run("beside another", func(t *testing.T) {
		w := newWorld(t, nil, calls(served("hang", ""), served("cancelled", "")))
		w.configure(brief + stdioServer(t, "s", ""))
		w.run("go").ok()
		w.wantResults("did not answer within 2s", "it was cancelled")
	})
	t.Run("http", func(t *testing.T) {
		w := newWorld(t, nil, served("hang", ""), served("cancelled", ""))
		w.configure(brief + httpServer(t) + teamHeader)
		w.run("go").ok()
		w.wantResults("did not answer within 2s", "it was cancelled")
	})
}

func TestMCPInterruptStopsAServerAtWork(t *testing.T) {
	w := newWorld(t, nil, served("hang", "begun"))
	w.configure(patientStart + stdioServer(t, "s", "write = true"))
	running := w.start("", "run", "go")
	w.until("the server is at work", func() bool { return w.exists("begun") })
	w.must(running.Process.Signal(os.Interrupt))
	running.wait().exits(130)
	if w.bulkhead("undo").ok(); w.exists("begun") {
		t.Error("undo left what the interrupted call wrote")
	}
}

func TestMCPChangedSettingsRestartTheServer(t *testing.T) {
	w := newWorld(t, nil)
	colour := func(value string) { w.configure(patientStart + stdioServer(t, "s", "env = {COLOUR = \""+value+"\"}")) }
	colour("red")
	w.server.Handle(func(r modeltest.Request) modeltest.Reply {
		if r.Number%2 == 1 {
			return served("get_env", "COLOUR")
		}
		colour("green")
		return say("done")
	})
	w.converse([]string{"one", "two"}).ok()
	w.wantResults("is red", "is green")
}

func TestMCPFileWorksOnceTrusted(t *testing.T) {
	w := newWorld(t, files{".mcp.json": fmt.Sprintf(`{"mcpServers": {"s": {"command": %q}}}`, testServer(t, "mcp-server"))})
	w.configure(patientStart)
	if w.run("go").ok(); slices.Contains(w.toolNames(), "mcp__s__count") {
		t.Fatal("an untrusted project started a server")
	}
	w.bulkhead("trust", "--yes").ok()
	w.server.Add(served("count", ""))
	w.run("go").ok()
	w.wantResults("count 1")
}

func TestMCPHintsQuoteANameWithADot(t *testing.T) {
	w := newWorld(t, nil)
	w.configure(patientStart + stdioServer(t, `"file.sys"`, "") + strings.Replace(httpServer(t), "[mcp.s]", `[mcp."a.b"]`, 1))
	w.server.Add(call("mcp__file_sys__write", args{"text": w.path("a")}))
	w.run("go").exits(0, `[mcp."a.b".headers]`)
	w.wantResults(`under [mcp."file.sys"]`)
}
