package e2e

import (
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

// These are the helps that only a model of the small grade gets.

func smallWorld(t *testing.T, workspace files, script ...modeltest.Reply) *world {
	t.Helper()
	w := newWorld(t, workspace, script...)
	w.env = append(w.env, "BULKHEAD_GRADE=small")
	return w
}

func (w *world) wantRequests(want int) {
	w.t.Helper()
	if got := len(w.server.Requests()); got != want {
		w.t.Errorf("%d requests, want %d; the last ends with %q", got, want, w.lastRequest().Last().Text)
	}
}

func TestASmallModelIsHandedTheFileThatARequestNames(t *testing.T) {
	w := smallWorld(t, files{"src/age.py": "LIMIT = 17\r\nID = 'wq83hd92kd01ms7x'\r\n", ".env": "API_KEY=wq83hd92kd01ms7x\n", "b.py": "b = 1\n"}, say("It is right."))
	w.run("Fix age.py").exits(0, "Attached src/age.py.")
	contains(t, w.server.Requests()[0].Last().Text, "LIMIT = 17\n")
	lacks(t, w.lastRequest().Body, "wq83hd92kd01ms7x")

	w.server.Add(write("b.py", "b = 2\n"))
	lacks(t, w.run("--continue", "Make b.py follow age.py").exits(0, "Attached b.py.").stderr, "age.py")
	w.wantFile("b.py", "b = 2\n")
	w.wantExtension()
}

func TestNoFileIsHandedOverUnlessItMayBeRead(t *testing.T) {
	for _, setting := range []string{`deny = ["Read(age.py)"]`, `deny = ["Read"]`, `tools = ["Bash"]`, `grade = "medium"`} {
		w := anotherWorld(t, files{"age.py": "LIMIT = 17\n"})
		w.configure(setting + "\n")
		w.run("--model", "tiny-1b", "Fix age.py").ok()
		lacks(t, w.lastRequest().Body, "LIMIT")
	}
}

func TestNoFileIsHandedOverAgainstThePersonsWords(t *testing.T) {
	workspace := files{"age.py": "LIMIT = 17\n"}
	w := smallWorld(t, workspace)
	w.run("Fix a.py, and leave age.py alone").ok()
	w.run("--continue", "Fix the age limit").ok()
	lacks(t, w.lastRequest().Body, "LIMIT")

	workspace["AGENTS.md"] = "Never open age.py.\n"
	w = anotherWorld(t, workspace)
	w.run("--model", "tiny-1b", "Fix age.py").ok()
	lacks(t, w.lastRequest().Body, "LIMIT")
}

func TestNoFileIsHandedOverThatGitIgnoresEverywhere(t *testing.T) {
	w := smallWorld(t, files{"age.py": "LIMIT = 17\n", "b.py": "b = 1\n"})
	w.sh("git init -q")
	w.write(w.home+"/.config/git/ignore", "age.py\n")
	w.run("Fix age.py and b.py").exits(0, "Attached b.py.")
	lacks(t, w.lastRequest().Body, "LIMIT")
}

func TestASmallModelIsOfferedNoBatchFormsButMayUseThem(t *testing.T) {
	w := smallWorld(t, nil, call("Write", args{"files": []args{{"file_path": "a.txt", "content": "a"}}}))
	w.run("go").ok()
	first := w.server.Requests()[0].Body
	lacks(t, first, `"edits"`, `"files"`)
	contains(t, first, `"old_string"`, `"todos"`)
	w.wantFile("a.txt", "a")
}

func TestAFileAttachedWholeMayBeOverwritten(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"}, write("a.txt", "two\n"))
	w.converse([]string{"rewrite @a.txt"}).ok()
	w.wantFile("a.txt", "two\n")
}

func TestASmallModelIsRemindedOfAChangeThatItOnlyDescribed(t *testing.T) {
	w := smallWorld(t, nil, say("Put x = 1 into one.py."), write("a.py", "x = 1\n"), say("Made."))
	contains(t, w.run("Create a.py").exits(0, "No file has changed").stdout, "Made.")
	contains(t, w.server.Requests()[1].Last().Text, "Nothing has changed")
	w.wantRequests(3)
}

func TestASmallModelIsRemindedOfAChangeThatItHandedBack(t *testing.T) {
	w := smallWorld(t, nil, say("Set x to 1."), write("a.py", "x = 1\n"))
	w.run("Create a.py").exits(0, "No file has changed")
	w.wantFile("a.py", "x = 1\n")
}

func TestRemindersEnd(t *testing.T) {
	miss := call("Edit", args{"file_path": "a.txt", "old_string": "b", "new_string": "c"})
	w := smallWorld(t, files{"a.txt": "a\n"}, miss, say("Done."), say("Done."), say("It needs no change."))
	contains(t, w.run("Fix a.txt").ok().stdout, "It needs no change.")
	w.wantRequests(4)
}

func TestASmallModelIsRemindedOfAFileThatItBroke(t *testing.T) {
	w := smallWorld(t, nil, write("a.json", "{"), say("Done."), write("a.json", "{}"), say("Mended."))
	contains(t, w.run("Create a.json").ok().stdout, "Mended.")
	contains(t, w.server.Requests()[2].Last().Text, "not done", "a.json:1")
	w.wantRequests(4)
}

func TestNoReminderWhereNoChangeIsOwed(t *testing.T) {
	for _, c := range []struct {
		arguments []string
		script    []modeltest.Reply
	}{
		{arguments: []string{"How do I add a flag?"}},
		{arguments: []string{"--mode", "plan", "Add a flag"}},
		{arguments: []string{"Fix calc.py, but do not apply it"}},
		{[]string{"Create ../o.txt"}, []modeltest.Reply{write("../o.txt", "a")}},
		{[]string{"Fix vault.txt"}, []modeltest.Reply{call("Edit", args{"file_path": "vault.txt", "old_string": "a", "new_string": "b"})}},
		{[]string{"Make it run"}, []modeltest.Reply{bash("true")}},
		{[]string{"--approval", "strict", "Create a.txt"}, []modeltest.Reply{write("a.txt", "a")}},
	} {
		w := anotherWorld(t, files{"vault.txt": "a\n"}, append(c.script, say("Done."))...)
		w.configure(`deny = ["Read(vault.txt)"]` + "\n")
		w.run(append([]string{"--model", "tiny-1b"}, c.arguments...)...).ok()
		w.wantRequests(len(c.script) + 1)
	}
}
