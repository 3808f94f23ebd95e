package acp

import (
	"strings"
	"time"

	"example.com/bulkhead/host/event"
)

// pause is the least time between two chunks of a reply. Each costs far more to send,
// and for the editor to draw, than a fast model takes to write a piece.
const pause = 20 * time.Millisecond

// pieces are those of the model's text or reasoning that wait for a pause to end.
type pieces struct {
	kind    event.Type
	text    strings.Builder
	pausing bool
}

// gather sends a piece at once, unless the last was sent a moment ago.
func (t *thread) gather(e event.Event) {
	if e.Type != t.pieces.kind {
		t.flush()
	}
	t.pieces.kind = e.Type
	if t.pieces.text.WriteString(e.Text); !t.pieces.pausing {
		t.sendAndPause()
	}
}

func (t *thread) sendAndPause() {
	if t.pieces.pausing = t.pieces.text.Len() > 0; t.pieces.pausing {
		t.flush()
		time.AfterFunc(pause, func() {
			t.showing.Lock()
			defer t.showing.Unlock()
			t.sendAndPause()
		})
	}
}

func (t *thread) flush() {
	if t.pieces.text.Len() > 0 {
		t.printOwn(event.Event{Type: t.pieces.kind, Text: t.pieces.text.String()})
		t.pieces.text.Reset()
	}
}
