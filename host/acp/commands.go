package acp

import (
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/style"
)

const tableWidth = 100

// isBuiltIn is true for those of the terminal's commands that suit an editor. The rest
// would change the session's ID, or do what the editor has its own controls for.
func isBuiltIn(line string) bool {
	word, _ := chat.FirstWord(line)
	return slices.Contains([]string{
		"/status", "/context", "/ctx", "/think", "/model", "/compact", "/undo", "/redo", "/diff",
		"/jobs", "/workers", "/plugins", "/skills", "/recall", "/memory", "/init", "/commit", "/review",
	}, strings.ToLower(word))
}

func (t *thread) offerCommands() {
	var commands []wire.AvailableCommand
	offer := func(name, about string) {
		input := &wire.AvailableCommandInput{Unstructured: &wire.UnstructuredCommandInput{Hint: "arguments, if any"}}
		if !slices.ContainsFunc(commands, func(c wire.AvailableCommand) bool { return strings.EqualFold(c.Name, name) }) {
			commands = append(commands, wire.AvailableCommand{Name: name, Description: title(about), Input: input})
		}
	}
	for _, suggestion := range t.chat.Suggest("/") {
		if isBuiltIn(suggestion.Text) {
			offer(suggestion.Text[1:], suggestion.About)
		}
	}
	library := t.chat.Library()
	for _, item := range slices.Concat(library.Commands, library.Skills) {
		// One that cannot be read says why when it is used.
		document, _ := item.Read()
		offer(item.Name, document.Description)
	}
	t.update(wire.SessionUpdate{AvailableCommandsUpdate: &wire.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}

// Show implements chat.Screen.
func (t *thread) Show(page chat.Page) {
	t.showing.Lock()
	defer t.showing.Unlock()
	switch page.Kind {
	case chat.Refresh:
	case chat.Table:
		t.remark(page.Text)
		t.paragraph(fenced("", strings.Join(style.Table(page.Rows, tableWidth), "\n")))
	case chat.Diff:
		t.paragraph(fenced("diff", page.Text))
	case chat.Output:
		t.paragraph(fenced("", page.Text))
	case chat.Reply:
		t.paragraph(page.Text)
	default:
		t.remark(page.Text)
	}
}
