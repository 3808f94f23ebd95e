package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestGuardSurvivesItsParser(t *testing.T) {
	if _, err := Guard(t.Context(), Document{}, func(context.Context, Document) (int, error) { panic("bug") }); !errors.Is(err, errCrashed) {
		t.Errorf("after a panic: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Guard(ctx, Document{}, func(context.Context, Document) (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, nil
	})
	if !errors.Is(err, errOutOfTime) {
		t.Errorf("with a parser that hangs: %v", err)
	}
}

func TestListsShrinkButCountEveryFile(t *testing.T) {
	groups := Groups{}
	for i := range 5 {
		groups.Add("H", fmt.Sprintf("src/a/file%d", i))
		groups.Add("H", fmt.Sprintf("src/b/file%d", i))
	}
	groups.Add("H", "two\nlines")
	for room, want := range map[int]string{
		200: `H: "two\nlines", src/a/{file0, file1, file2, file3, file4}, src/b/{file0, file1, file2, file3, file4}`,
		50:  `H: "two\nlines", src/{a/ (5), b/ (5)}`,
		30:  `H: src/ (10), "two\nlines"`,
		25:  `H: src/ (10) and 1 more`,
		5:   `H: 11 files`,
	} {
		if got := groups.Lines(room); !slices.Equal(got, []string{want}) {
			t.Errorf("in %d bytes: %s", room, strings.Join(got, "\n"))
		}
	}
}
