package terminal

import (
	"strings"
	"testing"
)

const hostile = "a\x1b[2Jb\u009b1mc\rd\u202ee\x7f\t한\r\n"

func TestNoControlSurvives(t *testing.T) {
	if got, want := Safe(hostile), "a␛[2Jb\uFFFD1mcd\uFFFDe\uFFFD\t한\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := Line("one\ntwo   three", 9), "one two …"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var out strings.Builder
	if err := WriteJSON(&out, hostile); err != nil || out.String() != `"a\u001b[2Jb\u009b1mc\rd\u202ee\u007f\t한\r\n"`+"\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
