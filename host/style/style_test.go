package style

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestEachWrappedLineHasItsOwnStyle(t *testing.T) {
	got := Wrap("> ", Red.Paint("one two"), 6)
	if want := []string{"> \x1b[31mone\x1b[m", "  \x1b[31mtwo\x1b[m"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLayoutsFitAndLoseNothing(t *testing.T) {
	cells := []string{"name", strings.Repeat("한글", 30), "some well-known --words " + strings.Repeat("x", 50) + " a-b-c-d - e"}
	text := strings.Join(cells, " ")
	for width := 10; width < 100; width++ {
		for _, lines := range [][]string{Wrap("", Bold.Paint(text), width), Fold("", Bold.Paint(text), width), Table([][]string{cells}, width)} {
			shown := ansi.Strip(strings.Join(lines, ""))
			if len(strings.ReplaceAll(shown, " ", "")) != len(strings.ReplaceAll(text, " ", "")) ||
				slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width }) {
				t.Errorf("at %d: %q", width, lines)
			}
		}
	}
}

func TestDiffTellsContentFromHeaders(t *testing.T) {
	got := Diff("--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- comment\n+++ i\n", false)
	if want := []string{Dim.Paint("@@ -1 +1 @@"), Red.Paint("--- comment"), Green.Paint("+++ i")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
