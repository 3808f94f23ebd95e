package attribute

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/workspace"
)

func TestTwoBooksShareAFile(t *testing.T) {
	file, content := filepath.Join(t.TempDir(), "book"), blob.Sum([]byte("a"))
	writer, reader := &Book{File: file}, &Book{File: file}
	want := func(failure error, value string) {
		t.Helper()
		reader.Refresh()
		if got, err := reader.Of("a", content); failure != nil || err != nil || string(got["user.tag"]) != value {
			t.Fatalf("got %q (%v, %v), want %q", got, failure, err, value)
		}
	}
	want(os.WriteFile(file, []byte(`{"path":"cut short`), 0o600), "")
	for _, value := range []string{"red", "green"} {
		want(writer.Note("a", content, workspace.Attributes{"user.tag": []byte(value)}), value)
	}
	want(writer.Keep(func(blob.ID) bool { return true }), "green")
	want(writer.Keep(func(blob.ID) bool { return false }), "")
}
