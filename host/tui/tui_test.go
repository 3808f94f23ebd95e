package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/session"
)

func TestTheModelShrinksFirstAndApprovalStays(t *testing.T) {
	s := status{
		folder: "~/src/shop", shortFolder: "shop", model: "a-model-with-a-very-long-name", gauge: "▰▱▱▱▱ 20%", shortGauge: "20%", grade: "small?",
		mode: "work plan", shortMode: "plan", neededMode: "plan", approval: "approval strict", speed: "9.5 t/s", cache: "cache 90%",
	}
	whole := ansi.StringWidth(s.String())
	if got, want := s.fit(whole-5), strings.Replace(s.String(), "g-name", "…", 1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for width := len(s.approval); width <= whole; width++ {
		if got := s.fit(width); ansi.StringWidth(got) > width || !strings.Contains(got, s.approval) {
			t.Errorf("at %d: %q", width, got)
		}
	}
}

func TestTheBoxFitsAnyTerminal(t *testing.T) {
	long := strings.Repeat("긴 글 long words ", 200)
	for _, size := range [][2]int{{12, 3}, {20, 8}, {40, 12}, {200, 50}} {
		m := newModel(t.Context(), "")
		m.resize(size[0], size[1])
		for _, msg := range []tea.Msg{
			event.Event{Type: event.Text, Text: long},
			tea.PasteMsg{Content: long[:1000]},
			&question{Question: event.Question{Text: long, Options: strings.Fields(long)}},
		} {
			m.handle(msg)
			lines, cursor := m.frame()
			if len(lines) >= size[1] || cursor.Y >= len(lines) || cursor.X >= size[0] {
				t.Errorf("%v, %T: %d rows, with the cursor at %v", size, msg, len(lines), cursor.Position)
			}
		}
	}
}

func TestAPasteIsSentExactly(t *testing.T) {
	for _, text := range []string{"short", "a\tb", strings.Repeat("line\n", 20_000), "\x1b[31m", "a\u202eb"} {
		in := newInput()
		in.paste("", text)
		in.edit(tea.KeyPressMsg{Code: '!', Text: "!"})
		if in.text() != text+"!" {
			t.Errorf("%.20q became %.20q", text, in.text())
		}
	}
}

func TestPastesAreKeptAsideWhereverTheInputBreaks(t *testing.T) {
	const start, end, text = ansi.BracketedPasteStart, ansi.BracketedPasteEnd, "one\x1b[201\rtwo"
	input := []byte("a" + start + text + end + "\r")
	for cut := 1 + len(start); cut < len(input); cut++ {
		var k keyboard
		keys := string(k.sift(input[:cut])) + string(k.sift(input[cut:])) + string(k.sift([]byte(start+end+start+"x"+end)))
		if want := "a" + start + end + "\r" + start + end + start + end; keys != want {
			t.Errorf("cut at %d, the keys are %q", cut, keys)
		}
		if got := []string{k.pasted(), k.pasted(), k.pasted()}; !slices.Equal(got, []string{text, "", "x"}) {
			t.Errorf("cut at %d, the pastes are %q", cut, got)
		}
	}
}

func TestAPastePastTheLimitIsRefused(t *testing.T) {
	for size, refused := range map[int]bool{session.MaxInput: false, session.MaxInput + 1: true, session.MaxInput + 5000: true} {
		m := newModel(t.Context(), "")
		for piece := range slices.Chunk([]byte(ansi.BracketedPasteStart+strings.Repeat("x", size)+ansi.BracketedPasteEnd), 4093) {
			m.keyboard.sift(piece)
		}
		m.handle(tea.PasteMsg{})
		if got := len(m.input.text()); refused != strings.Contains(m.out.take(10), "larger than") || refused && got > 0 || !refused && got != size {
			t.Errorf("of %d bytes, the input has %d", size, got)
		}
	}
}

func TestLeavingTheSandboxIsNeverTheDefault(t *testing.T) {
	m := newModel(t.Context(), "")
	q := &question{Question: event.Question{Choices: []event.Choice{event.Outside}}, answered: make(chan event.Answer, 1)}
	m.handle(q)
	m.handle(tea.KeyPressMsg{Code: tea.KeyEnter})
	if answer := <-q.answered; answer.Choice != event.No {
		t.Errorf("Enter answered %q", answer.Choice)
	}
}

// BenchmarkTyping is the work for one key.
func BenchmarkTyping(b *testing.B) {
	for _, lines := range []int{0, 10_000} {
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			m := newModel(b.Context(), "")
			for range lines {
				m.Update(event.Event{Type: event.Text, Text: "A line with **some** words in it.\n"})
				m.filter(m, printMsg{})
			}
			keys := []tea.KeyPressMsg{{Code: 'a', Text: "a"}, {Code: tea.KeyBackspace}}
			for i := 0; b.Loop(); i++ {
				m.Update(keys[i%2])
				m.View()
			}
		})
	}
}
