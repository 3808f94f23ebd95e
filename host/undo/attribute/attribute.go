// Package attribute remembers the extended attributes of saved files, access control
// lists among them. Few files have any, so they are kept apart from the listings,
// in a file that is only appended to.
package attribute

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/undo/blob"
	"example.com/bulkhead/host/workspace"
)

// Book is the file of attributes. It is safe for concurrent use.
type Book struct {
	File string

	mu    sync.Mutex
	known map[key]workspace.Attributes
	// read is the file as far as known reflects it, and current that there is no need to look again.
	read    os.FileInfo
	current bool
}

// key is one content at one path.
type key struct {
	Path    blob.ID `json:"path"`
	Content blob.ID `json:"content"`
}

// line is one entry of the file. The last with each key counts.
type line struct {
	key
	Attributes workspace.Attributes `json:"attributes"`
}

// Note records what a file had while it held this content.
func (b *Book) Note(rel string, content blob.ID, has workspace.Attributes) error {
	// The system gives these to every new file by itself.
	maps.DeleteFunc(has, func(name string, _ []byte) bool { return name == "security.selinux" || name == "com.apple.provenance" })
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.load(); err != nil || len(has)+len(b.known) == 0 {
		return err
	}
	k := key{blob.Sum([]byte(rel)), content}
	if has.Equal(b.known[k]) {
		return nil
	}
	f, err := os.OpenFile(b.File, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(appendLine(nil, line{k, has}))
	if err = errors.Join(err, f.Close()); err == nil {
		b.known[k] = has
	}
	return err
}

// Of returns what was noted of a file, which the caller must not change.
func (b *Book) Of(rel string, content blob.ID) (workspace.Attributes, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.load()
	return b.known[key{blob.Sum([]byte(rel)), content}], err
}

// Refresh makes the book learn what other processes have noted, when it is next used.
func (b *Book) Refresh() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.current = false
}

// Keep drops what was noted of content that is no longer wanted. No other process
// may be using the book.
func (b *Book) Keep(wanted func(content blob.ID) bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.current = false
	if err := b.load(); err != nil || len(b.known) == 0 {
		return err
	}
	maps.DeleteFunc(b.known, func(k key, has workspace.Attributes) bool { return len(has) == 0 || !wanted(k.Content) })
	var lines []byte
	for k, has := range b.known {
		lines = appendLine(lines, line{k, has})
	}
	b.read, b.current = nil, false
	return config.WritePrivate(b.File, lines)
}

// appendLine begins with the line end, so that a line which was cut short cannot swallow this one.
func appendLine(lines []byte, l line) []byte {
	text, _ := json.Marshal(l) // Text and bytes always encode.
	return append(append(lines, '\n'), text...)
}

// load reads the lines that are new.
func (b *Book) load() error {
	if b.current {
		return nil
	}
	f, err := os.Open(b.File)
	if errors.Is(err, fs.ErrNotExist) {
		b.known, b.read, b.current = map[key]workspace.Attributes{}, nil, true
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	var from int64
	if os.SameFile(info, b.read) && b.read.Size() <= info.Size() {
		from = b.read.Size()
	} else {
		b.known = map[key]workspace.Attributes{}
	}
	lines, err := io.ReadAll(io.NewSectionReader(f, from, info.Size()-from))
	if err != nil {
		return err
	}
	var last workspace.Attributes
	for text := range bytes.Lines(lines) {
		if l := (line{}); json.Unmarshal(text, &l) == nil {
			if !l.Attributes.Equal(last) { // Where every file has one access list, they share it.
				last = l.Attributes
			}
			b.known[l.key] = last
		}
	}
	b.read, b.current = info, true
	return nil
}
