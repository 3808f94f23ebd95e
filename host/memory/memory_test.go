package memory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// converse saves a conversation in which each entry is a turn.
func converse(t testing.TB, store history.Store, entries ...history.Entry) *history.Log {
	log := store.New(history.Header{})
	for _, entry := range entries {
		_, err := log.Begin("title")
		check(t, err)
		check(t, log.Append(history.Record{Entry: &entry}))
		check(t, log.End(history.End{}))
	}
	return log
}

func said(text string) history.Entry {
	return history.Entry{Message: model.Message{Role: model.Assistant, Text: text}}
}

func TestRecallFindsWordsHoweverTheyAreWritten(t *testing.T) {
	store := history.Store{Dir: t.TempDir()}
	echo := said("echoed zebra")
	echo.Echo = true
	converse(t, store, said("The port is set in the config."), said(`We "deployed" to C:\ with the Blue-Green script.`), said("The script is long."),
		said("데이터베이스는 포스트그레스로 정했습니다"), said("我们决定使用缓存服务器"), said("Überprüfung der Daten"), said("값을 바꿨다"), said("마지막"), echo,
		said(strings.Repeat("filler ", 500)+"the needle is here"+strings.Repeat(" filler", 500)))
	check(t, converse(t, store, said("kept giraffe"), said("undone zebra")).Rewind(2))

	for query, want := range map[string]string{
		"the deploying SCRIPTS": "Blue-Green", "데이터베이스를 뭘로": "포스트그레스", "\u1103\u1166\u110b\u1175\u1110\u1165": "포스트그레스", "缓存服务": "决定",
		"überprüfung": "Daten", "needle": "the needle is here", "giraffe": "kept", "staging": "note: staging is slow",
		"값은": "바꿨다", "마을": "", "zebra": "", "assistant role": "", "port": "",
	} {
		window := []model.Message{{Text: "The port is set in the config."}}
		best, _, err := Recall(t.Context(), store, []string{"note: staging is slow"}, query, 3, window)
		check(t, err)
		if want == "" && len(best) > 0 || want != "" && (len(best) == 0 || !strings.Contains(best[0].Text, want) || len(best[0].Text) > passageSize+6) {
			t.Errorf("%q found %v, want %q first", query, best, want)
		}
	}
}

func TestNotesSurviveAPersonsEditor(t *testing.T) {
	notes := NotesIn(t.TempDir())
	check(t, notes.Add("first\nnote"))
	check(t, notes.Add("first note"))
	if got, _ := notes.Read(); !slices.Equal(got, []string{"first note"}) {
		t.Errorf("got %q", got)
	}
	check(t, os.WriteFile(string(notes), []byte("\xff\xfe-\x00 \x00a\x00\r\x00\n\x00b\x00"), 0o600))
	check(t, notes.Add("한글"))
	if got, _ := notes.Read(); !slices.Equal(got, []string{"a", "b", "한글"}) {
		t.Errorf("after saving as UTF-16: %q", got)
	}
	check(t, os.WriteFile(string(notes), fmt.Appendf(nil, heading, version+1), 0o600))
	if err := notes.Add("x"); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer format gave %v", err)
	}
}

// Each conversation has 60 messages and about 60 KB.
func BenchmarkRecallIn1000Conversations(b *testing.B) {
	store, random := history.Store{Dir: b.TempDir()}, rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("func return Error the config server 설정을 서버에서 if for range value handler request\n\t \"quoted\"")
	for range 1000 {
		entries := make([]history.Entry, 60)
		for i := range entries {
			var text strings.Builder
			for range random.IntN(250) {
				text.WriteString(words[random.IntN(len(words))] + " ")
			}
			entries[i] = said(fmt.Sprint(&text, "id", random.IntN(5000), "x"))
		}
		converse(b, store, entries...)
	}
	for b.Loop() {
		if best, _, err := Recall(b.Context(), store, nil, "the server 설정 id4242x", 8, nil); err != nil || !strings.Contains(best[0].Text, "id4242x") {
			b.Fatal(best, err)
		}
	}
}
