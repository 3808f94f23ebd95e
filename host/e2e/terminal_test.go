//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// held is a command that runs until the test makes the file "go".
const held = "until [ -e go ]; do sleep 0.02; done"

func TestTerminalAtEachWidth(t *testing.T) {
	t.Parallel()
	for columns, resized := range map[int]int{40: 80, 80: 200, 200: 40} {
		t.Run(fmt.Sprint(columns), func(t *testing.T) {
			w := terminalWorld(t, nil,
				call("Write", args{"file_path": "a.txt", "content": "alpha\n"}), say("I wrote **it**."),
				bash(held), say("Steered well."),
				modeltest.Reply{Text: "Half a thought", Hang: true}, say("Still here."))
			s := w.terminal(columns).see("on this machine", "Files change without asking", idle, "approval auto")

			s.press(keyShiftTab, keyShiftTab).see("approval strict")
			s.enter("write a").see("+alpha", "Plugin edit asks", "Allow writing a.txt?", "yes, once")
			if w.exists("a.txt") {
				t.Error("the file was written before the answer")
			}
			s.resize(resized).press("\r").see("● Write a.txt", "I wrote it.", "changed a.txt", idle)
			w.wantFile("a.txt", "alpha\n")

			s.enter("/undo").see("Undid “write a”", "removed a.txt", idle)
			if w.exists("a.txt") {
				t.Error("undo left the file")
			}

			s.resize(columns).press(keyShiftTab).see("approval auto")
			s.enter("wait").see("Running Bash").enter("use tabs").see("› use tabs", "Type to steer")
			w.write("go", "")
			s.see("● Bash", "› use tabs", "Steered well.", "✓", idle)
			contains(t, w.lastAsked().Last().Text, "use tabs")
			lacks(t, w.lastAsked().Body, "write a")

			s.enter("think").see("Half a thought", "Writing").press(keyEsc).see("Half a thought", "Stopped", idle)
			s.enter("again").see("Still here.", "✓", idle)
			s.once("╭─", "╰─", "I wrote it.", "+alpha", "› use tabs", "Half a thought", "Sends to")
			s.press(keyCtrlC).see("Press Ctrl+C again").press(keyCtrlC).exits()
		})
	}
}

func TestTerminalLosesNoLineOfALongReply(t *testing.T) {
	var reply strings.Builder
	var want []string
	for i := range 150 {
		want = append(want, fmt.Sprintf("n%03d", i), strings.Repeat([]string{"word ", "한글 "}[i%2], i%30))
		fmt.Fprintln(&reply, want[2*i], want[2*i+1])
	}
	code := strings.Repeat("x", 38) + "\n" + strings.Repeat("y", 100) + "\n" + strings.Repeat("가", 45)
	w := terminalWorld(t, nil, say(reply.String()+"```\n"+code+"\n```\nEnd."))
	s := w.terminal(40, "go").see(append(want, "End.", "✓", idle)...).once("n000", "n149", "╭─")
	contains(t, strings.Join(strings.Fields(s.all()), ""), strings.ReplaceAll(code, "\n", "")+"End.")
}

func TestTerminalNeverApprovesByWordsBeingTyped(t *testing.T) {
	w := terminalWorld(t, nil, bash("touch a"), bash("touch b"), bash("touch c"), bash("touch d"))
	s := w.terminal(80, "--approval", "strict", "go")
	s.see("Allow running", "touch a").enter("also, yes, keep it tidy")
	s.see("│ touch b", "› y yes").press("a draft").see("› n no").press(keyDown, "\r")
	s.see("touch c", "│ a draft").press("\x15").enter("y")
	s.see("touch d", "› y yes").press(keyEsc).see("Stopped", idle)
	contains(t, w.lastAsked().Body, "the user said no: also, yes, keep it tidy")
	if made := []bool{w.exists("a"), w.exists("b"), w.exists("c"), w.exists("d")}; !slices.Equal(made, []bool{false, true, true, false}) {
		t.Errorf("made %v", made)
	}
}

func TestTerminalHandsBackWhatWasTypedWhenStopped(t *testing.T) {
	w := terminalWorld(t, nil, bash("trap '' TERM; touch started; "+held))
	s := w.terminal(80, "go").see("Running Bash")
	w.until("the command runs", func() bool { return w.exists("started") })
	s.enter("/work plan").see("Work mode: plan").enter("not that").see("› not that")
	s.press(keyCtrlC).see("Stopped", "│ not that")
}

func TestTerminalInput(t *testing.T) {
	w := terminalWorld(t, files{"src/notes.txt": "the plan\n"}, say("One."), say("Two."), say("Three."))
	s := w.terminal(80).see(idle, "mock")
	s.press("/omp").see("╰─", "/compact").press("\x15/co\tm\t").see("│ /com", "/compact", "/commit")
	s.press("\x15read @s\tn\t").see("│ read @src/notes.txt").press("\r").see("One.", "✓", idle)
	contains(t, w.lastAsked().Last().Text, "the plan")

	s.enter("/help").see("Ctrl+O", idle).cursorAt(2).press("한글 입력x\x7f").cursorAt(2 + 9)
	s.press("\n\x1b[200~if x {\r\n\ty\r\n}\x1b[201~").see("[paste 1: 3 lines]").press("\r").see("Two.", "✓", idle)
	contains(t, w.lastAsked().Last().Text, "한글 입력\nif x {\n\ty\n}")
	s.press(keyCtrlO).see("work code").enter("/quit").exits()

	w.terminal(80, "--continue").see("› read @src/notes.txt", "Two.", idle).press(keyUp, keyUp, keyUp, keyUp).see("│ read @src/notes.txt")
}

func TestTerminalKeepsForeignTextAsText(t *testing.T) {
	const title = "\x1b]0;owned\x07"
	w := terminalWorld(t, files{"x" + title: ""},
		calls(say("a"+title+" &#27;]0;owned `"+title+"` [b](c"+title+")\n```go\n// "+title+"\n```\n"), bash("echo '"+title+"'")),
		call("Write", args{"file_path": "y" + title, "content": title}), say("End."))
	s := w.terminal(80, "--approval", "strict", "go")
	s.see("Allow running").enter("y").see("Allow writing").enter("y").see("End.", "✓", idle)
	s.enter("/diff").see("/diff", "+␛]0;owned", idle).press("@x").see("╰─", "@x␛]0;owned").press("\t", "\x1b[200~z\x1b[201~").see("z")
	lacks(t, s.output(), "\x1b]0;")
}

func TestTerminalOffersToGoOnAtTheStepLimit(t *testing.T) {
	w := terminalWorld(t, nil, bash("true"), say("Finished."))
	w.terminal(80, "--max-steps", "1", "go").see("The step limit is reached", "Go on").press("\r").see("Finished.", "✓")
}

func TestTerminalWarmsTheCacheWithTheSamePrefix(t *testing.T) {
	w := terminalWorld(t, nil, say("Hello."))
	s := w.terminal(80)
	w.until("the cache is warmed", func() bool { return len(w.server.Requests()) > 0 })
	s.enter("hi").see("Hello.")
	if warm, asked := w.server.Requests()[0], w.lastAsked(); warm.System != asked.System || len(warm.Tools) != len(asked.Tools) || !isWarming(warm) {
		t.Errorf("warmed with:\n%s\nasked with:\n%s", warm.Body, asked.Body)
	}
}

func TestTerminalAsksAboutTrustFirst(t *testing.T) {
	w := terminalWorld(t, files{".bulkhead/config.toml": "guidance = \"Rhyme always.\"\n"})
	w.terminal(80, "hi").see("Rhyme always.", "Trust this project?").press("\r").see("Done.", idle).enter("/quit").exits()
	lacks(t, w.lastAsked().Body, "Rhyme always.")
	w.terminal(80, "hi").see("Trust this project?").press(keyDown, "\r").see("Done.", idle)
	contains(t, w.lastAsked().Body, "Rhyme always.")
}

func TestTerminalShowsWorkersAndTheirQuestions(t *testing.T) {
	w := terminalWorld(t, nil,
		call("Task", args{"purpose": "make it", "task": "Make the file.", "name": "maker"}),
		bash("touch made"), say("It is made."), say("All done."))
	s := w.terminal(80, "--approval", "strict", "go").see("◇ maker", "waits for you", "Plugin bash asks, for worker maker")
	s.enter("/workers maker").see("› Make the file.", "Allow running")
	s.enter("y").see("◆ maker done", "All done.", "changed made", idle)
}

func TestTerminalInKoreanWithoutColour(t *testing.T) {
	w := terminalWorld(t, nil, call("Write", args{"file_path": "a.txt", "content": "하나\n"}), say("`끝`"))
	w.env = append(w.env, "LANG=ko_KR.UTF-8", "NO_COLOR=1")
	s := w.terminal(40, "--approval", "strict", "go").see("전송 대상", "허용할까요? a.txt 쓰기", "승인 strict").enter("ㅛ").see("끝", "변경: a.txt")
	if colour := regexp.MustCompile(`\x1b\[([0-9]+;)*[349][0-8][;m]`).FindString(s.output()); colour != "" {
		t.Errorf("wrote the colour %q", colour)
	}
}

func TestTerminalEndsItsJobsWhenTheTerminalCloses(t *testing.T) {
	w := terminalWorld(t, nil, call("Bash", args{"command": "echo serving; " + held, "background": true}))
	s := w.terminal(80, "go").see("✓", "job 1", idle).enter("/jobs 1").see("/jobs 1", "serving")
	w.must(s.cmd.Process.Signal(syscall.SIGHUP))
	s.see("Stopped 1 background job.")
}

func TestTerminalThatCanDoNoMoreGetsLines(t *testing.T) {
	w := terminalWorld(t, nil)
	plainly := func(s *screen) {
		s.see("Sends to", ">").enter("hi").see("Done.", "Steps: 1", ">").enter("/quit").exits()
		lacks(t, s.output(), "\x1b")
	}
	plainly(w.terminal(80, "--no-tui"))
	w.env = append(w.env, "TERM=dumb")
	plainly(w.terminal(80))
}
