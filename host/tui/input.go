package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/phrase"
	"example.com/bulkhead/host/terminal"
)

// A paste above either limit is shown as a label.
const (
	pasteLines = 8
	pasteBytes = 1500
)

// input is the text being typed.
type input struct {
	area textarea.Model
	// pastes are pairs of a label in the area and the text that it stands for.
	pastes []string

	history []string
	// recalled is the place in history, and draft what was there before going back.
	recalled int
	draft    string

	suggestions []chat.Suggestion
	// chosen is the suggestion that the arrows point at, or -1.
	chosen int
}

func newInput() input {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.DynamicHeight, area.MinHeight = "", false, true, 1
	area.MaxWidth, area.MaxContentHeight = 0, 1<<30
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	// An input method shows the syllable being composed at the terminal's real cursor.
	area.SetVirtualCursor(false)
	area.KeyMap.InsertNewline.SetKeys("ctrl+j", "shift+enter", "alt+enter")
	area.Focus()
	return input{area: area, chosen: -1}
}

func (in *input) resize(width, height int) {
	in.area.MaxHeight = height
	in.area.SetWidth(width)
}

// edit drops the area's commands, which would start programs to reach the clipboard.
func (in *input) edit(key tea.KeyPressMsg) {
	if terminal.Safe(key.Text) == key.Text {
		in.area, _ = in.area.Update(key)
	}
}

// text is the input with its pastes in full.
func (in *input) text() string {
	if len(in.pastes) == 0 {
		return in.area.Value()
	}
	return strings.NewReplacer(in.pastes...).Replace(in.area.Value())
}

func (in *input) set(l phrase.Language, text string) {
	in.area.Reset()
	in.pastes, in.suggestions, in.chosen = nil, nil, -1
	in.paste(l, text)
}

// paste keeps aside what is long, and what the area would alter, such as tabs.
func (in *input) paste(l phrase.Language, text string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
	if lines > pasteLines || len(text) > pasteBytes || strings.ContainsAny(text, "\t\uFFFD") || terminal.Safe(text) != text {
		label := l.T("[paste %d: %s]", len(in.pastes)/2+1, l.N(lines, "1 line", "%d lines"))
		in.pastes, text = append(in.pastes, label, text), label
	}
	in.area, _ = in.area.Update(tea.PasteMsg{Content: text})
}

func (in *input) atEnd() bool {
	value := in.area.Value()
	return in.area.Line() == in.area.LineCount()-1 && in.area.Column() == utf8.RuneCountInString(value[strings.LastIndexByte(value, '\n')+1:])
}

// atEdge reports whether the cursor is in the first row, or for by > 0 the last.
func (in *input) atEdge(by int) bool {
	row := in.area.LineInfo()
	if by < 0 {
		return in.area.Line() == 0 && row.RowOffset == 0
	}
	return in.area.Line() == in.area.LineCount()-1 && row.RowOffset >= row.Height-1
}

func (in *input) remember(line string) {
	in.history = append(slices.DeleteFunc(in.history, func(old string) bool { return old == line }), line)
	in.recalled = len(in.history)
}

func (in *input) recall(l phrase.Language, by int) {
	if in.recalled == len(in.history) {
		in.draft = in.text()
	}
	switch to := in.recalled + by; {
	case to == len(in.history):
		in.recalled = to
		in.set(l, in.draft)
	case to >= 0 && to < len(in.history):
		in.recalled = to
		in.set(l, in.history[to])
	}
}

// complete takes the chosen or only suggestion, or else as much as the likely ones share.
func (in *input) complete() {
	before, word := chat.SplitLast(in.area.Value())
	likely := slices.DeleteFunc(slices.Clone(in.suggestions), func(s chat.Suggestion) bool {
		return !strings.HasPrefix(strings.ToLower(s.Text), strings.ToLower(word))
	})
	if in.chosen >= 0 && len(in.suggestions) > 0 {
		likely = in.suggestions[in.chosen:][:1]
	} else if len(in.suggestions) == 1 {
		likely = in.suggestions
	}
	if len(likely) == 0 {
		return
	}
	shared := []rune(likely[0].Text)
	for _, s := range likely {
		for !strings.HasPrefix(s.Text, string(shared)) {
			shared = shared[:len(shared)-1]
		}
	}
	whole := string(shared)
	if len(likely) > 1 && len(whole) < len(word) || terminal.Safe(whole) != whole {
		return
	}
	if name, isPath := strings.CutPrefix(whole, "@"); isPath && strings.Contains(name, " ") {
		if len(likely) > 1 {
			return
		}
		whole = `@"` + name + `"`
	}
	if len(likely) == 1 && !strings.HasSuffix(whole, "/") {
		whole += " "
	}
	in.area.SetValue(before + whole)
}
