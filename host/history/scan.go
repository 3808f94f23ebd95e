package history

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strconv"
)

// Line is a saved message that has not been decoded, which is what takes the time
// in a search.
type Line struct {
	// Text is still a JSON string, without its quotes.
	Text []byte
	raw  []byte
}

// Clone copies a line out of the buffer that Scan uses again.
func (l Line) Clone() Line { return Line{raw: slices.Clone(l.raw)} }

// Decode returns the whole record.
func (l Line) Decode() (r Record, err error) {
	err = json.Unmarshal(l.raw, &r)
	return r, err
}

// Scan passes each message of a conversation to visit, but not those that were
// rewound or that only repeat others. It reads the file into buffer.
func (s Store) Scan(id string, buffer *bytes.Buffer, visit func(Line)) error {
	file, err := os.Open(s.Path(id))
	if err != nil {
		return err
	}
	defer file.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(file); err != nil {
		return err
	}
	// Inside a string these keys would have their quotes escaped.
	var standing map[int]bool
	if bytes.Contains(buffer.Bytes(), []byte(`,"rewind":`)) {
		loaded, err := replay(s.Path(id))
		if err != nil {
			return err
		}
		standing = map[int]bool{}
		for _, r := range loaded.records {
			standing[r.Turn] = true
		}
	}
	for raw := range bytes.Lines(buffer.Bytes()) {
		head, entry, ok := bytes.Cut(raw[:min(len(raw), 120)], []byte(`,"entry":{"role":"`))
		_, after, hasText := bytes.Cut(entry, []byte(`","text":"`))
		if !ok || !hasText || bytes.HasSuffix(raw, []byte(`"echo":true}}`+"\n")) {
			continue
		}
		number, _, _ := bytes.Cut(bytes.TrimPrefix(head, []byte(`{"turn":`)), []byte(","))
		if turn, _ := strconv.Atoi(string(number)); standing == nil || standing[turn] {
			visit(Line{Text: untilQuote(raw[min(len(raw), 120)-len(after):]), raw: raw})
		}
	}
	return nil
}

// untilQuote returns the content of a JSON string, given what follows its first quote.
func untilQuote(rest []byte) []byte {
	for end := 0; ; end++ {
		next := bytes.IndexByte(rest[end:], '"')
		if next < 0 {
			return rest
		}
		end += next
		if escapes := end - len(bytes.TrimRight(rest[:end], `\`)); escapes%2 == 0 {
			return rest[:end]
		}
	}
}
