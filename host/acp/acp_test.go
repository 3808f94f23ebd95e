package acp

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	wire "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/event"
)

// The hunks are parts of the two files, in order, and account for the change in size.
func FuzzDiffs(f *testing.F) {
	const middle = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	f.Add("", "new\n")
	f.Add("gone\n", "")
	f.Add("a\nb", "a\nb\n")
	f.Add("a\nb\n", "a\nc")
	f.Add("a\n"+middle+"z", "@@ -1 +1 @@\n\\ x\n"+middle+"++ b/other\nz")
	f.Fuzz(func(t *testing.T, before, after string) {
		restBefore, restAfter, grown := before, after, 0
		for _, content := range (&thread{cwd: t.Name()}).diffs(udiff.Unified("a/f", "b/f", before, after)) {
			var old string
			if content.Diff.OldText != nil {
				old = *content.Diff.OldText
			}
			var inBefore, inAfter bool
			_, restBefore, inBefore = strings.Cut(restBefore, old)
			_, restAfter, inAfter = strings.Cut(restAfter, content.Diff.NewText)
			if grown += len(content.Diff.NewText) - len(old); !inBefore || !inAfter {
				t.Fatalf("%q and %q are not the next parts of the files", old, content.Diff.NewText)
			}
		}
		if grown != len(after)-len(before) {
			t.Errorf("the hunks add %d bytes, want %d", grown, len(after)-len(before))
		}
	})
}

func TestTextStaysText(t *testing.T) {
	if got, want := literal("![a](b) <i> *c*\x1b"), `!\[a](b) \<i> \*c\*␛`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := fenced("", "a\n````\n"), "`````\na\n````\n`````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgressDoesNotReplaceAQuestion(t *testing.T) {
	var out bytes.Buffer
	s := &server{}
	in, editor := io.Pipe()
	defer editor.Close()
	s.editor = wire.NewAgentSideConnection(s, &out, in)
	thread, call := newThread(s, t.TempDir()), &event.Call{ID: "1", Tool: "Tool"}
	thread.Print(event.Event{Type: event.Calling, Call: call})
	_, answered := thread.cardFor(event.Question{Call: call}, "Allow it?")
	thread.Print(event.Event{Type: event.Progress, Call: call, Text: "during"})
	answered()
	thread.Print(event.Event{Type: event.Progress, Call: call, Text: "after"})
	if got := gjson.Get(out.String(), "..#.params.update.content.0.content.text").Raw; strings.Contains(got, "during") || !strings.Contains(got, "after") {
		t.Errorf("shown: %s", got)
	}
}
