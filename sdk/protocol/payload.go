package protocol

import (
	"fmt"
	"slices"
)

// chunkSize stays well under the 4 MiB that gRPC accepts by default.
const chunkSize = 1 << 20

// MaxPayload bounds the chunks that one stream may have outstanding.
const MaxPayload = 256 << 20

// Split sends all but the end of payload as chunks and returns that end, which
// belongs in the Effect or Reply with the same id.
func Split(id uint64, payload []byte, send func(*Chunk) error) ([]byte, error) {
	for len(payload) > chunkSize {
		if err := send(&Chunk{Id: id, Data: payload[:chunkSize]}); err != nil {
			return nil, err
		}
		payload = payload[chunkSize:]
	}
	return payload, nil
}

// Joiner puts split payloads together again. The zero value is ready.
type Joiner struct {
	parts map[uint64][][]byte
	held  int
}

// Add keeps a chunk until Join asks for it.
func (j *Joiner) Add(c *Chunk) error {
	if j.held += len(c.GetData()); j.held > MaxPayload {
		return fmt.Errorf("more than %d MiB of content was sent at once", MaxPayload>>20)
	}
	if j.parts == nil {
		j.parts = map[uint64][][]byte{}
	}
	// Small chunks are run together, so that keeping count of them costs next to nothing.
	parts := j.parts[c.GetId()]
	if last := len(parts) - 1; last >= 0 && len(parts[last]) < chunkSize {
		parts[last] = append(parts[last], c.GetData()...)
	} else {
		j.parts[c.GetId()] = append(parts, slices.Clip(c.GetData()))
	}
	return nil
}

// Join returns the whole payload of the message with this id.
func (j *Joiner) Join(id uint64, end []byte) []byte {
	start, ok := j.parts[id]
	if !ok {
		return end
	}
	delete(j.parts, id)
	whole := slices.Concat(append(start, end)...)
	j.held -= len(whole) - len(end)
	return whole
}
