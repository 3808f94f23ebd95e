package protocol

import (
	"bytes"
	"fmt"
	"testing"
)

func TestVersionMatchesTheProtoPackage(t *testing.T) {
	if got, want := string(File_plugin_proto.Package()), fmt.Sprintf("bulkhead.plugin.v%d", Version); got != want {
		t.Errorf("package is %s, want %s", got, want)
	}
}

func TestPayloadsSurviveChunking(t *testing.T) {
	for _, size := range []int{0, 1, chunkSize, chunkSize + 1, 5*chunkSize + 7} {
		payload := bytes.Repeat([]byte("\xffabc"), size/4+1)[:size]
		var joiner Joiner
		end, err := Split(7, payload, joiner.Add)
		if err != nil || len(end) > chunkSize || !bytes.Equal(joiner.Join(7, end), payload) || joiner.held != 0 {
			t.Errorf("%d bytes did not come through: %v", size, err)
		}
	}
}
