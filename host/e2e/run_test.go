package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func TestAnswerGoesToStdoutAndProgressToStderr(t *testing.T) {
	w := newWorld(t, nil, calls(say("Let me look."), bash("echo hi")), say("All \x1b]0;title\x07good."))
	got := w.start("piped\r\nlog\r\n", "run", "look", "here").wait().exits(0, "Let me look.", "→ Bash echo hi")
	if want := "All ␛]0;title␇good.\n"; got.stdout != want {
		t.Errorf("stdout is %q, want %q", got.stdout, want)
	}
	if got, want := w.lastRequest().Messages[0].Text, "look here\n\npiped\nlog"; got != want {
		t.Errorf("the request is %q, want %q", got, want)
	}
	w.wantResults("hi")
}

func TestAnAnswerInPiecesIsPrintedWhole(t *testing.T) {
	w := newWorld(t, nil, modeltest.Reply{Text: "Let me", Cut: true}, bash("true"), modeltest.Reply{Text: "First half, ", Cut: true}, say("second half."))
	if got, want := w.run("explain").ok().stdout, "First half, second half.\n"; got != want {
		t.Errorf("stdout is %q, want %q", got, want)
	}
}

func TestAProjectsSecretIsMaskedInTheFirstRequest(t *testing.T) {
	w := newWorld(t, files{"api/.env": "DB_PASSWORD=fake-4711\n", "AGENTS.md": "Log in with fake-4711."})
	w.wantNowhere(w.run("--json", "is fake-4711 right?").ok(), "fake-4711")
	w.wantNowhere(w.start("login with fake-4711 failed", "run", "--json", "why?").wait().ok(), "fake-4711")
	contains(t, w.lastRequest().Body, "login with [secret:")
}

func TestJSONEndsWithTheResult(t *testing.T) {
	w := newWorld(t, nil, bash("echo x > made.txt"), say("Made it."))
	lines := w.run("--json", "make it").ok().jsonLines()
	last := lines[len(lines)-1]
	if last["type"] != "result" || last["reason"] != "done" || last["text"] != "Made it." || last["steps"] != 2.0 ||
		fmt.Sprint(last["files"]) != "[made.txt]" || last["usage"].(map[string]any)["input"].(float64) <= 0 {
		t.Errorf("the last line is %v", last)
	}

	w.write(w.home+"/.config/bulkhead/config.toml", "url = \n")
	lines = w.run("--json", "again").exits(1).jsonLines()
	if len(lines) != 1 || lines[0]["reason"] != "error" || !strings.Contains(lines[0]["error"].(string), "config.toml") {
		t.Errorf("with broken settings: %v", lines)
	}
}

func TestExitStatuses(t *testing.T) {
	w := newWorld(t, nil)
	w.run().exits(2, "no request")
	w.run("--no-such-flag", "x").exits(2, "no-such-flag")
	w.run("--max-steps", "many", "x").exits(2, "--max-steps")
	w.run("--mode", "plain", "x").exits(2, "plan")
	w.run("--continue", "--resume", "x", "y").exits(2)
	w.run("--continue", "x").exits(1, "no conversation to continue")

	w.server.Add(bash("echo 1"), bash("echo 2"))
	w.run("--max-steps", "2", "x").exits(3, "limit of 2 steps")

	w.server.Add(say(""), say(""), say(""))
	w.run("x").exits(4, "empty replies")
}

func TestInterruptKeepsTheConversationWhole(t *testing.T) {
	w := newWorld(t, nil, calls(bash("touch started; sleep 600"), bash("touch never")))
	r := w.start("", "run", "wait")
	w.until("the command starts", func() bool { return w.exists("started") })
	w.must(r.Process.Signal(os.Interrupt))
	r.wait().exits(130)

	w.server.Add(modeltest.Reply{Text: "Half a thou", Hang: true})
	r = w.start("", "run", "--continue", "go on")
	w.until("the request arrives", func() bool { return len(w.server.Requests()) == 2 })
	w.must(r.Process.Signal(os.Interrupt))
	r.wait().exits(130)

	w.run("--continue", "and now?").ok()
	w.wantResults("interrupted", "Not run")
	if w.exists("never") {
		t.Error("a call ran after the interrupt")
	}
}

func TestLineModeAsksBeforeACommand(t *testing.T) {
	w := newWorld(t, nil, bash("touch a"), bash("touch b"), say("Done one."), say("Second."))
	got := w.converse([]string{"first", "y", "not that one", "second"}, "--approval", "strict").exits(0, "touch a", "touch b")
	contains(t, got.stdout, "Done one.", "Second.")
	w.wantResults("", "not that one")
	if !w.exists("a") || w.exists("b") {
		t.Error("only the approved command should have run")
	}
}
