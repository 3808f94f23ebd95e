package tui

import (
	"bytes"
	"os"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/session"
)

// keyboard is the terminal's input with the text of each paste kept aside, so that
// Bubble Tea sees an empty one. It would decode every character as a key, with twenty
// times the paste's size in memory.
type keyboard struct {
	*os.File
	inside bool
	paste  []byte

	mu sync.Mutex
	// pastes have ended. One that is too long keeps only enough to show that.
	pastes []string
}

func (k *keyboard) Read(keys []byte) (int, error) {
	// An end mark may arrive in parts, and is passed on whole.
	read := make([]byte, len(keys)-len(ansi.BracketedPasteEnd))
	n, err := k.File.Read(read)
	return copy(keys, k.sift(read[:n])), err
}

// sift leaves a paste whose start mark arrives in parts to Bubble Tea.
func (k *keyboard) sift(read []byte) (keys []byte) {
	const start, end = ansi.BracketedPasteStart, ansi.BracketedPasteEnd
	for len(read) > 0 {
		if !k.inside {
			_, rest, found := bytes.Cut(read, []byte(start))
			keys, read, k.inside = append(keys, read[:len(read)-len(rest)]...), rest, found
			continue
		}
		searched := max(len(k.paste)-len(end), 0)
		k.paste = append(k.paste, read...)
		last, rest, found := bytes.Cut(k.paste[searched:], []byte(end))
		if !found {
			if kept := session.MaxInput + 1; len(k.paste) > kept+len(end) {
				k.paste = append(k.paste[:kept], k.paste[len(k.paste)-len(end):]...)
			}
			break
		}
		k.mu.Lock()
		k.pastes = append(k.pastes, string(k.paste[:searched+len(last)]))
		k.mu.Unlock()
		keys, read, k.paste, k.inside = append(keys, end...), rest, nil, false
	}
	return keys
}

// pasted returns the text that an empty paste stands for.
func (k *keyboard) pasted() (text string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.pastes) > 0 {
		text, k.pastes[0], k.pastes = k.pastes[0], "", k.pastes[1:]
	}
	return text
}
