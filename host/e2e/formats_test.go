package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/config"
)

// testdata/format1 is a state folder as the first release wrote it, and is never
// edited. Its conversation has three turns: "tidy up", with a worker, and then a
// compaction; "share it", which got a grant; and "one more", which was undone.
// Packages bundle and install have samples of their own.
const (
	firstState        = "testdata/format1"
	firstWorkspace    = "/home/user/project"
	firstConversation = "kawmnfxxay"
	firstWorker       = "wltoozd5wn"
)

// releasedWorld also returns the project's state folder.
func releasedWorld(t *testing.T) (w *world, project string) {
	w = newWorld(t, files{"a.txt": "two\n", "b.txt": "by the worker\n", ".bulkhead/config.toml": "guidance = \"Rhyme always.\"\n"})
	w.sh("chmod 644 a.txt b.txt")
	dirs := config.Dirs{State: w.home + "/.local/state/bulkhead"}
	w.must(os.CopyFS(dirs.State, os.DirFS(firstState)))
	w.must(os.Rename(dirs.Project(firstWorkspace), dirs.Project(w.dir)))
	return w, dirs.Project(w.dir)
}

// storedLines decodes a file of JSON lines.
func (w *world) storedLines(pattern string) []map[string]any {
	names, _ := filepath.Glob(pattern)
	if len(names) != 1 {
		w.t.Fatalf("%s matches %q", pattern, names)
	}
	return (&ended{t: w.t, stdout: strings.TrimSpace(w.read(names[0]))}).jsonLines()
}

// wantWhole checks that a command prints every stored record, with all its values
// but the format's version.
func (w *world) wantWhole(stored []map[string]any, command ...string) {
	w.t.Helper()
	printed := w.bulkhead(append(command, "--json")...).ok().jsonLines()
	if len(printed) != len(stored) || len(stored) == 0 {
		w.t.Fatalf("%s printed %d records of %d", command, len(printed), len(stored))
	}
	for i, record := range stored {
		for key, want := range record {
			if got := printed[i][key]; key != "version" && key != "format" && !reflect.DeepEqual(got, want) {
				text, _ := json.Marshal(got)
				w.t.Errorf("%s: record %d has %s = %s, want %v", command, i, key, text, want)
			}
		}
	}
}

func TestReleasedRecordsOpenWhole(t *testing.T) {
	w, project := releasedWorld(t)
	for _, id := range []string{firstConversation, firstWorker} {
		standing := slices.DeleteFunc(w.storedLines(project+"/conversations/"+id+".jsonl"), func(line map[string]any) bool {
			return line["entry"] == nil || line["turn"] == 3.0
		})
		w.wantWhole(standing, "history", id)
	}
	changes := w.storedLines(project + "/workers/*.jsonl")
	w.wantWhole(changes[len(changes)-1:], "workers")
	w.wantWhole(w.storedLines(project+"/audit-*.jsonl"), "audit")
	contains(t, w.bulkhead("notes").ok().stdout, "- Deploy with make ship.")
}

func TestAReleasedConversationGoesOn(t *testing.T) {
	w, project := releasedWorld(t)
	w.write(project+"/grants.json", strings.Replace(w.read(project+"/grants.json"), "/home/user/shared", w.outside, 1))
	w.server.Add(calls(
		call("Recall", args{"query": "marzipan"}),
		call("Workers", args{"action": "list", "name": "scribe"}),
		bash("echo granted > "+w.outside+"/file; echo again ghp_"+strings.Repeat("a1b2c3d4e5f6", 3)),
	))
	w.run("--resume", firstConversation, "go on").ok()
	// The secret has the mask that it had, and the trusted guidance is in force.
	w.wantResults("[no output]", "marzipan [secret:doxaw4jk]", "Wrote b.txt.", "again [secret:doxaw4jk]")
	first := w.server.Requests()[0]
	contains(t, first.Body, "Rhyme always.", "User: tidy up", "Sweep the floor", "share it")
	lacks(t, first.Body, "one more", "Edited a.txt")
	w.wantFile(w.outside+"/file", "granted\n")
	contains(t, w.bulkhead("config", "explain", "guidance").ok().stdout, "Rhyme always.")
}

func TestReleasedTurnsCanBeRedoneAndUndone(t *testing.T) {
	w, _ := releasedWorld(t)
	w.bulkhead("redo").ok()
	w.wantFile("c.txt", "third\n")
	contains(t, w.bulkhead("history", firstConversation).ok().stdout, "one more")
	contains(t, w.bulkhead("diff", "3").ok().stdout, "-one\n+two\n", "+by the worker\n", "-echo run\n", "+third\n")
	w.bulkhead("undo", "3").ok()
	if got, want := w.sh("ls; cat a.txt; readlink old/link; old/run.sh"), "a.txt\nold\none\nrun.sh\nrun\n"; got != want {
		t.Errorf("the workspace has %q, want %q", got, want)
	}
}
