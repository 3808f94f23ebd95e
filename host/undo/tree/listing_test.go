package tree

import (
	"bytes"
	"testing"
)

func FuzzListing(f *testing.F) {
	f.Add(encode([]entry{{name: "a", State: State{Kind: File, Size: 1}, fresh: true}, {name: "b\xff", State: State{Kind: Folder, Unsaved: true}, bulk: true}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, err := decode(data); err == nil && !bytes.Equal(encode(entries), data) {
			t.Errorf("%q does not survive a round trip", data)
		}
	})
}
