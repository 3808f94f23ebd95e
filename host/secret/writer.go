package secret

import (
	"bytes"
	"io"
	"sync"
)

// maxHeld bounds what waits for the end of a line or of a private key.
const maxHeld = 64 << 10

// Writer masks what passes to w. It holds back an unfinished line, as a secret
// may be split between writes; Close sends that on, and leaves w open.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	return &writer{masker: m, to: w}
}

type writer struct {
	masker *Masker
	to     io.Writer
	lock   sync.Mutex
	held   []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.held = append(w.held, p...)
	ready := bytes.LastIndexByte(w.held, '\n') + 1
	if begin := bytes.LastIndex(w.held[:ready], []byte("-----BEGIN")); begin >= 0 && !bytes.Contains(w.held[begin:ready], []byte("-----END")) {
		ready = bytes.LastIndexByte(w.held[:begin], '\n') + 1
	}
	if len(w.held)-ready > maxHeld {
		ready = len(w.held)
	}
	return len(p), w.send(ready)
}

func (w *writer) Close() error {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.send(len(w.held))
}

func (w *writer) send(n int) error {
	if n == 0 {
		return nil
	}
	_, err := io.WriteString(w.to, w.masker.Mask(string(w.held[:n])))
	w.held = w.held[:copy(w.held, w.held[n:])]
	return err
}
