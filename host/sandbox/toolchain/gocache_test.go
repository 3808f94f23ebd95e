package toolchain

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestGoCacheReadsBothAndWritesItsOwn(t *testing.T) {
	own, users := t.TempDir(), t.TempDir()
	store(users, cacheRequest{ActionID: []byte{1}, OutputID: []byte{2}}, []byte("the user's"))
	var out bytes.Buffer
	err := serveGoCache(strings.NewReader(`{"ID":1,"Command":"get","ActionID":"AQ=="} {"ID":2,"Command":"get","ActionID":"Aw=="}
		{"ID":3,"Command":"put","ActionID":"Aw==","OutputID":"BA==","BodySize":3} "bmV3" {"ID":4,"Command":"get","ActionID":"Aw=="}`), &out, own, users)
	if err != nil {
		t.Fatal(err)
	}
	responses := json.NewDecoder(&out)
	for id, want := range []string{"", "the user's", "", "new", "new"} {
		var r cacheResponse
		err := responses.Decode(&r)
		if content, _ := os.ReadFile(r.DiskPath); err != nil || r.ID != int64(id) || string(content) != want || r.Miss != (id == 2) {
			t.Errorf("response %d: %+v holds %q (%v)", id, r, content, err)
		}
	}
	if !lookUp(users, []byte{3}).Miss {
		t.Error("the user's cache was written to")
	}
}
