package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheTaskListHasOneItemInProgress(t *testing.T) {
	list := call("todo_write", args{"todos": []args{
		{"content": "read", "status": "completed", "id": "1"}, {"content": "fix", "status": "in_progress"}, {"text": "test", "state": "doing"},
	}})
	w := newWorld(t, nil, list, list, call("TodoWrite", args{"todos": []args{{"text": "x", "state": "maybe"}}}))
	w.run("go").exits(0, "[>] fix")
	w.wantResults("[x] read\n[>] fix\n[ ] test", "unchanged", "use todo, doing or done")
}

func TestNotesAreShownKeptAndEditable(t *testing.T) {
	w := newWorld(t, nil, call("Remember", args{"text": "Deploy with make ship."}))
	w.run("go").exits(0, "Remembered for this project: Deploy with make ship.")
	w.run("new conversation").ok()
	contains(t, w.lastRequest().System, "Deploy with make ship.")

	w.env = append(w.env, "EDITOR=sed -i.old s/ship/sail/")
	w.bulkhead("notes", "--edit").ok()
	contains(t, w.bulkhead("notes").ok().stdout, "- Deploy with make sail.")
	w.run("--continue", "and now").ok()
	contains(t, w.lastRequest().Last().Text, "make sail")
}

func TestRecallFindsOtherConversationsAndCompactedOriginals(t *testing.T) {
	w := newWorld(t, files{"early.txt": "the launch code word is marzipan\n"}, say("데이터베이스는 포스트그레스로 정했습니다."))
	w.run("어떤 걸 쓸까?").ok()
	w.server.Add(call("Read", args{"file_path": "early.txt"}))
	w.readMany(25, "filler that pushes the first read out of the window")
	w.run("--ctx", "8k", "--max-steps", "30", "read on").exits(0, "Compacted")
	lacks(t, w.lastRequest().Body, "marzipan")

	w.server.Add(calls(call("Recall", args{"query": "launch code"}), call("Recall", args{"query": "데이터베이스를"})), say("Found."))
	w.run("--ctx", "8k", "--continue", "what was it?").ok()
	results := w.results()
	contains(t, results[len(results)-2], "marzipan", "Read early.txt")
	contains(t, results[len(results)-1], "포스트그레스")
}

func TestAskIsOfferedOnlyToAPerson(t *testing.T) {
	w := newWorld(t, nil, call("Ask", args{"question": "Which?", "options": []string{"red", "blue"}}))
	w.converse([]string{"paint it", "2"}).exits(0, "Which?", "[2] blue")
	w.wantResults("The user answered: blue")
	w.run("paint it").ok()
	if names := w.toolNames(); slices.Contains(names, "Ask") || slices.Contains(names, "Skill") {
		t.Errorf("run offers %v", names)
	}
}

func TestSkillsAndCommandsLoadAsPeopleWriteThem(t *testing.T) {
	w := newWorld(t, files{
		".claude/skills/own/SKILL.md":  "---\ndescription: The project's own\n---\nOwn steps.",
		".bulkhead/commands/git/pr.md": "---\nargument-hint: [number] [who]\n---\nReview PR $1 ($ARGUMENTS) for $10.",
	})
	w.write(w.home+"/.agents/skills/release/skill.md", "\ufeff---\r\nname: release\r\ndescription: Use when: shipping\r\n---\r\nTag it.\r\n")
	w.write(w.home+"/.agents/skills/release/docs/more.md", "Then push.")
	w.write(w.home+"/.claude/skills/broken/SKILL.md", "---\ndescription: [unclosed\n---\nx")
	load := func(name string) { w.server.Add(call("Skill", args{"name": name})) }
	for _, name := range []string{"Release", "release/docs/more.md", "release/../../../.config/bulkhead/config.toml", "broken", "own", "shipping"} {
		load(name)
	}
	w.run("/git:pr 7").exits(0, "broken/SKILL.md: the front matter is not valid YAML")
	contains(t, w.lastRequest().System, "release: Use when: shipping")
	w.wantResults("Tag it.", "Then push.", "escapes", "front matter", "no skill named", "release: Use when")
	lacks(t, w.lastRequest().Body, "Review PR", "project's own")

	w.bulkhead("trust", "--yes").ok()
	load("own")
	w.run("/git:pr 7 $1").ok()
	w.wantResults("Own steps.")
	contains(t, w.lastRequest().Messages[0].Text, "Review PR 7 (7 $1) for $10.")
}

func TestManySkillsDoNotFillTheWindow(t *testing.T) {
	w := newWorld(t, nil, say("Hello."), call("Skill", args{"name": "topic299"}))
	w.run("--ctx", "8k", "hi").ok()
	before := w.fixedTokens()
	for i := range 300 {
		w.write(fmt.Sprintf("%s/.claude/skills/skill-%d/SKILL.md", w.home, i), fmt.Sprintf("---\ndescription: About topic%d. %s\n---\nSteps.", i, strings.Repeat("More. ", 30)))
	}
	w.run("--ctx", "8k", "hi").ok()
	if grown := w.fixedTokens() - before; grown > 8192/24 {
		t.Errorf("300 skills take %d tokens", grown)
	}
	w.wantResults("skill-299: About topic299")
}
