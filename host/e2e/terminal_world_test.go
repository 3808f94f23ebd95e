//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"example.com/bulkhead/host/model/modeltest"
)

const (
	keyEsc      = "\x1b[27u" // Unlike a bare ESC, this cannot run together with the next key.
	keyCtrlC    = "\x03"
	keyCtrlO    = "\x0f"
	keyUp       = "\x1b[A"
	keyDown     = "\x1b[B"
	keyShiftTab = "\x1b[Z"
	rows        = 24
	// idle is in the box whenever nothing runs and nothing is typed.
	idle = "│ Ask for anything"
)

// terminalWorld has a server that plays the script, and answers warming apart from it.
func terminalWorld(t *testing.T, workspace files, script ...modeltest.Reply) *world {
	w := newWorld(t, workspace)
	var mu sync.Mutex
	w.server.Handle(func(r modeltest.Request) (reply modeltest.Reply) {
		mu.Lock()
		defer mu.Unlock()
		if isWarming(r) || len(script) == 0 {
			return say("Done.")
		}
		reply, script = script[0], script[1:]
		return reply
	})
	return w
}

func isWarming(r modeltest.Request) bool { return strings.HasSuffix("\n"+r.Last().Text, "\n.") }

// lastAsked is the latest request that was not for warming.
func (w *world) lastAsked() (last modeltest.Request) {
	for _, r := range w.server.Requests() {
		if !isWarming(r) {
			last = r
		}
	}
	return last
}

// screen is bulkhead in a pseudo-terminal, as an emulator shows it.
type screen struct {
	t   testing.TB
	cmd *exec.Cmd
	tty *os.File

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
	drawn    chan struct{}
}

func (w *world) terminal(columns int, arguments ...string) *screen {
	cmd := w.command(arguments...)
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	return openScreen(w.t, cmd, columns)
}

func openScreen(t testing.TB, cmd *exec.Cmd, columns int) *screen {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: rows, Cols: uint16(columns)})
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, cmd: cmd, tty: tty, emulator: vt.NewEmulator(columns, rows), drawn: make(chan struct{}, 1)}
	go func() { _, _ = io.Copy(tty, s.emulator) }()
	go func() { _, _ = io.Copy(s, tty) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		tty.Close()
	})
	return s
}

func (s *screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(output)
	select {
	case s.drawn <- struct{}{}:
	default:
	}
	return s.emulator.Write(output)
}

// visible is the screen, and all is that with the scrollback above it.
func (s *screen) visible() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

func (s *screen) all() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, line := range s.emulator.Scrollback().Lines() {
		text.WriteString(line.String() + "\n")
	}
	return text.String() + s.emulator.String()
}

func (s *screen) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

func (s *screen) until(what string, shown func() bool) *screen {
	s.t.Helper()
	for giveUp := time.After(patience / 2); !shown(); {
		select {
		case <-s.drawn:
		case <-giveUp:
			s.t.Fatalf("gave up waiting for %s in:\n%s", what, s.all())
		}
	}
	return s
}

// see waits until the texts are there in this order, wherever their lines break.
func (s *screen) see(texts ...string) *screen {
	s.t.Helper()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return s.until(fmt.Sprintf("%q", texts), func() (found bool) {
		rest := squeeze(s.all())
		for _, text := range texts {
			if _, rest, found = strings.Cut(rest, squeeze(text)); !found {
				break
			}
		}
		return found
	})
}

// once waits until each text is there exactly once, as it is when no drawing is half done.
func (s *screen) once(texts ...string) *screen {
	s.t.Helper()
	for _, text := range texts {
		s.until(fmt.Sprintf("exactly one %q", text), func() bool { return strings.Count(s.all(), text) == 1 })
	}
	return s
}

// cursorAt waits for the real cursor, where an input method composes, to reach a column.
func (s *screen) cursorAt(column int) *screen {
	s.t.Helper()
	return s.until(fmt.Sprint("the cursor in column ", column), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.emulator.CursorPosition().X == column
	})
}

func (s *screen) press(keys ...string) *screen {
	s.t.Helper()
	if _, err := s.tty.WriteString(strings.Join(keys, "")); err != nil {
		s.t.Fatal(err)
	}
	return s
}

func (s *screen) enter(line string) *screen { return s.press(line, "\r") }

func (s *screen) resize(columns int) *screen {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(columns, rows)
	if err := pty.Setsize(s.tty, &pty.Winsize{Rows: rows, Cols: uint16(columns)}); err != nil {
		s.t.Fatal(err)
	}
	return s
}

func (s *screen) exits() {
	s.t.Helper()
	if err := s.cmd.Wait(); err != nil {
		s.t.Fatalf("%v\n%s", err, s.all())
	}
}
