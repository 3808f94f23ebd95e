package sdk_test

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"

	"example.com/bulkhead/sdk"
)

// briefHost is a call that ends after some effects, losing the reply to its last.
type briefHost struct {
	sdk.Host
	effects int
	output  []byte
	input   *bytes.Buffer
	closed  chan sdk.PipeID
}

func (h *briefHost) reply() error {
	if h.effects--; h.effects < 0 {
		return sdk.ErrCallEnded
	}
	return nil
}

func (h *briefHost) Receive(_ sdk.PipeID, offset int64, _ time.Duration) ([]byte, error) {
	if err := h.reply(); err != nil {
		return nil, err
	}
	if rest := h.output[offset:]; len(rest) > 3 {
		return rest[:3], nil
	}
	return h.output[offset:], io.EOF
}

func (h *briefHost) Send(_ sdk.PipeID, data []byte) error {
	err := h.reply()
	if err == nil {
		h.input.Write(data)
	}
	return err
}

func (h *briefHost) ClosePipe(pipe sdk.PipeID) error {
	h.closed <- pipe
	return nil
}

func TestRelayLosesNothingAsCallsEnd(t *testing.T) {
	const said = "a long answer, which no one call lasts through"
	var relay sdk.Relay
	var input bytes.Buffer
	pipe := relay.Open(1)
	go func() {
		for n := range len(said) {
			relay.Lend(t.Context(), &sdk.Call{Host: &briefHost{effects: n % 3, output: []byte(said), input: &input}})
		}
	}()
	for _, word := range []string{"one ", "two ", "three"} {
		if _, err := io.WriteString(pipe, word); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := io.ReadAll(pipe); string(got) != said || err != nil || input.String() != "one two three" {
		t.Errorf("read %q (%v) and wrote %q", got, err, &input)
	}
}

func TestRelayClosesBetweenCalls(t *testing.T) {
	var relay sdk.Relay
	relay.Lend(t.Context(), &sdk.Call{})() // A released call is never used.
	pipe, read := relay.Open(7), make(chan error)
	go func() {
		_, err := pipe.Read(make([]byte, 1))
		read <- err
	}()
	if err := pipe.Close(); err != nil || <-read == nil {
		t.Fatalf("Close gave %v, or did not end the read", err)
	}
	next := &briefHost{closed: make(chan sdk.PipeID)}
	relay.Lend(context.Background(), &sdk.Call{Host: next})
	if id := <-next.closed; id != 7 {
		t.Errorf("the next call closed pipe %d", id)
	}
}
