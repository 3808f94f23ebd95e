package workers

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/sdk/protocol"
)

// formatOne was left by a crash: a worker is running, and the last line is cut short.
const formatOne = `
{"version":1,"name":"한글-일꾼","depth":1,"task":"held","state":"running","steps":0,"tokens":0}
{"version":1,"name":"second","depth":1,"state":"running","steps":1,"tokens":5}
{"version":1,"name":"child","parent":"한글-일꾼","depth":2,"state":"done","branch":"b2","steps":1,"tokens":7}
{"version":1,"name":"한글-일꾼","depth":1,"purpose":"p","state":"out_of_steps","mode":"ask","profile":"far","effort":"low","read_only":true,"worktree":"/w","branch":"b1","model":"m","conversation":"c","steps":2,"tokens":30,"summary":"s","files":["f"]}
{"version":1,"name":"second","dep`

func journalWith(t *testing.T, content string) Journal {
	path := filepath.Join(t.TempDir(), "journal")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Journal(path)
}

// merger is a shop in which every merge succeeds.
type merger struct{ Shop }

func (merger) Merge(context.Context, Record) (State, string, error) { return Merged, "Landed.", nil }
func (merger) StopJobs(context.Context, string) error               { return nil }

func bossOf(t *testing.T, journal Journal) *Boss {
	tree, err := Open(journal, 1, func(event.Event) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tree.Close() })
	return &Boss{Tree: tree, Shop: merger{}}
}

func TestFormatOneOpens(t *testing.T) {
	want := []Record{
		{
			Name: "한글-일꾼", Depth: 1, Purpose: "p", State: OutOfSteps, Mode: "ask", Profile: "far", Effort: "low", ReadOnly: true,
			Worktree: "/w", Branch: "b1", Model: "m", Conversation: "c", Steps: 2, Tokens: 30, Summary: "s", Files: []string{"f"},
		},
		{Name: "child", Parent: "한글-일꾼", Depth: 2, State: Done, Branch: "b2", Steps: 1, Tokens: 7},
		{Name: "second", Depth: 1, State: Stopped, Steps: 1, Tokens: 5, Summary: abandoned},
	}
	journal := journalWith(t, formatOne)
	for _, when := range []string{"after the crash", "during a later turn"} {
		if got, err := journal.Read(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", when, got, err)
		}
		if when == "after the crash" {
			if err := bossOf(t, journal).Tree.claim(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	if _, err := journalWith(t, `{"version":2,"name":"a"}`).Read(); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestAMergeSaysWhatItLeavesUndone(t *testing.T) {
	got, err := bossOf(t, journalWith(t, formatOne)).Steer(t.Context(), &protocol.SteerWorkers{Name: "한글 일꾼", Action: "merge"}, false)
	const want = "Landed. It had not finished its task (out_of_steps). The branch b2 is not part of this: only 한글-일꾼 can merge it."
	if err != nil || got[0].GetSummary() != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAReadOnlyParentCannotSetABranchMoving(t *testing.T) {
	boss := bossOf(t, journalWith(t, formatOne))
	for _, action := range []string{"send", "merge"} {
		_, err := boss.Steer(t.Context(), &protocol.SteerWorkers{Name: "한글-일꾼", Action: action, Text: "more"}, true)
		if err == nil || !strings.Contains(err.Error(), "read-only") {
			t.Errorf("%s: got %v", action, err)
		}
	}
}
