package merge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestThreeWay(t *testing.T) {
	const conflict = "conflict"
	for _, test := range []struct{ base, left, right, want string }{
		{"1\n2\n3\n", "a\n2\n3\n", "1\n2\nc\n", "a\n2\nc\n"},
		{"1\n2\n", "a\n2\n", "1\nb\n", "a\nb\n"},
		{"1\n2\n", "1\n", "1\n2\n3\n", "1\n3\n"},
		{"1\n2\n3\n", "a\n2\n3\n", "a\n2\nc\n", "a\n2\nc\n"},
		{"1\r\n\xe9\r\n3", "a\r\n\xe9\r\n3", "1\r\n\xe9\r\nc", "a\r\n\xe9\r\nc"},
		{"1\n", "a\n", "b\n", conflict},
		{"1\n", "1\na\n", "1\nb\n", conflict},
		{"1\n2\n3\n", "", "1\n2\nx\n3\n", conflict},
		{"1\n", "a", "1\nb\n", conflict},
	} {
		for _, sides := range [][2]string{{test.left, test.right}, {test.right, test.left}} {
			got, ok := ThreeWay(test.base, sides[0], sides[1])
			if !ok {
				got = conflict
			}
			if got != test.want {
				t.Errorf("%q with %q gives %q, want %q", test.base, sides, got, test.want)
			}
		}
	}
}

func TestAFormatterThatChangedManyLinesStillMerges(t *testing.T) {
	var base strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&base, "line %d\n  call(%[1]d)\n", i)
	}
	indent, rename := strings.NewReplacer("  ", "\t").Replace, strings.NewReplacer("line 500", "user").Replace
	if got, ok := ThreeWay(base.String(), indent(base.String()), rename(base.String())); !ok || got != indent(rename(base.String())) {
		t.Errorf("merged: %v", ok)
	}
}

func FuzzEditsLeadToTheOtherText(f *testing.F) {
	f.Add("a\nb\nc", "b\nc\nd\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		if got, err := udiff.Apply(before, Edits(before, after)); err != nil || got != after {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
