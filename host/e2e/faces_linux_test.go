package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/tidwall/gjson"
)

// face drives one of Bulkhead's interfaces, as cheaply as can be: the emulator and the
// schemas that tests use would take longer than what is measured.
type face interface {
	// open goes as far as the prompt. saved, if set, is the conversation to go on with.
	open(saved string, flags ...string)
	// ask enters a request or a slash command, approves what is asked, and waits for want.
	ask(line, want string)
	// flood sends much text with a request, in the way that is natural to the interface.
	flood(text, want string)
	// list shows the saved conversations.
	list(want string)
	leave()
}

// rig is a world with a meter.
type rig struct {
	*world
	meter
}

// program is bulkhead with no limit on its time.
func (r *rig) program(arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), binDir+"/bulkhead", arguments...)
	cmd.Dir, cmd.Env = r.dir, append([]string{"TERM=xterm-256color"}, r.env...)
	return cmd
}

// runFace starts a process for each line.
type runFace struct {
	*rig
	flags []string
}

func (f *runFace) open(saved string, flags ...string) {
	if f.flags = append([]string{"run", "--yes"}, flags...); saved != "" {
		f.flags = append(f.flags, "--continue")
	}
}

func (f *runFace) do(input, want string, arguments ...string) {
	var output bytes.Buffer
	cmd := f.program(arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
	f.must(cmd.Start())
	_ = f.track(cmd)() // Some inputs are meant to be refused.
	contains(f.t, output.String(), want)
}

func (f *runFace) ask(line, want string) {
	if command, ok := strings.CutPrefix(line, "/"); ok {
		f.do("", want, command)
	} else {
		f.do("", want, append(f.flags, line)...)
	}
}

func (f *runFace) flood(text, want string) { f.do(text, want, append(f.flags, "look")...) }
func (f *runFace) list(want string)        { f.do("", want, "history") }
func (f *runFace) leave()                  {}

// terminalFace looks for words in the bytes that reach a pseudo-terminal.
type terminalFace struct {
	*rig
	cmd  *exec.Cmd
	tty  *os.File
	wait func() error
	// unread is what came after the last words that were seen.
	unread []byte
}

func (f *terminalFace) open(saved string, flags ...string) {
	if saved != "" {
		flags = append(flags, "--continue")
	}
	f.cmd = f.program(flags...)
	var err error
	f.tty, err = pty.StartWithSize(f.cmd, &pty.Winsize{Rows: 40, Cols: 120})
	f.must(err)
	f.wait, f.unread = f.track(f.cmd), nil
	if saved != "" {
		f.see("Finished.")
	} else {
		f.see("Ask for anything")
	}
}

func (f *terminalFace) press(keys string) {
	_, err := f.tty.WriteString(keys)
	f.must(err)
}

// see waits for any of the texts, and returns it.
func (f *terminalFace) see(texts ...string) string {
	stuck := time.AfterFunc(patience, func() { _ = f.cmd.Process.Kill() })
	defer stuck.Stop()
	for buffer := make([]byte, 64<<10); ; {
		for _, text := range texts {
			if _, rest, found := bytes.Cut(f.unread, []byte(text)); found {
				f.unread = rest
				return text
			}
		}
		n, err := f.tty.Read(buffer)
		if err != nil {
			f.t.Fatalf("waiting for %q: %v, after %q", texts, err, f.unread)
		}
		f.unread = append(f.unread[max(len(f.unread)-1000, 0):], buffer[:n]...)
	}
}

func (f *terminalFace) ask(line, want string) {
	for f.press(line + "\r"); f.see(want, "yes, once") != want; {
		f.press("\r")
	}
	if strings.HasSuffix(want, "Finished.") {
		f.see("✓")
	}
}

func (f *terminalFace) flood(text, want string) {
	go func() { _, _ = f.tty.WriteString("\x1b[200~" + text + "\x1b[201~\r") }() // see reports a failure.
	f.see(want)
}

func (f *terminalFace) list(want string) {
	f.ask("/history", "Which conversation?")
	f.ask("", want)
}

func (f *terminalFace) leave() {
	f.press("\x15/quit\r")
	// Linux ends a pseudo-terminal with an error.
	for output := bufio.NewReader(f.tty); ; {
		if text, err := output.ReadString('c'); err != nil {
			break
		} else if strings.HasSuffix(text, ansi.RequestPrimaryDeviceAttributes) {
			f.press(ansi.PrimaryDeviceAttributes(62))
		}
	}
	f.must(f.wait())
	f.tty.Close()
}

// editorFace speaks the Agent Client Protocol.
type editorFace struct {
	*rig
	in      io.WriteCloser
	out     *bufio.Reader
	wait    func() error
	session string
}

func (f *editorFace) open(saved string, flags ...string) {
	cmd := f.program(append([]string{"acp"}, flags...)...)
	out, err := cmd.StdoutPipe()
	f.must(err)
	f.in, err = cmd.StdinPipe()
	f.must(err)
	f.must(cmd.Start())
	f.wait, f.out = f.track(cmd), bufio.NewReaderSize(out, 64<<10)
	f.request("initialize", args{"protocolVersion": 1}, "bulkhead")
	if f.session = saved; saved != "" {
		f.request("session/load", args{"sessionId": saved, "cwd": f.dir, "mcpServers": []args{}}, "Finished.")
	} else {
		f.session = f.request("session/new", args{"cwd": f.dir, "mcpServers": []args{}}, "sessionId").Get("sessionId").Str
	}
}

func (f *editorFace) send(message args) {
	message["jsonrpc"] = "2.0"
	f.must(json.NewEncoder(f.in).Encode(message))
}

func (f *editorFace) request(method string, params args, want string) gjson.Result {
	f.send(args{"id": "mine", "method": method, "params": params})
	for seen := false; ; {
		line, err := f.out.ReadString('\n')
		f.must(err)
		seen = seen || strings.Contains(line, want)
		switch id := gjson.Get(line, "id"); {
		case id.Str == "mine" && !seen:
			f.t.Fatalf("%s ended without %q: %.500s", method, want, line)
		case id.Str == "mine":
			return gjson.Get(line, "result")
		case id.Exists():
			f.send(args{"id": id.Value(), "result": selected("once")})
		}
	}
}

func (f *editorFace) ask(line, want string) {
	f.request("session/prompt", promptOf(f.session, line), want)
}

func (f *editorFace) flood(text, want string) {
	resource := args{"type": "resource", "resource": args{"uri": "file://" + f.path("open.txt"), "text": text}}
	f.request("session/prompt", promptOf(f.session, "look", resource), want)
}

func (f *editorFace) list(want string) { f.request("session/list", args{"cwd": f.dir}, want) }

func (f *editorFace) leave() {
	f.in.Close()
	_, _ = io.Copy(io.Discard, f.out) // The wait tells what went wrong.
	f.must(f.wait())
}
