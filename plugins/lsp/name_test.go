package lsp

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"example.com/bulkhead/plugins/internal/source"
)

func TestNamesAsTheyAreWritten(t *testing.T) {
	for written, want := range map[string]string{
		"Open": "Open", "func Open(path string)": "Open", "(*List[E]).Push": "List.Push", "a::Vec<T>::len": "Vec.len",
		"impl<T> Shape for Circle<T>": "Circle", "this->가격": "this.가격", "`$el`": "$el", " (*T).m() ": "T.m",
	} {
		if got, err := parseName(written); err != nil || got.String() != want {
			t.Errorf("%q gave %q, %v; want %q", written, got, err, want)
		}
	}
	if _, err := parseName("()"); err == nil {
		t.Error("no name passed for one")
	}
}

func FuzzMentionsPointAtTheWord(f *testing.F) {
	f.Add("T.go", "\"😀한\" go\ngoto T.go ago\n\tgo")
	f.Fuzz(func(t *testing.T, written, text string) {
		n, err := parseName(written)
		if err != nil {
			return
		}
		doc := source.Document{Text: strings.ToValidUTF8(text, "?")}
		for m := range n.mentions(doc) {
			units := utf16.Encode([]rune(doc.Lines()[m.Line]))
			if !strings.HasPrefix(string(utf16.Decode(units[m.Character:])), n.word) {
				t.Fatalf("%v is not at %v", n, m.Position)
			}
		}
	})
}

func TestMentionsAreWholeWords(t *testing.T) {
	var owned []bool
	for m := range (name{"go", "T"}).mentions(source.Document{Text: "go goto T.go ago XT.go go_ 가go"}) {
		owned = append(owned, m.owned)
	}
	if !slices.Equal(owned, []bool{false, true, false}) {
		t.Errorf("got %v", owned)
	}
}
