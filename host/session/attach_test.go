package session

import (
	"slices"
	"testing"
)

func TestMentionsBeginAWord(t *testing.T) {
	got := mentions("@a me@b.org (@c) @ x\n@\"d @e\" @a @@f @")
	if want := []string{"a", "c)", "d @e", "@f"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
