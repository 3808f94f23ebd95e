// Package memory keeps a project's notes, and searches its past conversations.
package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/tokens"
	"example.com/bulkhead/sdk/text"
)

// version is the format of the notes file; see docs/formats.md.
const version = 1

const heading = "<!-- Bulkhead notes, format %d: one note a line. Edit freely. -->"

// maxNote keeps a note to what is worth reading in every conversation.
const maxNote = 500

// Notes is the file of a project's notes. People edit it too.
type Notes string

// NotesIn names the notes in a project's state folder.
func NotesIn(stateDir string) Notes { return Notes(filepath.Join(stateDir, "notes.md")) }

// Read returns the notes, the oldest first.
func (n Notes) Read() ([]string, error) {
	notes, _, _, err := n.read()
	return notes, err
}

func (n Notes) read() (notes []string, content string, encoding text.Encoding, err error) {
	raw, err := os.ReadFile(string(n))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", encoding, nil
	} else if err == nil {
		content, encoding, err = text.Decode(raw)
	}
	if err != nil {
		return nil, "", encoding, fmt.Errorf("cannot read the notes in %s: %w", n, err)
	}
	for line := range strings.Lines(content) {
		var format int
		if _, err := fmt.Sscanf(line, heading[:strings.IndexByte(heading, ':')], &format); err == nil && format > version {
			return nil, "", encoding, fmt.Errorf("a newer Bulkhead wrote %s; upgrade to open it", n)
		}
		if note := strings.TrimPrefix(strings.TrimSpace(line), "- "); note != "" && format == 0 {
			notes = append(notes, note)
		}
	}
	return notes, content, encoding, nil
}

// Create makes the file if it is missing, so that an editor can open it.
func (n Notes) Create() error { return n.append("") }

// Add appends a note, unless it is there already.
func (n Notes) Add(note string) error {
	note = strings.Join(strings.Fields(note), " ")
	if length := len([]rune(note)); length == 0 || length > maxNote {
		return fmt.Errorf("a note takes 1 to %d characters, and this has %d", maxNote, length)
	}
	notes, err := n.Read()
	if err != nil || slices.Contains(notes, note) {
		return err
	}
	return n.append("- " + note + "\n")
}

// append adds to the file in the encoding that it was last saved in.
func (n Notes) append(lines string) error {
	_, content, encoding, err := n.read()
	if err != nil {
		return err
	}
	if content == "" {
		lines = fmt.Sprintf(heading, version) + "\n" + lines
	} else if !strings.HasSuffix(content, "\n") {
		lines = "\n" + lines
	}
	encoded, err := encoding.Encode(lines)
	if err != nil {
		return fmt.Errorf("the user must save %s as UTF-8: %w", n, err)
	}
	if err := os.MkdirAll(filepath.Dir(string(n)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(n), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(encoded[len(encoding.BOM()):])
	return errors.Join(err, file.Close())
}

// Prompt words the latest notes in about room tokens.
func Prompt(notes []string, room int) string {
	first := len(notes)
	for first > 0 {
		if room -= tokens.Text(notes[first-1]) + 2; room < 0 {
			break
		}
		first--
	}
	if len(notes) == 0 {
		return ""
	}
	lines := append([]string{"Notes from earlier conversations:"}, notes[first:]...)
	if first > 0 {
		lines = append(lines, fmt.Sprintf("(and %d older ones, which a search of the past finds)", first))
	}
	return strings.Join(lines, "\n- ")
}
