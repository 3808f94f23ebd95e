package history

import (
	"os"
	"strings"
	"testing"

	"example.com/bulkhead/host/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func turn(t testing.TB, log *Log, text string, more ...Record) int {
	t.Helper()
	number, err := log.Begin(text)
	check(t, err)
	check(t, log.Append(Record{Entry: &Entry{Message: model.Message{Role: model.User, Text: text}, Said: text}}))
	for _, r := range more {
		check(t, log.Append(r))
	}
	check(t, log.End(End{Reason: "done"}))
	return number
}

// wantWindow checks the messages both in memory and as read from disk.
func wantWindow(t *testing.T, store Store, log *Log, want string) {
	t.Helper()
	saved, err := store.Open(log.ID())
	check(t, err)
	for _, l := range []*Log{log, saved} {
		var texts []string
		for _, m := range l.State().Messages {
			texts = append(texts, m.Text)
		}
		if got := strings.Join(texts, " "); got != want {
			t.Fatalf("the window holds %q, want %q", got, want)
		}
	}
}

func TestRewindReachesBackThroughACompaction(t *testing.T) {
	store := Store{t.TempDir()}
	log := store.New(Header{})
	turn(t, log, "a")
	second := turn(t, log, "b", Record{Compaction: &Compaction{Messages: []model.Message{{Text: "digest"}}}}, Record{Stored: &Stored{"k", []byte("v")}})
	third := turn(t, log, "c")
	wantWindow(t, store, log, "digest c")

	check(t, log.Rewind(third, second))
	wantWindow(t, store, log, "a")
	if log.Stored("k") != nil {
		t.Error("stored data outlived its turn")
	}
	if restored, err := log.Restore(1); restored != 1 || err != nil {
		t.Errorf("restored %d: %v", restored, err)
	}
	wantWindow(t, store, log, "digest")

	if number := turn(t, log, "d"); number <= third {
		t.Errorf("turn %d was used again", number)
	}
	if restored, err := log.Restore(1); restored != 0 || err != nil {
		t.Errorf("restored %d after a new turn: %v", restored, err)
	}
	wantWindow(t, store, log, "digest d")
}

func TestEveryCrashLeavesAConversationThatGoesOn(t *testing.T) {
	store := Store{t.TempDir()}
	log := store.New(Header{})
	turn(t, log, "한")
	whole, err := os.ReadFile(store.Path(log.ID()))
	check(t, err)
	for size := range whole {
		check(t, os.WriteFile(store.Path(log.ID()), whole[:size], 0o600))
		cut, err := store.Open(log.ID())
		check(t, err)
		turn(t, cut, "next")
		wantWindow(t, store, cut, map[bool]string{true: "한 next", false: "next"}[strings.Count(string(whole[:size]), "\n") >= 2])
	}
}

func TestTwoProcessesTakeTurns(t *testing.T) {
	store := Store{t.TempDir()}
	first := store.New(Header{})
	turn(t, first, "a")
	second, err := store.Open(first.ID())
	check(t, err)

	_, err = first.Begin("held")
	check(t, err)
	if _, err := second.Begin("b"); err == nil || !strings.Contains(err.Error(), "middle of a turn") {
		t.Fatalf("a second turn at once gave %v", err)
	}
	check(t, first.End(End{}))
	turn(t, second, "b")
	turn(t, first, "c")
	wantWindow(t, store, first, "a b c")
}

func TestAFileIsKnownOnceAllItsLinesWereShown(t *testing.T) {
	log, hash := Store{t.TempDir()}.New(Header{}), []byte{1}
	lines := func(first, last int) *Seen { return &Seen{Path: "f", Hash: hash, First: first, Last: last, Total: 30} }
	turn(t, log, "a", Record{Seen: lines(21, 30)}, Record{Seen: lines(1, 10)})
	if known, _ := log.Knows("f", hash); known || !log.InWindow(*lines(2, 9)) || log.InWindow(*lines(5, 15)) {
		t.Error("a gap counts as seen")
	}
	turn(t, log, "b", Record{Seen: lines(8, 20)}, Record{Compaction: &Compaction{}})
	if known, _ := log.Knows("f", hash); !known || log.InWindow(*lines(2, 9)) {
		t.Error("after compaction the file should be known, but not in the window")
	}
	if known, _ := log.Knows("f", []byte{2}); known {
		t.Error("other content counts as seen")
	}
}

// The file is as the first release wrote it, and must always open.
func TestFormat1Opens(t *testing.T) {
	log, err := Store{"testdata"}.Open("format1")
	check(t, err)
	state := log.State()
	if len(state.Messages) != 4 || state.Messages[1].Calls[0].Arguments != `{"file_path":"a.txt"}` || state.Requests[0].Answer != "It says hello." ||
		state.Prefix.Tools[0].Name != "Read" || state.Steps[0] != "Read a.txt" || string(log.Stored("notes/todos")) != "[]" {
		t.Errorf("the state is %+v", state)
	}
}

func TestDamageAndNewerFormatsAreNamed(t *testing.T) {
	store := Store{t.TempDir()}
	for content, want := range map[string]string{`{"header":{"version":2}}` + "\n": "upgrade", `{"header":{"version":1}}` + "\nnonsense\n": "line 2"} {
		check(t, os.WriteFile(store.Path("x"), []byte(content), 0o600))
		if _, err := store.Open("x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestATurnKilledBeforeItSavedAnythingIsNotTheLatest(t *testing.T) {
	store := Store{t.TempDir()}
	log := store.New(Header{})
	turn(t, log, "a")
	check(t, os.WriteFile(store.Path("empty"), nil, 0o600))
	if all, err := store.List(); err != nil || len(all) != 1 || all[0].ID != log.ID() {
		t.Errorf("the list is %v, %v", all, err)
	}
}
