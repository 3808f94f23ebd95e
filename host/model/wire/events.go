package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
)

// maxEvent is far above a whole reply in one event, which is how some servers send it.
const maxEvent = 32 << 20

// readEvents passes each JSON value in a body to handle. The body may be
// server-sent events, one value a line, or a single value over many lines.
func readEvents(body io.Reader, handle func(gjson.Result) error) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEvent)
	var pending []byte
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "data":
			line = bytes.TrimSpace(value)
		case "error":
			return NewFailure(0, string(value))
		case "", "event", "id", "retry":
			if len(line) > 0 {
				continue
			}
		}
		if string(line) == "[DONE]" {
			break
		}
		// Trying only a value's first line and its end keeps the work linear.
		first := len(pending) == 0
		pending = append(pending, line...)
		switch {
		case len(pending) == 0:
		case (first || len(line) == 0) && json.Valid(pending):
			if err := handle(gjson.ParseBytes(pending)); err != nil {
				return err
			}
			pending = pending[:0]
		case len(line) == 0 || len(pending) > maxEvent:
			return notJSON(pending)
		}
	}
	switch {
	case lines.Err() != nil || len(pending) == 0:
		return lines.Err()
	case json.Valid(pending):
		return handle(gjson.ParseBytes(pending))
	}
	return notJSON(pending)
}

func notJSON(data []byte) error {
	return fmt.Errorf("expected JSON and got %.80q", data)
}
