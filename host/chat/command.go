package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"example.com/bulkhead/config"
)

// command is a slash command.
type command struct {
	name, usage, summary string
	run                  func(ctx context.Context, argument string) error
	// values are suggested for its argument.
	values []string
	// immediate ones are safe while a turn runs. With turn, it is one itself.
	immediate, turn bool
}

func (c *Chat) builtIn() []command {
	modes, approvals := config.Choices("mode"), config.Choices("approval")
	return []command{
		{name: "help", summary: c.T("commands and keys"), run: c.help, immediate: true},
		{name: "status", summary: c.T("the model, the sandbox and the modes"), run: c.status, immediate: true},
		{name: "context", summary: c.T("what fills the window"), run: c.context},
		{name: "ctx", usage: "[32k]", summary: c.T("set the size of the window"), run: c.setWindow},
		{name: "out", usage: "[4k]", summary: c.T("set the longest reply"), run: c.setOutput},
		{name: "grade", usage: "[GRADE]", summary: c.T("set how much guidance the model gets"), run: c.setGrade, values: orAutomatic("grade")},
		{name: "think", usage: "[LEVEL]", summary: c.T("set how hard the model reasons"), run: c.setEffort, values: orAutomatic("effort")},
		{name: "model", usage: "[NAME]", summary: c.T("change the model and keep the conversation"), run: c.setModel},
		{name: "scan", usage: "[URL]", summary: c.T("find model servers on this machine"), run: c.scan},
		{name: "mode", usage: "[LEVEL]", summary: c.T("set how much is asked first"), run: c.setApproval, values: approvals, immediate: true},
		{name: "work", usage: "[MODE]", summary: c.T("set the work mode"), run: c.setMode, values: modes, immediate: true},
		{name: "compact", usage: "[summary]", summary: c.T("shorten the conversation"), run: c.compact, values: []string{"summary"}},
		{name: "clear", summary: c.T("start a new conversation"), run: c.clear},
		{name: "undo", usage: "[N]", summary: c.T("take back the last turns"), run: c.undo, values: []string{"files", "conversation"}},
		{name: "redo", summary: c.T("take back the last undo"), run: c.redo},
		{name: "diff", usage: "[N]", summary: c.T("what the last turns changed"), run: c.diff},
		{name: "history", usage: "[ID]", summary: c.T("go back to an earlier conversation"), run: c.history},
		{name: "recall", usage: "WORDS", summary: c.T("search the notes and past conversations"), run: c.recall},
		{name: "memory", usage: "[TEXT]", summary: c.T("list this project's notes, or add one"), run: c.memory},
		{name: "jobs", usage: "[N [stop]]", summary: c.T("list, read or stop background jobs"), run: c.jobs, immediate: true},
		{name: "workers", usage: "[NAME]", summary: c.T("the tree of workers, or one's conversation"), run: c.workers, immediate: true},
		{name: "plugins", summary: c.T("the plugins and what they may do"), run: c.plugins},
		{name: "bundle", usage: "[NAME]", summary: c.T("change the set of tools"), run: c.bundle},
		{name: "skills", summary: c.T("your skills and commands"), run: c.skills, immediate: true},
		{name: "init", summary: c.T("write AGENTS.md for this project"), run: c.errand(initRequest), turn: true},
		{name: "commit", usage: "[NOTE]", summary: c.T("commit the changes"), run: c.errand(commitRequest), turn: true},
		{name: "review", usage: "[WHAT]", summary: c.T("review the changes, changing nothing"), run: c.review, turn: true},
		{name: "export", usage: "[FILE]", summary: c.T("save the conversation as Markdown"), run: c.export},
		{name: "quit", summary: c.T("leave"), run: func(context.Context, string) error { return ErrQuit }, immediate: true},
	}
}

// commands adds the person's own, but for those whose name is taken.
func (c *Chat) commands() []command {
	all := c.builtIn()
	for _, cmd := range c.own() {
		if !slices.ContainsFunc(all, func(known command) bool { return strings.EqualFold(known.name, cmd.name) }) {
			all = append(all, cmd)
		}
	}
	return all
}

// FirstWord parts a text after its first word.
func FirstWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// parse finds the command in a line. A line that begins with a path is none.
func (c *Chat) parse(line string) (cmd command, argument string, ok bool) {
	word, argument := FirstWord(strings.TrimSpace(line))
	name, slashed := strings.CutPrefix(word, "/")
	if !slashed || strings.ContainsAny(name, "/*") {
		return cmd, "", false
	}
	if strings.EqualFold(name, "exit") {
		name = "quit"
	}
	for _, known := range c.commands() {
		if strings.EqualFold(known.name, name) {
			return known, argument, true
		}
	}
	return command{run: func(context.Context, string) error {
		if near := c.Suggest(word); len(near) > 0 {
			return errors.New(c.T("there is no %s; did you mean %s?", word, strings.TrimSpace(near[0].Text)))
		}
		return errors.New(c.T("there is no %s; /help lists the commands", word))
	}}, "", true
}

// Immediate reports whether a line can be done while a turn runs.
func (c *Chat) Immediate(line string) bool {
	cmd, _, _ := c.parse(line)
	return cmd.immediate
}

// IsRequest reports whether a line is words for the model.
func (c *Chat) IsRequest(line string) bool {
	_, _, isCommand := c.parse(line)
	return !isCommand && !strings.HasPrefix(line, "!")
}

func (c *Chat) help(context.Context, string) error {
	var rows [][]string
	for _, cmd := range c.builtIn() {
		rows = append(rows, []string{strings.TrimSpace("/" + cmd.name + " " + cmd.usage), cmd.summary})
	}
	rows = append(rows, []string{""},
		[]string{"@PATH", c.T("attach a file, an image or a folder")},
		[]string{"!COMMAND", c.T("run it yourself; the model sees the output")})
	if c.options.Keys {
		rows = append(rows,
			[]string{"Esc", c.T("stop the turn")},
			[]string{"Ctrl+J, Shift+Enter", c.T("a new line")},
			[]string{"Tab", c.T("complete a command or a path")},
			[]string{"↑ ↓", c.T("earlier input")},
			[]string{"Shift+Tab", c.T("the next level of approval")},
			[]string{"Ctrl+O", c.T("the next work mode")},
			[]string{"Ctrl+C Ctrl+C", c.T("leave")})
	}
	c.table(rows, "")
	return nil
}
